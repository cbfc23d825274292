/* Nothing but size, so that it is not taken for the shim's own link replacement. */
__attribute__((visibility("default"), used)) const char filling[1 << 16] = {1};
