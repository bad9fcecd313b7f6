#ifndef KILN_COMPILER_KERNEL_CONTRACTION_CONTRACTION_H
#define KILN_COMPILER_KERNEL_CONTRACTION_CONTRACTION_H

#include "compiler/fold/ConstantTable.h"

#include <optional>

namespace kiln {

/// A sum of products that a register tile can compute: a matmul in any
/// transposition, a batch of them, or a convolution.
struct Contraction {
  /// The Reduce, which sums `left * right` over `depth`.
  Expr reduction;
  /// Elements of `left` are broadcast, and `right` is read in vectors.
  Expr left, right;
  /// Variables that both factors use; that `right` does not; and that only
  /// `right` does. Vectors run along the last of `columns`, which is never
  /// empty.
  Exprs batch, rows, columns;
  Exprs depth;
};

/// Finds the contraction, if it is the only loop in `value`. `vars` are in the
/// order of the result's layout. Loads may have any number of indices.
std::optional<Contraction> matchContraction(Expr value, ArrayRef<Expr> vars,
                                            ConstantTable &constants);

/// The factor of a Reduce's term that is constant while the other is not, or
/// null.
Expr weightsOf(Expr reduction, ConstantTable &constants);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CONTRACTION_CONTRACTION_H
