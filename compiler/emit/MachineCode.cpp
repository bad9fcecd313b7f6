#include "compiler/emit/MachineCode.h"

#include "llvm/Object/ELF.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LEB128.h"

namespace kiln {

static llvm::json::Value toJSON(const Frame &frame) {
  return llvm::json::Object{{"function", frame.function},
                            {"bytes", frame.bytes},
                            {"dynamic", frame.hasDynamicSize},
                            {"indirect", frame.callsIndirectly},
                            {"calls", frame.calls},
                            {"takes", frame.takes}};
}

static bool fromJSON(const llvm::json::Value &value, Frame &frame,
                     llvm::json::Path path) {
  llvm::json::ObjectMapper fields(value, path);
  return fields && fields.map("function", frame.function) &&
         fields.map("bytes", frame.bytes) &&
         fields.map("dynamic", frame.hasDynamicSize) &&
         fields.map("indirect", frame.callsIndirectly) &&
         fields.map("calls", frame.calls) && fields.map("takes", frame.takes);
}

namespace {

using namespace llvm::ELF;
using llvm::cantFail;
using Elf = llvm::object::ELF64LEFile;

/// Cuts an ELF object into chunks: one for each section, but one for each entry
/// of a section of constants, so that the linker can merge equal ones.
class ObjectReader {
public:
  explicit ObjectReader(llvm::StringRef object)
      : elf(cantFail(Elf::create(object))), sections(cantFail(elf.sections())) {
  }

  /// Without `frames`, it derives them from the object.
  MachineCode read(std::optional<std::vector<Frame>> frames) {
    for (const Elf::Elf_Shdr &section : sections) {
      firstChunk.push_back(code.chunks.size());
      if (section.sh_flags & SHF_ALLOC)
        addChunks(section);
      if (section.sh_type == SHT_SYMTAB) {
        symbols = cantFail(elf.symbols(&section));
        names = cantFail(elf.getStringTableForSymtab(section));
      }
    }
    for (const Elf::Elf_Shdr &section : sections)
      if (section.sh_type == SHT_RELA &&
          (sections[section.sh_info].sh_flags & SHF_ALLOC))
        for (const Elf::Elf_Rela &relocation : cantFail(elf.relas(section)))
          code.chunks[firstChunk[section.sh_info]].references.push_back(
              referenceOf(relocation));
    addRoutines(frames ? std::move(*frames) : deriveFrames());
    return std::move(code);
  }

private:
  /// The size of each chunk of a section that is cut, or else 0.
  static uint64_t entryBytes(const Elf::Elf_Shdr &section) {
    bool isCut = (section.sh_flags & (SHF_MERGE | SHF_STRINGS)) == SHF_MERGE;
    return isCut ? uint64_t(section.sh_entsize) : 0;
  }

  SectionKind kindOf(const Elf::Elf_Shdr &section) const {
    llvm::StringRef name = cantFail(elf.getSectionName(section));
    if (section.sh_flags & SHF_EXECINSTR)
      return SectionKind::Code;
    if (section.sh_type == SHT_NOBITS)
      return SectionKind::Zeros;
    if (name == ".eh_frame")
      return SectionKind::Unwind;
    if (!(section.sh_flags & SHF_WRITE))
      return SectionKind::Constants;
    if (!name.starts_with(".data.rel.ro"))
      llvm::report_fatal_error("a piece has writable data in " + name);
    return SectionKind::Pointers;
  }

  void addChunks(const Elf::Elf_Shdr &section) {
    SectionKind kind = kindOf(section);
    uint64_t alignment = std::max<uint64_t>(section.sh_addralign, 1);
    std::string bytes =
        kind == SectionKind::Zeros
            ? std::string(section.sh_size, 0)
            : llvm::toStringRef(cantFail(elf.getSectionContents(section)))
                  .str();
    uint64_t step = entryBytes(section);
    if (!step) {
      code.chunks.push_back({kind, alignment, std::move(bytes)});
      return;
    }
    for (uint64_t start = 0; start < bytes.size(); start += step)
      code.chunks.push_back({kind, alignment, bytes.substr(start, step)});
  }

