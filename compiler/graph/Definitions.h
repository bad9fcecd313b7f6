// What MLIR's tensor ops mean, as expressions for their results' elements.

#ifndef KILN_COMPILER_GRAPH_DEFINITIONS_H
#define KILN_COMPILER_GRAPH_DEFINITIONS_H

#include "compiler/graph/Body.h"

namespace kiln {

/// A tensor, before it has a place in the graph.
struct Definition {
  Exprs vars;
  Expr value;
  std::optional<Padding> padding;
  std::optional<Spread> spread;
};

/// One for each result, or none if the op is not understood.
using Definitions = SmallVector<Definition, 1>;

Definitions defineLinalgOp(TensorGraph &graph, TensorLookup tensorOf,
                           mlir::Operation *op);

/// Reshapes, slices, pads and concatenations.
Definitions defineTensorOp(TensorGraph &graph, TensorLookup tensorOf,
                           mlir::Operation *op);

/// A new variable for each extent, and what indexes with it: 0 where that is 1.
struct Domain {
  Domain(ExprPool &pool, ArrayRef<Expr> extents) {
    for (Expr extent : extents) {
      vars.push_back(pool.var(extent));
      indices.push_back(extent.isConst(1) ? pool.index(0) : vars.back());
    }
  }

  Exprs vars, indices;
};

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_DEFINITIONS_H
