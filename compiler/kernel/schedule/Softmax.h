#ifndef KILN_COMPILER_KERNEL_SCHEDULE_SOFTMAX_H
#define KILN_COMPILER_KERNEL_SCHEDULE_SOFTMAX_H

#include "compiler/expr/Expr.h"

#include <optional>

namespace kiln {

/// An element of a softmax, as `power * factor`. Its maximum ignores NaN, which
/// still reaches every element of the row through the sum.
struct Softmax {
  /// The Reduce for the row's maximum, and the one that sums its powers.
  Expr peak, total;
  /// The row shares the factor.
  Expr power, factor;
};

/// `e` may also give zeros for a row that is all minus infinity, as PyTorch's
/// attention does.
std::optional<Softmax> matchSoftmax(Expr e);

/// Restates so each softmax in `value`, and each logarithm of one.
Expr cheapenSoftmax(Expr value);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_SOFTMAX_H
