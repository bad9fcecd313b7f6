#ifndef KILN_CLIENT_CLI_RUN_PEAK_H
#define KILN_CLIENT_CLI_RUN_PEAK_H

#include <cstdint>

namespace kiln::cli {

/// One core's rate of f32 multiply-adds, in FLOP/s, on vectors of a width that
/// this machine has.
double measurePeakFlops(uint64_t vectorBits);

/// The bytes a second that one core reads from a buffer larger than its caches.
double measureMemoryBandwidth();

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_RUN_PEAK_H
