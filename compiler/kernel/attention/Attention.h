#ifndef KILN_COMPILER_KERNEL_ATTENTION_ATTENTION_H
#define KILN_COMPILER_KERNEL_ATTENTION_ATTENTION_H

#include "compiler/kernel/contraction/Contraction.h"
#include "compiler/kernel/schedule/KernelBuilder.h"

namespace kiln {

/// One row of a tensor that is never stored whole. A load of `buffer` takes
/// the column, and then the row.
struct RowStep {
  BufferId buffer;
  Expr column;
  Expr value;
};

/// A contraction for scores, a pass over each of their rows for weights, and a
/// contraction of those with values. All are in terms of the last one's
/// variables.
struct Attention {
  /// `scores.value` holds `first`, whose one row variable is `row`.
  RowStep scores, weights;
  Store output;
  Contraction first, second;
  Exprs batch;
  Expr row;
};

/// Makes it the whole kernel. A unit is a block of rows, whose scores stay in
/// cache.
void scheduleAttention(KernelBuilder &builder, const Attention &attention);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_ATTENTION_ATTENTION_H
