#ifndef KILN_CLIENT_CLI_REPORT_MEASUREMENT_H
#define KILN_CLIENT_CLI_REPORT_MEASUREMENT_H

#include "client/cli/report/Report.h"

namespace kiln::cli {

/// How one function ran on this machine.
struct Measurement {
  /// All launches of one kernel in one call, with its microkernels.
  struct Kernel {
    /// Points into the report. Null stands for the time outside kernels.
    const Report::Kernel *kernel = nullptr;
    /// A launch inside a loop counts once.
    uint64_t launches = 0;
    double seconds = 0;

    double flops() const {
      return kernel ? static_cast<double>(kernel->flops * launches) : 0;
    }
    double bytes() const {
      return kernel ? static_cast<double>(kernel->bytes * launches) : 0;
    }
  };

  int32_t threads = 1;
  uint64_t calls = 0;
  double medianSeconds = 0, fastestSeconds = 0;
  /// Of f32 multiply-adds at the target's vector width, over all threads.
  double peakFlops = 0;
  /// Bytes a second that one thread reads from memory; 0 if not measured.
  double memoryBandwidth = 0;
  /// Slowest first. Their times add up to the median.
  std::vector<Kernel> kernels;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_REPORT_MEASUREMENT_H
