// Finds the columns at the end of each row that a constant mask makes idle.

#ifndef KILN_COMPILER_KERNEL_ATTENTION_MASK_H
#define KILN_COMPILER_KERNEL_ATTENTION_MASK_H

#include "compiler/kernel/attention/Attention.h"

namespace kiln {

/// For each row, how many columns there are up to the last that is not masked.
/// Leaving out the others changes no result, if every factor of both
/// contractions is ordinary. Empty if that cannot be shown.
std::vector<int64_t> liveColumnsOf(ConstantTable &constants,
                                   const Attention &attention);

/// Whether `factor`, for all of `vars`, is too small for a sum of products to
/// overflow, and is not NaN.
Expr isOrdinary(Expr factor, ArrayRef<Expr> vars);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_ATTENTION_MASK_H
