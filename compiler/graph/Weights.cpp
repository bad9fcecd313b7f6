#include "compiler/graph/Weights.h"

#include <array>

namespace kiln {
namespace {

/// Fewer f32 weights than this stay in cache, and gain nothing by being narrow.
constexpr int64_t kMinNarrowed = 1 << 16;

/// Gives `visit` the 32-bit words in pieces that fit the first-level cache,
/// with the position of each, until it returns false.
bool forEachPiece(
    const ConstantBytes &bytes,
    llvm::function_ref<bool(std::span<uint32_t>, uint64_t)> visit) {
  std::array<uint32_t, 2048> buffer;
  for (uint64_t done = 0, words = bytes.size() / 4; done < words;
       done += buffer.size()) {
    std::span piece(buffer.data(),
                    std::min<uint64_t>(buffer.size(), words - done));
    bytes.read(done * 4, std::as_writable_bytes(piece));
    if (!visit(piece, done))
      return false;
  }
  return true;
}

bool fitsBf16(const ConstantBytes &bytes) {
  return forEachPiece(bytes, [](std::span<uint32_t> piece, uint64_t) {
    uint32_t all = 0;
    for (uint32_t word : piece)
      all |= word;
    return (all & 0xffff) == 0;
  });
}

bool writeAsBf16(const ConstantBytes &bytes, std::span<std::byte> into) {
  auto *halves = reinterpret_cast<uint16_t *>(into.data());
  return forEachPiece(bytes, [&](std::span<uint32_t> piece, uint64_t first) {
    llvm::transform(piece, halves + first,
                    [](uint32_t word) { return uint16_t(word >> 16); });
    return true;
  });
}

} // namespace

Weights::Entry Weights::read(mlir::ElementsAttr elements, Scalar type) const {
  ConstantBytes bytes = compilation.constants.bytesOf(elements);
  auto dense = llvm::dyn_cast<mlir::DenseElementsAttr>(elements);
  if (!bytes.isElided() &&
      (elements.getNumElements() == 1 || (dense && dense.isSplat()))) {
    uint64_t raw = 0;
    bytes.read(0,
               std::as_writable_bytes(std::span(&raw, 1)).first(bytesOf(type)));
    return {nullptr, type, normalize(type, raw)};
  }
  // Numbers, unlike names, tell inline constants apart too.
  std::string name = "constant " + std::to_string(entries.size());
  if (type == Scalar::F32 && compilation.options.dataTiling &&
      !bytes.isElided() && elements.getNumElements() >= kMinNarrowed &&
      fitsBf16(bytes))
    return {std::make_shared<Constant>(name + " as bf16", bytes.size() / 2, 0,
                                       std::bind_front(writeAsBf16, bytes)),
            Scalar::BF16};
  auto write = [bytes](std::span<std::byte> into) {
    bytes.read(0, into);
    return true;
  };
  return {std::make_shared<Constant>(name, bytes.size(), 0, write), type};
}

const Weights::Entry &Weights::entryOf(mlir::ElementsAttr elements,
                                       Scalar type) {
  auto known = entries.find(elements);
  if (known == entries.end())
    known = entries.try_emplace(elements, read(elements, type)).first;
  return known->second;
}

} // namespace kiln
