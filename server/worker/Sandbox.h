#ifndef KILN_SERVER_WORKER_SANDBOX_H
#define KILN_SERVER_WORKER_SANDBOX_H

#include <absl/status/status.h>

#include <cstdint>

namespace kiln {

/// Bounds this process's memory, stack and core dumps, and makes it the first
/// that the kernel kills when memory runs out.
void limitResources(uint64_t memoryBytes);

/// From here on, every thread can only compute, map memory, start threads and
/// use the descriptors that it is given. Any other system call, such as opening
/// a file or a socket or signalling another process, fails with EPERM.
absl::Status enterSandbox();

} // namespace kiln

#endif // KILN_SERVER_WORKER_SANDBOX_H
