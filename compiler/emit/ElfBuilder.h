#ifndef KILN_COMPILER_EMIT_ELFBUILDER_H
#define KILN_COMPILER_EMIT_ELFBUILDER_H

#include "compiler/emit/ElfFile.h"

#include "llvm/BinaryFormat/ELF.h"

namespace kiln {

/// The bytes of ELF records. Kiln and its targets are all little-endian.
template <typename Record>
std::string_view bytesOf(const std::vector<Record> &records) {
  return {reinterpret_cast<const char *>(records.data()),
          records.size() * sizeof(Record)};
}

/// An ELF table of names.
struct StringTable {
  uint32_t add(llvm::StringRef name) {
    if (name.empty())
      return 0;
    uint32_t offset = bytes.size();
    bytes += name;
    bytes += '\0';
    return offset;
  }

  std::string bytes{'\0'};
};

/// Lays out an ELF file, section after section, behind the image's data. In a
/// shared object, each address equals its offset in the file.
class ElfBuilder {
public:
  /// `type` is `ET_REL` or `ET_DYN`.
  ElfBuilder(const Image &image, uint16_t type);

  /// Each returns the index of the section that it adds. An image's section
  /// that nothing needs is left out, and has index 0.
  uint32_t add(llvm::StringRef name, llvm::ELF::Elf64_Shdr header,
               std::string_view bytes);
  uint32_t add(SectionKind kind);
  /// Adds the table of all symbols, and gives each one's number in it.
  uint32_t addSymbols(std::vector<uint32_t> &numbers);

  /// Pads the file to a multiple of `alignment`, and returns its size.
  uint64_t align(uint64_t alignment);

  uint32_t indexOf(SectionKind kind) const { return indices[size_t(kind)]; }
  llvm::StringRef nameOf(SectionKind kind) const;
  llvm::ELF::Elf64_Shdr &header(uint32_t index) { return headers[index]; }
  /// The bytes of a section other than the data, until the next is added.
  char *contents(uint32_t index);
  /// The record of a symbol whose section has been added.
  llvm::ELF::Elf64_Sym record(const Image::Symbol &symbol,
                              StringTable &names) const;

  ElfFile finish(const std::vector<llvm::ELF::Elf64_Phdr> &segments);

private:
  uint64_t tailOffset() const { return kElfDataOffset + image.dataBytes; }
  uint32_t addHeader(llvm::StringRef name, llvm::ELF::Elf64_Shdr header);
  llvm::ELF::Elf64_Shdr headerOf(SectionKind kind) const;
  bool needs(SectionKind kind) const;

  const Image &image;
  uint16_t type;
  std::string tail;
  std::vector<llvm::ELF::Elf64_Shdr> headers{1};
  std::array<uint32_t, kSectionKinds> indices{};
  StringTable sectionNames;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_ELFBUILDER_H
