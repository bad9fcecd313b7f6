#include "client/cli/run/Peak.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <vector>

namespace kiln::cli {
namespace {

/// Enough independent sums to hide the latency of every multiply-add unit.
constexpr int kChains = 12;
constexpr int kSteps = 200'000;
constexpr size_t kUncachedBytes = size_t{512} << 20;

template <typename Work> double fastestSeconds(int rounds, Work work) {
  using Clock = std::chrono::steady_clock;
  Clock::duration fastest = Clock::duration::max();
  for (int round = 0; round < rounds; ++round) {
    Clock::time_point start = Clock::now();
    work();
    fastest = std::min(fastest, Clock::now() - start);
  }
  return std::chrono::duration<double>(fastest).count();
}

template <int Lanes> [[gnu::always_inline]] inline void multiplyAdd() {
  using Vector [[clang::ext_vector_type(Lanes)]] = float;
  volatile Vector unknown = 0.5f;
  Vector factor = unknown, sums[kChains];
  for (Vector &sum : sums)
    sum = unknown;
  for (int step = 0; step < kSteps; ++step)
#pragma unroll
    for (Vector &sum : sums)
      sum = sum * factor + factor;
  for (Vector &sum : sums)
    unknown = sum;
}

#ifdef __x86_64__
[[gnu::target("avx512f"), clang::min_vector_width(512)]] void multiplyAdd512() {
  multiplyAdd<16>();
}
[[gnu::target("fma")]] void multiplyAdd256() { multiplyAdd<8>(); }
#endif

} // namespace

double measurePeakFlops(uint64_t vectorBits) {
  auto rate = [](int lanes, void (*work)()) {
    return 2.0 * lanes * kChains * kSteps / fastestSeconds(100, work);
  };
#ifdef __x86_64__
  if (vectorBits == 512)
    return rate(16, multiplyAdd512);
  if (vectorBits == 256 && __builtin_cpu_supports("fma"))
    return rate(8, multiplyAdd256);
#endif
  return rate(4, multiplyAdd<4>);
}

double measureMemoryBandwidth() {
  std::vector<char> buffer(kUncachedBytes, 1);
  return kUncachedBytes / fastestSeconds(3, [&] {
           [[maybe_unused]] const void *volatile found =
               std::memchr(buffer.data(), 0, buffer.size());
         });
}

} // namespace kiln::cli
