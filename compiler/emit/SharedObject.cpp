#include "compiler/emit/ElfBuilder.h"

#include "llvm/Support/Endian.h"

namespace kiln {
namespace {

using namespace llvm::ELF;
using namespace llvm::support::endian;

/// Writes the address `target` into the x86-64 code or data at `place`.
void patchX86(uint32_t type, char *bytes, uint64_t place, uint64_t target) {
  switch (type) {
  case R_X86_64_PC32:
  case R_X86_64_PLT32:
  case R_X86_64_GOTPCREL:
    return write32le(bytes, target - place);
  case R_X86_64_PC64:
    return write64le(bytes, target - place);
  }
  llvm::report_fatal_error("unknown x86-64 relocation " + llvm::Twine(type));
}

void patchAArch64(uint32_t type, char *bytes, uint64_t place, uint64_t target) {
  auto setField = [&](unsigned shift, unsigned width, uint64_t value) {
    write32le(bytes, read32le(bytes) | (value & ((1U << width) - 1)) << shift);
  };
  auto setPageOffset = [&](unsigned scale) {
    setField(10, 12, (target & 0xfff) / scale);
  };
  switch (type) {
  case R_AARCH64_PREL32:
    return write32le(bytes, target - place);
  case R_AARCH64_PREL64:
    return write64le(bytes, target - place);
  case R_AARCH64_CALL26:
  case R_AARCH64_JUMP26:
    return setField(0, 26, (target - place) >> 2);
  case R_AARCH64_ADR_PREL_PG_HI21:
  case R_AARCH64_ADR_GOT_PAGE: {
    uint64_t pages = (target >> 12) - (place >> 12);
    setField(29, 2, pages);
    return setField(5, 19, pages >> 2);
  }
  case R_AARCH64_ADD_ABS_LO12_NC:
  case R_AARCH64_LDST8_ABS_LO12_NC:
    return setPageOffset(1);
  case R_AARCH64_LDST16_ABS_LO12_NC:
    return setPageOffset(2);
  case R_AARCH64_LDST32_ABS_LO12_NC:
    return setPageOffset(4);
  case R_AARCH64_LDST64_ABS_LO12_NC:
  case R_AARCH64_LD64_GOT_LO12_NC:
    return setPageOffset(8);
  case R_AARCH64_LDST128_ABS_LO12_NC:
    return setPageOffset(16);
  }
  llvm::report_fatal_error("unknown AArch64 relocation " + llvm::Twine(type));
}

/// Writes three segments: read-only (headers, data, constants, unwind tables),
/// code, and writable (pointers, GOT, the tables for the loader).
class SharedObjectWriter {
public:
  explicit SharedObjectWriter(const Image &image)
      : image(image), builder(image, ET_DYN),
        isX86(image.architecture == Architecture::X86),
        pageBytes(isX86 ? 4096 : 65536) {}

  ElfFile write() {
    builder.add(SectionKind::Constants);
    uint32_t unwindIndex = addUnwindTables();
    endSegment(PF_R);
    builder.add(SectionKind::Code);
    endSegment(PF_R | PF_X);
    builder.add(SectionKind::Pointers);
    builder.add(SectionKind::Zeros);
    addGot();
    relocate();
    uint32_t dynamic = addLoaderTables();
    endSegment(PF_R | PF_W);

    addSegment(PT_DYNAMIC, PF_R | PF_W, dynamic);
    if (unwindIndex)
      addSegment(PT_GNU_EH_FRAME, PF_R, unwindIndex);
    segments.push_back({.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W});
    std::vector<uint32_t> numbers;
    builder.addSymbols(numbers);
    return builder.finish(segments);
  }

private:
  uint64_t addressOf(uint32_t section) {
    return builder.header(section).sh_addr;
  }

  uint32_t addLoaded(llvm::StringRef name, Elf64_Shdr header,
                     std::string_view bytes) {
    header.sh_flags |= SHF_ALLOC;
    header.sh_addralign = 8;
    return builder.add(name, header, bytes);
  }

  void endSegment(uint32_t flags) {
    uint64_t start = segmentStart;
    uint64_t size = builder.align(1) - start;
    if (size)
      segments.push_back(
          {PT_LOAD, flags, start, start, start, size, size, pageBytes});
    if (!(flags & PF_W))
      segmentStart = builder.align(pageBytes);
  }

  void addSegment(uint32_t type, uint32_t flags, uint32_t section) {
    uint64_t start = addressOf(section);
    uint64_t size = builder.header(section).sh_size;
    segments.push_back({type, flags, start, start, start, size, size, 8});
  }

  /// Returns the index that unwinders start from. It has no search table, so
  /// they scan the entries up to a zero, which is the padding before it.
  uint32_t addUnwindTables() {
    uint32_t entries = builder.add(SectionKind::Unwind);
    if (!entries)
      return 0;
    uint32_t index = addLoaded(".eh_frame_hdr", {.sh_type = SHT_PROGBITS},
                               std::string(16, 0));
    Elf64_Shdr &header = builder.header(index);
    header.sh_addr = header.sh_offset += 8;
    header.sh_size = 8;
    constexpr uint32_t kVersionAndEncodings = 0xffff1b01;
    write32le(builder.contents(index), kVersionAndEncodings);
    write32le(builder.contents(index) + 4,
              addressOf(entries) - (header.sh_addr + 4));
    return index;
  }

