#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Steps.h"

namespace kiln {
namespace {

/// Fewer results than this, of more terms than that, leave threads idle.
constexpr double kFewResults = 4, kManyTerms = 1 << 16;

/// The parts are equal, so that they fuse as one. An outer variable that is
/// short may have a part for each value.
int64_t partsOf(Expr sum) {
  constexpr int64_t kMinParts = 8, kMaxParts = 128;
  int64_t extent = constantOf(extentOf(sum->loopVars()[0])).value_or(1);
  for (int64_t count = kMaxParts; count >= kMinParts; --count)
    if (extent % count == 0)
      return count;
  return estimateTrips(sum->loopVars().drop_front()) >= kMaxParts ? extent : 1;
}

/// Returns the tensor of the parts, and has `tensor` combine them.
Tensor &split(TensorGraph &graph, Tensor &tensor, int64_t count) {
  ExprPool &pool = graph.pool;
  Expr sum = tensor.value, first = sum->loopVars()[0];
  Exprs shape = tensor.shape(), indices = tensor.indices();
  shape.push_back(pool.index(count));
  Tensor &parts = graph.addFor(tensor, tensor.type, shape);

  Exprs own = parts.indices(), vars(sum->loopVars().drop_front());
  int64_t length = extentOf(first)->value / count;
  Expr position = own.pop_back_val() * length;
  if (length > 1)
    position = position + *vars.insert(vars.begin(), pool.var(length));
  Expr term =
      substitute(substitute(termOf(sum), first, position), tensor.vars, own);
  parts.value =
      reduce(combinerOf(sum), identityOf(pool, combinerOf(sum), sum->type),
             term, vars);

  Expr part = indices.emplace_back(pool.var(count));
  tensor.value = reduce(combinerOf(sum), initOf(sum),
                        load(pool, sum->type, parts.id, indices), part);
  return parts;
}

} // namespace

void splitLongSums(TensorGraph &graph) {
  std::vector<TensorId> order;
  for (TensorId id : graph.order) {
    Tensor &tensor = graph[id];
    if (tensor.role == Role::Stored && tensor.value.is(Op::Reduce) &&
        tensor.elements() < kFewResults &&
        estimateTrips(tensor.value->loopVars()) > kManyTerms)
      if (int64_t count = partsOf(tensor.value); count > 1)
        order.push_back(split(graph, tensor, count).id);
    order.push_back(id);
  }
  graph.order = std::move(order);
}

} // namespace kiln
