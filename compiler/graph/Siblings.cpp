#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Steps.h"
#include "compiler/kernel/contraction/Contraction.h"

namespace kiln {
namespace {

/// A contraction with this many vectors of columns already runs at the peak,
/// and would only lose its epilogue.
constexpr int64_t kFullVectors = 2;

/// A shorter sum does not repay the pass that then takes the result apart.
constexpr double kMinDepth = 32;

/// Each weight tests every part as it is packed.
constexpr size_t kMaxSiblings = 8;

/// A tensor that is just a narrow contraction with constant weights.
struct Sibling {
  Tensor *tensor;
  Expr left, weights;
  Exprs depth;
  /// Which of its dimensions the columns are.
  size_t dim;

  /// Its variables and then its depth's, less the column.
  Exprs sharedVars() const {
    Exprs vars = tensor->vars;
    vars.erase(vars.begin() + dim);
    vars.append(depth);
    return vars;
  }
};

using Family = SmallVector<Sibling, 4>;

std::optional<Sibling> matchSibling(TensorGraph &graph, const Target &target,
                                    Tensor &tensor) {
  if (tensor.role != Role::Stored || !isPlainSum(tensor.value) ||
      !isFloat(tensor.type) || tensor.value->contains(Op::Check))
    return std::nullopt;
  Expr weights = weightsOf(tensor.value, graph.constants);
  if (!weights)
    return std::nullopt;
  Expr term = termOf(tensor.value), left = term[term[0] == weights];
  Exprs columns(llvm::make_filter_range(
      tensor.vars, [&](Expr var) { return weights.uses(var); }));
  if (columns.empty() && !tensor.vars.empty() &&
      tensor.shape().back().isConst(1))
    columns.push_back(tensor.vars.back());
  Exprs depth(tensor.value->loopVars());
  if (columns.size() != 1 || !left.is(Op::Load) || left.uses(columns[0]) ||
      estimateTrips(depth) < kMinDepth ||
      estimateTrips(columns) * bytesOf(tensor.type) >=
          kFullVectors * target.vectorBytes)
    return std::nullopt;
  return Sibling{
      &tensor, left, weights, depth,
      size_t(llvm::find(tensor.vars, columns[0]) - tensor.vars.begin())};
}

bool belongsTo(const Sibling &sibling, const Family &family) {
  const Sibling &first = family[0];
  Exprs own = sibling.sharedVars(), theirs = first.sharedVars();
  return family.size() < kMaxSiblings && sibling.dim == first.dim &&
         sibling.tensor->vars.size() == first.tensor->vars.size() &&
         sibling.tensor->anchor->getBlock() ==
             first.tensor->anchor->getBlock() &&
         extentsOf(own) == extentsOf(theirs) &&
         substitute(sibling.left, own, theirs) == first.left;
}

/// Returns the tensor of all their columns, of which each is then a slice.
Tensor &merge(TensorGraph &graph, const Family &family) {
  const Sibling &first = family[0];
  Exprs shape = first.tensor->shape();
  for (const Sibling &other : ArrayRef(family).drop_front())
    shape[first.dim] = shape[first.dim] + other.tensor->shape()[first.dim];
  Sibling whole = first;
  whole.tensor = &graph.addFor(*first.tensor, first.tensor->type, shape);

  Expr end = shape[first.dim], weights;
  for (const Sibling &part : llvm::reverse(family)) {
    Expr column = part.tensor->vars[part.dim], width = extentOf(column);
    end = end - width;
    Expr index = whole.tensor->vars[first.dim] - end;
    Expr own = substitute(part.weights, part.sharedVars(), whole.sharedVars());
    own = addGuard(substitute(own, column, index), isWithin(index, width));
    weights = weights ? select(less(index, width), own, weights) : own;

    Exprs indices = part.tensor->indices();
    indices[first.dim] = indices[first.dim] + end;
    part.tensor->value = load(graph.pool, own->type, whole.tensor->id, indices);
  }
  Expr left = substitute(first.left, first.sharedVars(), whole.sharedVars());
  whole.tensor->value =
      reduce(Op::Add, literal(left, 0), left * weights, first.depth);
  graph.remarks.push_back(
      {"fused", first.tensor->lines[0],
       "narrow contractions of one input are computed as one"});
  return *whole.tensor;
}

} // namespace

void mergeSiblings(TensorGraph &graph, const Target &target) {
  llvm::MapVector<TensorId, SmallVector<Family, 1>> byInput;
  for (TensorId id : graph.order)
    if (std::optional<Sibling> sibling =
            matchSibling(graph, target, graph[id])) {
      auto &families = byInput[sibling->left->value];
      if (families.empty() || !belongsTo(*sibling, families.back()))
        families.emplace_back();
      families.back().push_back(*sibling);
    }
  llvm::DenseMap<TensorId, TensorId> wholes;
  for (const auto &families : llvm::make_second_range(byInput))
    for (const Family &family : families)
      if (family.size() > 1)
        wholes[family[0].tensor->id] = merge(graph, family).id;
  for (TensorId id : std::exchange(graph.order, {})) {
    if (wholes.contains(id))
      graph.order.push_back(wholes[id]);
    graph.order.push_back(id);
  }
}

} // namespace kiln
