#ifndef KILN_COMPILER_BASE_HUGEPAGES_H
#define KILN_COMPILER_BASE_HUGEPAGES_H

#include <cstdint>
#include <memory>
#include <sys/mman.h>

namespace kiln {

inline constexpr uint64_t kHugePageBytes = 2 << 20;

/// Call it on new memory that is about to be filled. Faulting in small pages
/// costs several times what the filling does.
inline void adviseHugePages(void *start, size_t size) {
  if (std::align(kHugePageBytes, kHugePageBytes, start, size))
    madvise(start, size - size % kHugePageBytes, MADV_HUGEPAGE);
}

} // namespace kiln

#endif // KILN_COMPILER_BASE_HUGEPAGES_H
