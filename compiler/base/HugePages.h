#ifndef KILN_COMPILER_BASE_HUGEPAGES_H
#define KILN_COMPILER_BASE_HUGEPAGES_H

#include <memory>
#include <sys/mman.h>

namespace kiln {

/// Call it on new memory that is about to be filled. Faulting in small pages
/// costs several times what the filling does.
inline void adviseHugePages(void *start, size_t size) {
  constexpr size_t kPageBytes = 2 << 20;
  if (std::align(kPageBytes, kPageBytes, start, size))
    madvise(start, size - size % kPageBytes, MADV_HUGEPAGE);
}

} // namespace kiln

#endif // KILN_COMPILER_BASE_HUGEPAGES_H
