// Applies one operation to every point of a block.

#ifndef KILN_COMPILER_FOLD_LANES_H
#define KILN_COMPILER_FOLD_LANES_H

#include "compiler/expr/Expr.h"

#include <functional>

namespace kiln::fold {

/// Lanes are stored, and worked on, in whole chunks of this many.
constexpr size_t kChunk = 16;

/// An expression's value at each point of a block, in memory that it does not
/// own. An `I1` is a byte of 0 or 1. A value that is the same at all points is
/// one chunk of copies.
struct Lanes {
  std::byte *data = nullptr;
  Scalar type = Scalar::I64;
  size_t count = 1;

  bool isUniform() const { return count == 1; }
  size_t chunks() const { return (count + kChunk - 1) / kChunk; }
  template <typename T> T *as() const { return reinterpret_cast<T *>(data); }

  Bits get(size_t lane) const;
  void set(size_t lane, Bits bits) const;
  void fill(Bits bits) const;
};

/// Calls `use` with a zero of the unsigned integer type of that many bytes.
template <typename Use> auto withWord(size_t bytes, Use use) {
  switch (bytes) {
  case 1:
    return use(uint8_t());
  case 2:
    return use(uint16_t());
  case 4:
    return use(uint32_t());
  default:
    return use(uint64_t());
  }
}

using Step = std::function<void()>;

/// Sets `result` to what `compute` gives for `node`, which must outlive the
/// step. Except for a Sum, the result may be one of the operands.
Step computeStep(const Node &node, ArrayRef<Lanes> operands, Lanes result);

Step copyStep(Lanes from, Lanes to);

} // namespace kiln::fold

#endif // KILN_COMPILER_FOLD_LANES_H
