#include "compiler/emit/Linker.h"

#include "llvm/BinaryFormat/ELF.h"

namespace kiln {
namespace {

using namespace llvm::ELF;
using namespace std::string_view_literals;

/// A function that jumps to an address in the GOT, and its unwind table.
struct Stub {
  std::string_view code;
  std::vector<Image::Relocation> toGot;
  /// The common entry that says where a function's return address starts out.
  std::string_view unwindHeader;
  uint32_t relative32;
};

const Stub &stubFor(Architecture architecture) {
  static const Stub x86 = {
      "\xff\x25\0\0\0\0"sv, // jmp *function@GOTPCREL(%rip)
      {{.offset = 2, .type = R_X86_64_GOTPCREL, .addend = -4}},
      "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"sv,
      R_X86_64_PC32};
  static const Stub arm = {
      "\x10\0\0\x90"      // adrp x16, :got:function
      "\x10\x02\x40\xf9"  // ldr x16, [x16, :got_lo12:function]
      "\0\x02\x1f\xd6"sv, // br x16
      {{.offset = 0, .type = R_AARCH64_ADR_GOT_PAGE},
       {.offset = 4, .type = R_AARCH64_LD64_GOT_LO12_NC}},
      "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x7c\x1e\x01\x1b\x0c\x1f\0\0\0\0\0"sv,
      R_AARCH64_PREL32};
  return architecture == Architecture::X86 ? x86 : arm;
}

class Linker {
public:
  Linker(const CallGraph &graph, Architecture architecture) : graph(graph) {
    image.architecture = architecture;
  }

  Image run(const DataLayout &data) {
    image.dataBytes = data.size();
    image[SectionKind::Data].alignment = DataLayout::kAlignment;
    for (auto [piece, offset] : data.places())
      namedSymbols[piece->symbol] =
          addSymbol({piece->symbol, SectionKind::Data, offset, piece->size});

    std::vector<const CallGraph::Node *> firstOfPiece;
    for (const CallGraph::Node &node : graph.nodes()) {
      auto [entry, isNew] = offsets.try_emplace(node.piece);
      if (isNew) {
        firstOfPiece.push_back(&node);
        for (const Chunk &chunk : node.piece->code.chunks)
          entry->second.push_back(place(chunk));
      }
      const Routine &routine = *node.routine;
      functionSymbols[&node] =
          addSymbol({node.symbol, SectionKind::Code,
                     entry->second[routine.chunk] + routine.offset,
                     routine.size, node.isGlobal});
    }
    for (const CallGraph::Node *node : firstOfPiece)
      relocate(*node->variant, *node->piece);
    return std::move(image);
  }

private:
  bool isX86() const { return image.architecture == Architecture::X86; }

  size_t addSymbol(Image::Symbol symbol) {
    image.symbols.push_back(std::move(symbol));
    return image.symbols.size() - 1;
  }

  size_t symbolOf(SectionKind kind) {
    std::optional<size_t> &symbol = sectionSymbols[size_t(kind)];
    if (!symbol)
      symbol = addSymbol({.section = kind});
    return *symbol;
  }

  uint64_t append(SectionKind kind, uint64_t alignment,
                  std::string_view bytes) {
    Image::Section &section = image[kind];
    section.alignment = std::max(section.alignment, alignment);
    // Padding between functions traps.
    char padding = kind == SectionKind::Code && isX86() ? '\xcc' : 0;
    uint64_t offset = llvm::alignTo(section.bytes.size(), alignment);
    section.bytes.resize(offset, padding);
    section.bytes += bytes;
    return offset;
  }

  uint64_t place(const Chunk &chunk) {
    if (chunk.kind != SectionKind::Constants || !chunk.references.empty())
      return append(chunk.kind, chunk.alignment, chunk.bytes);
    auto [entry, isNew] = constants.try_emplace(chunk.bytes);
    if (isNew || entry->second % chunk.alignment)
      entry->second = append(chunk.kind, chunk.alignment, chunk.bytes);
    Image::Section &section = image[chunk.kind];
    section.alignment = std::max(section.alignment, chunk.alignment);
    return entry->second;
  }

