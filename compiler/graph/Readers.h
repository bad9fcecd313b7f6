#ifndef KILN_COMPILER_GRAPH_READERS_H
#define KILN_COMPILER_GRAPH_READERS_H

#include "compiler/expr/Rewrite.h"
#include "compiler/graph/TensorGraph.h"

namespace kiln {

/// Which kernels read each tensor, once fusion is done.
class Readers {
public:
  explicit Readers(TensorGraph &graph) : graph(graph), readers(graph.size()) {
    for (TensorId id : graph.order) {
      if (graph[id].role != Role::Stored)
        continue;
      Exprs values{graph[id].value};
      for (TensorId part : graph.joints.lookup(id).parts)
        values.push_back(graph[part].value);
      for (Expr read : collect(values, Op::Load))
        if (auto &known = readers[read->value];
            known.empty() || known.back() != id)
          known.push_back(id);
    }
  }

  /// The one kernel that needs `tensor`, if that could compute it instead.
  Tensor *soleReaderOf(const Tensor &tensor) const {
    if (readers[tensor.id].size() != 1 || tensor.escapes || !isPlain(tensor))
      return nullptr;
    Tensor &reader = graph[readers[tensor.id][0]];
    return isPlain(reader) &&
                   tensor.anchor->getBlock() == reader.anchor->getBlock()
               ? &reader
               : nullptr;
  }

private:
  bool isPlain(const Tensor &tensor) const {
    return tensor.role == Role::Stored && !graph.joints.contains(tensor.id) &&
           !tensor.value->contains(Op::Check);
  }

  TensorGraph &graph;
  std::vector<SmallVector<TensorId, 2>> readers;
};

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_READERS_H
