#include "proto/Machine.h"

#include <algorithm>
#include <fstream>
#include <sched.h>
#include <unistd.h>

namespace kiln {
namespace {

namespace fs = std::filesystem;

/// Applies one group's files. `max`, -1 and an absent file all mean no limit.
void applyGroup(const fs::path &group, Machine &machine) {
  int64_t quota = 0, period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0)
    machine.cpus = std::min<int64_t>(machine.cpus, (quota - 1) / period + 1);

  for (const char *name : {"memory.max", "memory.limit_in_bytes"})
    if (uint64_t bytes = 0; std::ifstream(group / name) >> bytes)
      machine.memoryBytes = std::min(machine.memoryBytes, bytes);
}

} // namespace

Machine Machine::hardware() {
  cpu_set_t allowed;
  long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : sysconf(_SC_NPROCESSORS_ONLN);
  return {unsigned(cpus),
          uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)};
}

Machine Machine::withinCgroups(const fs::path &root) const {
  Machine machine = *this;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string number, controllers, path;
  while (getline(groups, number, ':') && getline(groups, controllers, ':') &&
         getline(groups, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    applyGroup(group, machine);
    for (const fs::path &name : fs::path(path).relative_path())
      applyGroup(group /= name, machine);
  }
  return machine;
}

} // namespace kiln
