#ifndef KILN_COMPILER_GRAPH_PHASES_H
#define KILN_COMPILER_GRAPH_PHASES_H

#include "compiler/graph/TensorGraph.h"

namespace kiln {

/// If the tensor is a transposed convolution with constant weights, makes it a
/// view of new tensors that skip its products with zero, and appends those to
/// `order`.
void splitPhases(TensorGraph &graph, Tensor &tensor,
                 std::vector<TensorId> &order);

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_PHASES_H
