/* A replacement library has a soname and a version node, and no code: a dependency holds that. */
typedef int nothing;
