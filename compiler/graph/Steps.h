// The steps of the graph phase, in the order in which they run.

#ifndef KILN_COMPILER_GRAPH_STEPS_H
#define KILN_COMPILER_GRAPH_STEPS_H

#include "compiler/graph/TensorGraph.h"
#include "compiler/graph/Weights.h"
#include "compiler/kernel/schedule/KernelBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln {

/// Fills the graph from each tensor op that it understands, in any region of
/// the function, and marks what other ops use as escaping. Changes no IR.
void lift(TensorGraph &graph, mlir::func::FuncOp function, Weights &weights);

/// Turns reshapes, transposes, broadcasts, slices and fills into indexing, and
/// whatever depends only on constants into a constant, within a budget.
void resolveViewsAndConstants(TensorGraph &graph, bool mayReorder);

/// Gives a long reduction with few results a first stage that threads can
/// share.
void splitLongSums(TensorGraph &graph);

/// Makes one contraction of those that multiply one input with constant
/// weights, and are each too narrow for a register tile.
void mergeSiblings(TensorGraph &graph, const Target &target);

/// Lays out tensors so that contractions read their depth, and write their
/// columns, contiguously. Gives a border to those that windows read padded.
void chooseLayouts(TensorGraph &graph, const Target &target);

/// Shrinks each tensor to the part that is read, so that slices move up.
void crop(TensorGraph &graph);

/// Inlines tensors into their users, wherever that repeats no costly work.
void fuse(TensorGraph &graph);

/// Finds each product of scores, pass over their rows and product with values,
/// and makes one kernel of the three, which never stores all the scores.
void joinAttention(TensorGraph &graph);

/// Makes one kernel of each contraction or map too large for the cache, the
/// window over it, and any contraction of that.
void joinStrips(TensorGraph &graph, const Target &target);

/// Replaces the lifted ops with a launch for each stored tensor.
void launch(TensorGraph &graph, Compilation &compilation,
            Microkernels &microkernels);

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_STEPS_H
