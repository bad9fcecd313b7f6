#include "compiler/emit/ElfBuilder.h"

#include <bit>

namespace kiln {

using namespace llvm::ELF;

static_assert(std::endian::native == std::endian::little);

ElfBuilder::ElfBuilder(const Image &image, uint16_t type)
    : image(image), type(type) {
  if (!needs(SectionKind::Data))
    return;
  Elf64_Shdr data = headerOf(SectionKind::Data);
  data.sh_offset = kElfDataOffset;
  data.sh_size = image.dataBytes;
  indices[size_t(SectionKind::Data)] =
      addHeader(nameOf(SectionKind::Data), data);
}

bool ElfBuilder::needs(SectionKind kind) const {
  return !image[kind].bytes.empty() ||
         llvm::any_of(image.symbols, [&](const Image::Symbol &symbol) {
           return symbol.section == kind;
         });
}

llvm::StringRef ElfBuilder::nameOf(SectionKind kind) const {
  switch (kind) {
  case SectionKind::Code:
    return ".text";
  case SectionKind::Constants:
    return ".rodata";
  case SectionKind::Pointers:
    return ".data.rel.ro";
  case SectionKind::Zeros:
    return ".bss";
  case SectionKind::Unwind:
    return ".eh_frame";
  case SectionKind::Data:
    return image.architecture == Architecture::X86 ? ".lrodata"
                                                   : ".rodata.kiln";
  }
}

Elf64_Shdr ElfBuilder::headerOf(SectionKind kind) const {
  Elf64_Shdr header = {.sh_type = SHT_PROGBITS,
                       .sh_flags = SHF_ALLOC,
                       .sh_addralign = image[kind].alignment};
  bool isX86 = image.architecture == Architecture::X86;
  if (kind == SectionKind::Code)
    header.sh_flags |= SHF_EXECINSTR;
  if (kind == SectionKind::Pointers || kind == SectionKind::Zeros)
    header.sh_flags |= SHF_WRITE;
  if (kind == SectionKind::Zeros && type == ET_REL)
    header.sh_type = SHT_NOBITS;
  // Linkers put large sections beyond all that 32-bit distances must reach.
  if (kind == SectionKind::Data && isX86)
    header.sh_flags |= SHF_X86_64_LARGE;
  return header;
}

uint32_t ElfBuilder::addHeader(llvm::StringRef name, Elf64_Shdr header) {
  header.sh_name = sectionNames.add(name);
  if (type == ET_DYN && (header.sh_flags & SHF_ALLOC))
    header.sh_addr = header.sh_offset;
  headers.push_back(header);
  return headers.size() - 1;
}

uint32_t ElfBuilder::add(llvm::StringRef name, Elf64_Shdr header,
                         std::string_view bytes) {
  header.sh_addralign = std::max<uint64_t>(header.sh_addralign, 1);
  header.sh_offset = align(header.sh_addralign);
  header.sh_size = bytes.size();
  tail += bytes;
  return addHeader(name, header);
}

uint32_t ElfBuilder::add(SectionKind kind) {
  if (needs(kind))
    indices[size_t(kind)] =
        add(nameOf(kind), headerOf(kind), image[kind].bytes);
  return indexOf(kind);
}

uint64_t ElfBuilder::align(uint64_t alignment) {
  uint64_t size = llvm::alignTo(tailOffset() + tail.size(), alignment);
  tail.resize(size - tailOffset());
  return size;
}

char *ElfBuilder::contents(uint32_t index) {
  return tail.data() + (headers[index].sh_offset - tailOffset());
}

Elf64_Sym ElfBuilder::record(const Image::Symbol &symbol,
                             StringTable &names) const {
  Elf64_Sym record = {.st_name = names.add(symbol.name),
                      .st_size = symbol.size};
  unsigned char kind = STT_NOTYPE;
  if (symbol.section) {
    record.st_shndx = indexOf(*symbol.section);
    record.st_value = headers[record.st_shndx].sh_addr + symbol.offset;
    kind = symbol.name.empty()                   ? STT_SECTION
           : symbol.section == SectionKind::Code ? STT_FUNC
                                                 : STT_OBJECT;
  }
  record.setBindingAndType(symbol.isGlobal ? STB_GLOBAL : STB_LOCAL, kind);
  return record;
}

uint32_t ElfBuilder::addSymbols(std::vector<uint32_t> &numbers) {
  StringTable names;
  std::vector<Elf64_Sym> records(1);
  numbers.resize(image.symbols.size());
  auto addAll = [&](bool isGlobal) {
    for (auto [symbol, number] : llvm::zip(image.symbols, numbers)) {
      if (symbol.isGlobal == isGlobal) {
        number = records.size();
        records.push_back(record(symbol, names));
      }
    }
  };
  addAll(/*isGlobal=*/false);
  uint32_t firstGlobal = records.size();
  addAll(/*isGlobal=*/true);
  uint32_t strings = add(".strtab", {.sh_type = SHT_STRTAB}, names.bytes);
  return add(".symtab",
             {.sh_type = SHT_SYMTAB,
              .sh_link = strings,
              .sh_info = firstGlobal,
              .sh_addralign = 8,
              .sh_entsize = sizeof(Elf64_Sym)},
             bytesOf(records));
}

ElfFile ElfBuilder::finish(const std::vector<Elf64_Phdr> &segments) {
  uint32_t ownName = sectionNames.add(".shstrtab");
  uint32_t names = add("", {.sh_type = SHT_STRTAB}, sectionNames.bytes);
  headers[names].sh_name = ownName;

  bool isX86 = image.architecture == Architecture::X86;
  Elf64_Ehdr header = {
      .e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = type,
      .e_machine = uint16_t(isX86 ? EM_X86_64 : EM_AARCH64),
      .e_version = EV_CURRENT,
      .e_shoff = align(8),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = uint16_t(headers.size()),
      .e_shstrndx = uint16_t(names)};
  if (!segments.empty()) {
    header.e_phoff = sizeof(Elf64_Ehdr);
    header.e_phentsize = sizeof(Elf64_Phdr);
    header.e_phnum = segments.size();
  }
  tail += bytesOf(headers);

  std::string head(bytesOf(std::vector{header}));
  head += bytesOf(segments);
  assert(head.size() <= kElfDataOffset && "too many segments");
  return {std::move(head), std::move(tail)};
}

} // namespace kiln