  Reference referenceOf(const Elf::Elf_Rela &relocation) const {
    Reference reference = {relocation.r_offset, relocation.getType(false),
                           relocation.r_addend};
    const Elf::Elf_Sym &symbol = symbols[relocation.getSymbol(false)];
    if (symbol.isUndefined()) {
      reference.symbol = cantFail(symbol.getName(names));
      return reference;
    }
    reference.chunk = firstChunk[symbol.st_shndx];
    reference.addend += symbol.st_value;
    if (uint64_t step = entryBytes(sections[symbol.st_shndx])) {
      // The addend picks the entry only where the symbol is the section's.
      uint64_t start = symbol.getType() == STT_SECTION
                           ? uint64_t(reference.addend)
                           : uint64_t(symbol.st_value);
      reference.chunk += start / step;
      reference.addend -= start / step * step;
    }
    return reference;
  }

  std::vector<Frame> deriveFrames() const {
    llvm::DenseMap<size_t, std::string> functionInChunk;
    for (const Elf::Elf_Sym &symbol : symbols)
      if (symbol.getType() == STT_FUNC && !symbol.isUndefined())
        functionInChunk[firstChunk[symbol.st_shndx]] =
            cantFail(symbol.getName(names));
    bool isX86 = elf.getHeader().e_machine == EM_X86_64;
    std::vector<Frame> frames;
    for (const Elf::Elf_Shdr &section : sections) {
      if (cantFail(elf.getSectionName(section)) != ".stack_sizes")
        continue;
      // An address, then a size that leaves out a pushed return address.
      uint64_t bytes = llvm::decodeULEB128(
          cantFail(elf.getSectionContents(section)).data() + 8);
      size_t chunk = firstChunk[section.sh_link];
      Frame frame = {functionInChunk.at(chunk), bytes + (isX86 ? 8 : 0)};
      frame.callsIndirectly = true;
      for (const Reference &reference : code.chunks[chunk].references) {
        std::string name = reference.symbol.empty()
                               ? functionInChunk.lookup(reference.chunk)
                               : reference.symbol;
        bool isCall = isX86 ? reference.type == R_X86_64_PLT32
                            : reference.type == R_AARCH64_CALL26 ||
                                  reference.type == R_AARCH64_JUMP26;
        std::vector<std::string> &list = isCall ? frame.calls : frame.takes;
        if (!name.empty() && !llvm::is_contained(list, name))
          list.push_back(name);
      }
      frames.push_back(std::move(frame));
    }
    return frames;
  }

  void addRoutines(std::vector<Frame> frames) {
    llvm::StringMap<const Elf::Elf_Sym *> byName;
    for (const Elf::Elf_Sym &symbol : symbols)
      if (symbol.getType() == STT_FUNC)
        byName[cantFail(symbol.getName(names))] = &symbol;
    for (Frame &frame : frames) {
      const Elf::Elf_Sym &symbol = *byName.at(frame.function);
      Routine::Scope scope =
          symbol.getBinding() == STB_LOCAL       ? Routine::Scope::Piece
          : symbol.getVisibility() == STV_HIDDEN ? Routine::Scope::Object
                                                 : Routine::Scope::Exported;
      code.routines.push_back({scope, firstChunk[symbol.st_shndx],
                               symbol.st_value, symbol.st_size,
                               std::move(frame)});
    }
  }

  Elf elf;
  Elf::Elf_Shdr_Range sections;
  Elf::Elf_Sym_Range symbols;
  llvm::StringRef names;
  std::vector<size_t> firstChunk;
  MachineCode code;
};

} // namespace

// The object comes first, where it is aligned. JSON holds no zero byte.
std::string packMachineCode(llvm::StringRef object,
                            llvm::ArrayRef<Frame> frames) {
  std::string packed = object.str();
  llvm::raw_string_ostream(packed)
      << '\0' << llvm::json::Value(llvm::json::Array(frames));
  return packed;
}

MachineCode unpackMachineCode(llvm::StringRef packed) {
  auto [object, frames] = packed.rsplit('\0');
  return ObjectReader(object).read(
      cantFail(llvm::json::parse<std::vector<Frame>>(frames)));
}

MachineCode readPrecompiled(llvm::StringRef object) {
  std::string aligned = object.str();
  return ObjectReader(aligned).read(std::nullopt);
}

} // namespace kiln