  size_t addStub(const std::string &function) {
    const Stub &stub = stubFor(image.architecture);
    uint64_t start = append(SectionKind::Code, 4, stub.code);
    size_t outside = addSymbol({.name = function, .isGlobal = true});
    for (Image::Relocation relocation : stub.toGot) {
      relocation.offset += start;
      relocation.symbol = outside;
      image[SectionKind::Code].relocations.push_back(relocation);
    }
    // Its length, its distance from the header, its code, and no rules.
    const uint32_t entry[] = {20, uint32_t(stub.unwindHeader.size() + 4),
                              0,  uint32_t(stub.code.size()),
                              0,  0};
    append(SectionKind::Unwind, 8, stub.unwindHeader);
    uint64_t unwind =
        append(SectionKind::Unwind, 8,
               {reinterpret_cast<const char *>(entry), sizeof(entry)});
    image[SectionKind::Unwind].relocations.push_back(
        {unwind + 8, stub.relative32, symbolOf(SectionKind::Code),
         int64_t(start)});
    return addSymbol(
        {function + ".stub", SectionKind::Code, start, stub.code.size()});
  }

  size_t symbolOf(const Variant &variant, const std::string &name) {
    if (const CallGraph::Node *node = graph.find(variant, name))
      return functionSymbols.at(node);
    auto [entry, isNew] = namedSymbols.try_emplace(name);
    if (isNew)
      entry->second = addStub(name);
    return entry->second;
  }

  Image::Relocation resolve(const Variant &variant, const CompiledPiece &piece,
                            const Reference &reference, uint64_t chunkOffset) {
    Image::Relocation result = {chunkOffset + reference.offset, reference.type,
                                0, reference.addend};
    // Far data is the GOT's address plus a 64-bit distance from it. Any base
    // serves, and the start of the code needs no undefined symbol.
    if (isX86() && result.type == R_X86_64_GOTPC32) {
      result.type = R_X86_64_PC32;
      result.symbol = symbolOf(SectionKind::Code);
      return result;
    }
    if (isX86() && result.type == R_X86_64_GOTOFF64) {
      result.type = R_X86_64_PC64;
      result.addend += result.offset;
    }
    if (reference.symbol.empty()) {
      result.symbol = symbolOf(piece.code.chunks[reference.chunk].kind);
      result.addend += offsets.at(&piece)[reference.chunk];
    } else {
      result.symbol = symbolOf(variant, reference.symbol);
    }
    return result;
  }

  void relocate(const Variant &variant, const CompiledPiece &piece) {
    for (auto [chunk, offset] :
         llvm::zip(piece.code.chunks, offsets.at(&piece)))
      for (const Reference &reference : chunk.references)
        image[chunk.kind].relocations.push_back(
            resolve(variant, piece, reference, offset));
  }

  const CallGraph &graph;
  Image image;
  /// Of each chunk of each piece, in its section.
  llvm::DenseMap<const CompiledPiece *, std::vector<uint64_t>> offsets;
  llvm::StringMap<uint64_t> constants;
  llvm::DenseMap<const CallGraph::Node *, size_t> functionSymbols;
  /// Of data pieces and stubs.
  llvm::StringMap<size_t> namedSymbols;
  std::array<std::optional<size_t>, kSectionKinds> sectionSymbols;
};

} // namespace

Image link(const CallGraph &graph, const DataLayout &data,
           Architecture architecture) {
  Image image = Linker(graph, architecture).run(data);
  // Stubs come last, but were made on the way; linkers expect ascending order.
  for (Image::Section &section : image.sections)
    std::ranges::sort(section.relocations, {}, &Image::Relocation::offset);
  return image;
}

} // namespace kiln
