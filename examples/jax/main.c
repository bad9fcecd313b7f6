// Calls the network that export.py writes. JAX names its function `main`.

#include "network.h"

#include <stdio.h>

int main(void) {
  float x[8], odds[3];
  for (int i = 0; i < 8; ++i)
    x[i] = i / 8.0f;
  if (network_main(NULL, x, odds) != 0)
    return 1;
  printf("kiln: %.3f %.3f %.3f\n", odds[0], odds[1], odds[2]);
}
