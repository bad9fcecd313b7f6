#ifndef KILN_COMPILER_KERNEL_SCHEDULE_SHORTCUTS_H
#define KILN_COMPILER_KERNEL_SCHEDULE_SHORTCUTS_H

#include "compiler/kernel/schedule/KernelBuilder.h"

namespace kiln {

/// Derives reductions from others over the same row, and restates softmaxes,
/// variances, Mish and float maxima in fewer instructions. NaN comes out as
/// before.
Expr takeShortcuts(const KernelBuilder &builder, Expr value);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_SHORTCUTS_H
