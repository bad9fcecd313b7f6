#ifndef KILN_COMPILER_EMIT_IMAGE_H
#define KILN_COMPILER_EMIT_IMAGE_H

#include "compiler/base/Target.h"
#include "compiler/emit/MachineCode.h"

#include <array>
#include <optional>

namespace kiln {

/// A linked object before it has a file format.
struct Image {
  struct Relocation {
    uint64_t offset = 0;
    uint32_t type = 0;
    size_t symbol = 0;
    int64_t addend = 0;
  };

  struct Section {
    /// Empty for the data section, which is written in place.
    std::string bytes;
    uint64_t alignment = 1;
    std::vector<Relocation> relocations;
  };

  struct Symbol {
    /// Empty for the symbol of a section.
    std::string name;
    /// Unset for a function outside the object, which is reached by the GOT.
    std::optional<SectionKind> section;
    uint64_t offset = 0;
    uint64_t size = 0;
    bool isGlobal = false;
  };

  Section &operator[](SectionKind kind) { return sections[size_t(kind)]; }
  const Section &operator[](SectionKind kind) const {
    return sections[size_t(kind)];
  }

  Architecture architecture = Architecture::X86;
  std::array<Section, kSectionKinds> sections;
  uint64_t dataBytes = 0;
  std::vector<Symbol> symbols;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_IMAGE_H
