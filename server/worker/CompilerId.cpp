#include "server/worker/CompilerId.h"

#include "proto/Digest.h"

#include <link.h>
#include <span>

namespace kiln {
namespace {

std::string_view buildIdOf(const dl_phdr_info &object) {
  for (const Elf64_Phdr &segment :
       std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    auto *notes =
        reinterpret_cast<const char *>(object.dlpi_addr + segment.p_vaddr);
    auto aligned = [&](size_t offset) {
      return (offset + segment.p_align - 1) / segment.p_align * segment.p_align;
    };
    for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= segment.p_memsz;) {
      auto *note = reinterpret_cast<const Elf64_Nhdr *>(notes + offset);
      size_t value = aligned(offset + sizeof *note + note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID)
        return {notes + value, note->n_descsz};
      offset = aligned(value + note->n_descsz);
    }
  }
  return {};
}

} // namespace

std::string loadedCompilerId() {
  std::vector<std::string_view> buildIds;
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *list) {
        std::string_view path = object->dlpi_name;
        std::string_view name = path.substr(path.rfind('/') + 1);
        if (path.empty() || name.starts_with("libLLVM") ||
            name.starts_with("libMLIR"))
          static_cast<decltype(buildIds) *>(list)->push_back(
              buildIdOf(*object));
        return 0;
      },
      &buildIds);
  return toHex(hashFields(buildIds)).substr(0, 32);
}

} // namespace kiln
