#ifndef KILN_COMPILER_KERNEL_SCHEDULE_MAXIMA_H
#define KILN_COMPILER_KERNEL_SCHEDULE_MAXIMA_H

#include "compiler/base/Target.h"
#include "compiler/expr/Expr.h"

namespace kiln {

/// Restates float maxima, and tests that follow from them, in fewer
/// instructions. NaN and the sign of zero come out as before.
Expr cheapenMaxima(const Target &target, Expr value);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_MAXIMA_H
