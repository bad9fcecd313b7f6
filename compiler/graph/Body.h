#ifndef KILN_COMPILER_GRAPH_BODY_H
#define KILN_COMPILER_GRAPH_BODY_H

#include "compiler/graph/TensorGraph.h"

#include "mlir/IR/Block.h"

namespace kiln {

/// Gives the tensor that stands for a value, or null if none can.
using TensorLookup = llvm::function_ref<Tensor *(mlir::Value)>;

/// What the region of a linalg op or a pad yields, given its arguments. Empty
/// if it holds an op that expressions cannot say.
Exprs liftBody(TensorGraph &graph, TensorLookup tensorOf, mlir::Block &body,
               ArrayRef<Expr> arguments, ArrayRef<Expr> loopIndices);

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_BODY_H
