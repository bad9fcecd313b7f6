#ifndef KILN_COMPILER_BASE_TIMESPAN_H
#define KILN_COMPILER_BASE_TIMESPAN_H

#include <cstdint>
#include <string>

namespace kiln {

/// The wall time of one phase, pass or kernel.
struct TimeSpan {
  std::string name;
  /// 0 for a phase, 1 for what runs inside one.
  uint32_t depth = 0;
  uint32_t thread = 0;
  /// From the start of the compile.
  uint64_t startMicros = 0;
  uint64_t durationMicros = 0;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_TIMESPAN_H
