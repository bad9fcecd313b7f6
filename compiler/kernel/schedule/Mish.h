#ifndef KILN_COMPILER_KERNEL_SCHEDULE_MISH_H
#define KILN_COMPILER_KERNEL_SCHEDULE_MISH_H

#include "compiler/expr/Expr.h"

namespace kiln {

/// Restates each tanh(log1p(exp(x))) in `value` with the exponential alone.
Expr cheapenMish(Expr value);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_MISH_H
