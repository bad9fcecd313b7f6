#ifndef KILN_COMPILER_EMIT_DATALAYOUT_H
#define KILN_COMPILER_EMIT_DATALAYOUT_H

#include "compiler/base/Program.h"

#include <set>

namespace kiln {

/// The place of each data piece in the object's data section. Pieces of one
/// symbol share a place. It points to the pieces.
class DataLayout {
public:
  static constexpr uint64_t kAlignment = 64;

  struct Place {
    const DataPiece *piece = nullptr;
    uint64_t offset = 0;
  };

  void add(const DataPiece &piece) {
    if (!symbols.insert(piece.symbol).second)
      return;
    uint64_t offset = (bytes + kAlignment - 1) / kAlignment * kAlignment;
    all.push_back({&piece, offset});
    bytes = offset + piece.size;
  }

  const std::vector<Place> &places() const { return all; }
  uint64_t size() const { return bytes; }

private:
  std::vector<Place> all;
  std::set<std::string> symbols;
  uint64_t bytes = 0;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_DATALAYOUT_H
