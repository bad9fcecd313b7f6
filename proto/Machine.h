#ifndef KILN_PROTO_MACHINE_H
#define KILN_PROTO_MACHINE_H

#include <cstdint>
#include <filesystem>

namespace kiln {

/// What this process may use of the machine.
struct Machine {
  unsigned cpus = 1;
  uint64_t memoryBytes = 0;

  /// The CPUs that this process may run on, and all memory. Quick.
  static Machine hardware();
  /// Lowers both to the quotas of the process's control groups, version 1 or 2,
  /// and their ancestors. `root` is where /proc and /sys are.
  Machine withinCgroups(const std::filesystem::path &root = "/") const;
};

} // namespace kiln

#endif // KILN_PROTO_MACHINE_H
