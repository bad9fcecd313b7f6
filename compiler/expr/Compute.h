// What each operation means, on constants. The bits are the same on every host:
// only correctly rounded arithmetic is used.

#ifndef KILN_COMPILER_EXPR_COMPUTE_H
#define KILN_COMPILER_EXPR_COMPUTE_H

#include "compiler/expr/Expr.h"

namespace kiln {

/// Whether the result follows from the operands' values alone.
constexpr bool isComputable(Op op) { return op >= Op::Sum && op < Op::Math; }

Bits compute(const Node &node, ArrayRef<Bits> operands);

} // namespace kiln

#endif // KILN_COMPILER_EXPR_COMPUTE_H
