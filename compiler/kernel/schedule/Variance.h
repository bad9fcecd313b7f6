#ifndef KILN_COMPILER_KERNEL_SCHEDULE_VARIANCE_H
#define KILN_COMPILER_KERNEL_SCHEDULE_VARIANCE_H

#include "compiler/expr/Expr.h"

namespace kiln {

/// Where `value` widens a row to f64 for its mean, and then again for the
/// squares of its distances from that, finds both in one pass.
Expr mergeVariancePasses(Expr value);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_VARIANCE_H
