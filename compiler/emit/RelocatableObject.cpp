#include "compiler/emit/ElfBuilder.h"

namespace kiln {

using namespace llvm::ELF;

ElfFile writeRelocatableObject(const Image &image) {
  constexpr SectionKind kOrder[] = {SectionKind::Code, SectionKind::Constants,
                                    SectionKind::Pointers, SectionKind::Zeros,
                                    SectionKind::Unwind};
  ElfBuilder builder(image, ET_REL);
  for (SectionKind kind : kOrder)
    builder.add(kind);
  // Without this section, linkers make the stack executable.
  builder.add(".note.GNU-stack", {.sh_type = SHT_PROGBITS}, {});

  std::vector<uint32_t> numbers;
  uint32_t symbols = builder.addSymbols(numbers);
  for (SectionKind kind : kOrder) {
    std::vector<Elf64_Rela> records;
    for (const Image::Relocation &relocation : image[kind].relocations) {
      Elf64_Rela &record = records.emplace_back(Elf64_Rela{
          .r_offset = relocation.offset, .r_addend = relocation.addend});
      record.setSymbolAndType(numbers[relocation.symbol], relocation.type);
    }
    if (!records.empty())
      builder.add((".rela" + builder.nameOf(kind)).str(),
                  {.sh_type = SHT_RELA,
                   .sh_flags = SHF_INFO_LINK,
                   .sh_link = symbols,
                   .sh_info = builder.indexOf(kind),
                   .sh_addralign = 8,
                   .sh_entsize = sizeof(Elf64_Rela)},
                  bytesOf(records));
  }
  return builder.finish({});
}

} // namespace kiln
