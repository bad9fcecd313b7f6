#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Steps.h"

namespace kiln {
namespace {

/// An odd size costs more than a smaller saving gains.
constexpr double kMaxKept = 0.875;

/// The indices at which one dimension is read.
struct Need {
  Range range{Range().high, Range().low};
  /// Null unless all are the same.
  Expr index;

  void add(Expr other) {
    index = range.low > range.high || index == other ? other : Expr();
    range = {std::min(range.low, other->range.low),
             std::max(range.high, other->range.high)};
  }
};

/// The indices of a dimension that are kept.
struct Part {
  Expr first, count;
};

Part partOf(ExprPool &pool, int64_t extent, Range range) {
  int64_t low = std::clamp<int64_t>(range.low, 0, extent - 1);
  int64_t count = std::clamp<int64_t>(range.high, low, extent - 1) - low + 1;
  return count > kMaxKept * extent ? Part()
                                   : Part{pool.index(low), pool.index(count)};
}

class Cropper {
public:
  explicit Cropper(TensorGraph &graph) : graph(graph) {}

  void run();

private:
  Part partOfDynamic(Expr extent, Expr index);
  void shrink(Tensor &tensor);
  Expr moved(Expr read);

  TensorGraph &graph;
  llvm::DenseMap<TensorId, SmallVector<Need, 4>> needs;
  /// Of each tensor that shrank: for each dimension, its new first index or
  /// null.
  llvm::DenseMap<TensorId, Exprs> firsts;
  /// Extents, each with an index that lies within it unless it is empty.
  llvm::DenseSet<std::pair<Expr, Expr>> clamped;
};

/// One index that follows from the extent alone, such as the last. The program
/// may test it only later, so it is clamped.
Part Cropper::partOfDynamic(Expr extent, Expr index) {
  SmallVector<Expr> known = collect(extent, Op::Symbol);
  if (!index || !index->freeVars.empty() || index->contains(Op::Load) ||
      index->contains(Op::Check) ||
      !llvm::all_of(collect(index, Op::Symbol),
                    [&](Expr e) { return is_contained(known, e); }))
    return {};
  if (!clamped.contains({extent, index}))
    index = maxOf(minOf(index, extent - 1), graph.pool.index(0));
  clamped.insert({extent, index});
  return {index, minOf(extent, graph.pool.index(1))};
}

void Cropper::shrink(Tensor &tensor) {
  Exprs own;
  for (auto [var, need] : llvm::zip(tensor.vars, needs[tensor.id])) {
    Expr extent = extentOf(var);
    auto [first, count] = extent.is(Op::Const)
                              ? partOf(graph.pool, extent->value, need.range)
                              : partOfDynamic(extent, need.index);
    own.push_back(first);
    if (!first)
      continue;
    Expr narrow = graph.pool.var(count);
    tensor.value = substitute(tensor.value, var,
                              count->range.high == 1 ? first : narrow + first);
    var = narrow;
  }
  if (llvm::any_of(own, [](Expr first) { return bool(first); }))
    firsts[tensor.id] = own;
}

Expr Cropper::moved(Expr read) {
  if (!firsts.contains(read->value))
    return read;
  Exprs indices(indicesOf(read));
  for (auto [index, first, extent] : llvm::zip(
           indices, firsts.lookup(read->value), graph.sourceOf(read).shape()))
    if (first)
      index = extent.is(Op::Const) ? index - first : graph.pool.index(0);
  return load(graph.pool, read->type, read->value, indices, guardOf(read));
}

void Cropper::run() {
  for (TensorId id : llvm::reverse(graph.order)) {
    Tensor &tensor = graph[id];
    if (tensor.role == Role::Stored && !tensor.escapes && !needs.contains(id))
      tensor.role = Role::Inlined;
    if (tensor.role != Role::Stored)
      continue;
    // A check holds for every element, read or not.
    if (!tensor.escapes && !tensor.layout.border &&
        !tensor.value->contains(Op::Check))
      shrink(tensor);
    for (Expr load : collect(tensor.value, Op::Load)) {
      SmallVector<Need, 4> &dims = needs[load->value];
      dims.resize(indicesOf(load).size());
      for (auto [need, index] : llvm::zip(dims, indicesOf(load)))
        need.add(index);
    }
  }
  if (firsts.empty())
    return;
  for (TensorId id : graph.order)
    if (graph[id].role == Role::Stored)
      graph[id].value = rewrite(graph[id].value, Op::Load,
                                [&](Expr read) { return moved(read); });
}

} // namespace

void crop(TensorGraph &graph) { Cropper(graph).run(); }

} // namespace kiln