  /// Gives every symbol an address: an outside function's is its GOT slot's.
  void addGot() {
    size_t slots =
        llvm::count_if(image.symbols, [](const Image::Symbol &symbol) {
          return !symbol.section;
        });
    uint64_t slot = addressOf(
        addLoaded(".got", {.sh_type = SHT_PROGBITS, .sh_flags = SHF_WRITE},
                  std::string(8 * slots, 0)));
    for (const Image::Symbol &symbol : image.symbols) {
      if (symbol.section) {
        addresses.push_back(addressOf(builder.indexOf(*symbol.section)) +
                            symbol.offset);
      } else {
        addresses.push_back(slot);
        loadTime.emplace_back(Elf64_Rela{.r_offset = slot})
            .setSymbolAndType(globals.size(),
                              isX86 ? +R_X86_64_GLOB_DAT : +R_AARCH64_GLOB_DAT);
        slot += 8;
      }
      if (symbol.isGlobal)
        globals.push_back(builder.record(symbol, names));
    }
  }

  void relocate() {
    for (size_t kind = 0; kind < kSectionKinds; ++kind) {
      uint32_t section = builder.indexOf(SectionKind(kind));
      for (auto [offset, type, symbol, addend] :
           image.sections[kind].relocations) {
        uint64_t place = addressOf(section) + offset;
        uint64_t target = addresses[symbol] + addend;
        if (type == (isX86 ? +R_X86_64_64 : +R_AARCH64_ABS64))
          loadTime.emplace_back(Elf64_Rela{place, 0, int64_t(target)})
              .setType(isX86 ? +R_X86_64_RELATIVE : +R_AARCH64_RELATIVE);
        else
          (isX86 ? patchX86 : patchAArch64)(
              type, builder.contents(section) + offset, place, target);
      }
    }
  }

  std::vector<uint32_t> hashTable() const {
    uint32_t count = globals.size();
    std::vector<uint32_t> table(2 + 2 * count);
    table[0] = table[1] = count;
    for (uint32_t number = 1; number < count; ++number) {
      uint32_t hash = 0;
      for (const char *c = &names.bytes[globals[number].st_name]; *c; ++c) {
        hash = (hash << 4) + uint8_t(*c);
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
      }
      table[2 + count + number] =
          std::exchange(table[2 + hash % count], number);
    }
    return table;
  }

  /// Returns the index of the dynamic section.
  uint32_t addLoaderTables() {
    std::vector<Elf64_Dyn> tags = {{DT_NEEDED, {names.add("libm.so.6")}},
                                   {DT_NEEDED, {names.add("libc.so.6")}}};
    uint32_t strings =
        addLoaded(".dynstr", {.sh_type = SHT_STRTAB}, names.bytes);
    uint32_t symbols = addLoaded(".dynsym",
                                 {.sh_type = SHT_DYNSYM,
                                  .sh_link = strings,
                                  .sh_info = 1,
                                  .sh_entsize = sizeof(Elf64_Sym)},
                                 bytesOf(globals));
    uint32_t hash = addLoaded(
        ".hash", {.sh_type = SHT_HASH, .sh_link = symbols, .sh_entsize = 4},
        bytesOf(hashTable()));
    uint32_t relocations = addLoaded(".rela.dyn",
                                     {.sh_type = SHT_RELA,
                                      .sh_link = symbols,
                                      .sh_entsize = sizeof(Elf64_Rela)},
                                     bytesOf(loadTime));
    tags.insert(tags.end(), {{DT_STRTAB, {addressOf(strings)}},
                             {DT_STRSZ, {names.bytes.size()}},
                             {DT_SYMTAB, {addressOf(symbols)}},
                             {DT_SYMENT, {sizeof(Elf64_Sym)}},
                             {DT_HASH, {addressOf(hash)}},
                             {DT_RELA, {addressOf(relocations)}},
                             {DT_RELASZ, {bytesOf(loadTime).size()}},
                             {DT_RELAENT, {sizeof(Elf64_Rela)}},
                             {DT_NULL, {0}}});
    return addLoaded(".dynamic",
                     {.sh_type = SHT_DYNAMIC,
                      .sh_flags = SHF_WRITE,
                      .sh_link = strings,
                      .sh_entsize = sizeof(Elf64_Dyn)},
                     bytesOf(tags));
  }

  const Image &image;
  ElfBuilder builder;
  bool isX86;
  uint64_t pageBytes;
  uint64_t segmentStart = 0;
  std::vector<Elf64_Phdr> segments;
  std::vector<uint64_t> addresses;
  std::vector<Elf64_Sym> globals{1};
  StringTable names;
  std::vector<Elf64_Rela> loadTime;
};

} // namespace

ElfFile writeSharedObject(const Image &image) {
  return SharedObjectWriter(image).write();
}

} // namespace kiln
