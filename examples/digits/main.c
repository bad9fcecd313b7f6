// Calls the function in digits.mlir, and checks its answer.

#include "digits.h"

#include <math.h>
#include <stdio.h>

int main(void) {
  // A worn display: some segments are dim, and one glows when it should not.
  const float segments[4][7] = {{1, 1, 1, 1, 0, 0, 1},
                                {0, 1, 0.8f, 0, 0, 0, 0},
                                {0, 1, 1, 0, 0, 0.7f, 1},
                                {1, 0, 1, 1, 0.3f, 1, 1}};
  // As NumPy computes them, in double precision.
  const int expectedDigits[4] = {3, 1, 4, 5};
  const float expectedOdds[4] = {0.980698f, 0.981684f, 0.995836f, 0.816779f};

  float odds[4][10];
  kiln_status status = digits_forward(NULL, segments[0], odds[0]);
  if (status != 0) {
    fprintf(stderr, "%s\n", digits_status_message(status));
    return 1;
  }

  int wrong = 0;
  for (int place = 0; place < 4; ++place) {
    int best = 0;
    for (int digit = 1; digit < 10; ++digit)
      if (odds[place][digit] > odds[place][best])
        best = digit;
    printf("%d (%.1f%%)  ", best, 100 * odds[place][best]);
    wrong |= best != expectedDigits[place] ||
             !(fabsf(odds[place][best] - expectedOdds[place]) < 1e-5f);
  }
  puts(wrong ? "WRONG" : "as expected");
  return wrong;
}
