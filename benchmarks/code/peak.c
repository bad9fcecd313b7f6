// Prints one core's f32 FMA rate, in FLOP/s, at the widest vectors that -march
// allows.
#include <stdio.h>
#include <time.h>

#ifdef __AVX512F__
enum { kLanes = 16 };
#else
enum { kLanes = 8 };
#endif
enum { kChains = 12, kSteps = 10000000 };
typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(void) {
  static volatile Vector opaque;
  double best = 0;
  for (int round = 0; round < 20; ++round) {
    Vector factor = opaque + 0.5f, term = opaque + 1, sums[kChains];
    for (int i = 0; i < kChains; ++i)
      sums[i] = opaque;
    double start = now();
    for (int step = 0; step < kSteps; ++step)
#pragma GCC unroll 12
      for (int i = 0; i < kChains; ++i)
        sums[i] = sums[i] * factor + term;
    for (int i = 0; i < kChains; ++i)
      opaque = sums[i] * 0;
    double rate = 2.0 * kLanes * kChains * kSteps / (now() - start);
    best = rate > best ? rate : best;
  }
  printf("%g\n", best);
}
