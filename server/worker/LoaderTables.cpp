#include "server/worker/LoaderTables.h"

#include <link.h>
#include <span>
#include <sys/mman.h>

namespace kiln {

void dropLoaderTables() {
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *) {
        // Linkers put the tables in the first segment, which nobody writes.
        for (const Elf64_Phdr &segment :
             std::span(object->dlpi_phdr, object->dlpi_phnum))
          if (segment.p_type == PT_LOAD && segment.p_offset == 0 &&
              segment.p_flags == PF_R)
            madvise(
                reinterpret_cast<void *>(object->dlpi_addr + segment.p_vaddr),
                segment.p_filesz, MADV_DONTNEED);
        return 0;
      },
      nullptr);
}

} // namespace kiln
