void report(void); /* NOLINT(readability-redundant-declaration): unless compiled with client.c */

int main(void) {
  report();
  return 0;
}
