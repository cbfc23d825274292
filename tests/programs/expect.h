/* How the programs here check themselves. Each prints its results exactly, in hexadecimal. */
#ifndef EXPECT_H
#define EXPECT_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(call) must((int)(call), #call)

static void must(int status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "%s gave %d\n", call, status);
  exit(1);
}

static void expect(const char* what, int index, double got, double wanted, double tolerance) {
  printf("%s[%d] = %a\n", what, index, got);
  if (fabs(got - wanted) <= tolerance * (1 + fabs(wanted))) return;
  fprintf(stderr, "%s[%d] is %.17g, not %.17g\n", what, index, got, wanted);
  exit(1);
}

/* Values that round, so that equal bits mean equal arithmetic. */
static double sample(int index) { return (index * 37 % 23 - 11) / 7.0; }

#endif
