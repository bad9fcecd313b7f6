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

/// Whether, for one point of the batch, no factor but the weights is NaN or so
/// large that a sum of products could overflow.
Expr hasOrdinaryFactors(const Attention &attention);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_ATTENTION_MASK_H
