// Computes tensors at compile time, to the same bits on every host.

#ifndef KILN_COMPILER_FOLD_EVALUATE_H
#define KILN_COMPILER_FOLD_EVALUATE_H

#include "compiler/expr/Expr.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <span>

namespace kiln {

/// At each point of `vars`, `value` is stored at `address`.
struct Formula {
  /// With constant extents, in no particular order.
  Exprs vars;
  /// Counted in elements of the value's type. No two points share one.
  Expr address;
  /// Holds no Symbol, Keep, Recall, Prefetch or Dot. Each Load has one index:
  /// the position in its buffer, in elements of the loaded type.
  Expr value;
};

/// The bytes of the buffer that a Load names.
using BufferBytes = llvm::function_ref<std::span<const std::byte>(int64_t)>;

/// False if `e` holds an operation that a formula may not, a loop whose extent
/// is not constant, or a math function that only libm computes.
bool canEvaluate(Expr e);

/// Likewise, leaving its operands aside.
bool canEvaluateNode(Expr e);

/// Writes `formula` into `output`, and leaves other bytes as they are. A load
/// outside its buffer gives zero. Returns false if a Check fails, or unless
/// `canEvaluate`. Only reads the expressions' pool, so several threads may
/// evaluate at once.
bool evaluate(const Formula &formula, BufferBytes bytesOf,
              std::span<std::byte> output);

} // namespace kiln

#endif // KILN_COMPILER_FOLD_EVALUATE_H
