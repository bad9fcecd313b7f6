// Takes out of a stage's inner loop what need not be there.

#ifndef KILN_COMPILER_KERNEL_SCHEDULE_INVARIANTS_H
#define KILN_COMPILER_KERNEL_SCHEDULE_INVARIANTS_H

#include "compiler/kernel/schedule/KernelBuilder.h"
#include "compiler/kernel/schedule/Stage.h"

namespace kiln {

/// Turns each part of the value that depends only on constants into a table
/// that is contiguous along `vector`, which may be null.
Stage hoistConstants(KernelBuilder &builder, Stage stage, Expr vector);

/// Multiplies by the reciprocal of a divisor that a row shares, and of a
/// constant where that is exact or lost in the error of a math function.
Stage useReciprocals(const KernelBuilder &builder, Stage stage, Expr vector);

/// Has a reduction over a row keep the costly values that the store needs
/// again.
Stage cacheRows(KernelBuilder &builder, Stage stage, Expr vector);

/// Has the last reduction over a row, which finds its data in cache, fetch the
/// next row and the place of this one's results.
Stage prefetchRows(const KernelBuilder &builder, Stage stage, Expr vector);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_INVARIANTS_H
