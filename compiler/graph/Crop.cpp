#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Steps.h"

namespace kiln {
namespace {

/// An odd size costs more than a smaller saving gains.
constexpr double kMaxKept = 0.875;

using Ranges = SmallVector<Range, 4>;

/// Returns the new first index of each dimension.
SmallVector<int64_t, 4> shrink(Tensor &tensor, const Ranges &needed) {
  SmallVector<int64_t, 4> offsets(needed.size());
  for (auto [var, range, offset] : llvm::zip(tensor.vars, needed, offsets)) {
    std::optional<int64_t> extent = constantOf(extentOf(var));
    if (!extent)
      continue;
    int64_t low = std::clamp<int64_t>(range.low, 0, *extent - 1);
    int64_t count = std::clamp<int64_t>(range.high, low, *extent - 1) - low + 1;
    if (count > kMaxKept * *extent)
      continue;
    Expr narrow = var.pool().var(count);
    tensor.value = substitute(
        tensor.value, var, count == 1 ? var.pool().index(low) : narrow + low);
    var = narrow;
    offset = low;
  }
  return offsets;
}

} // namespace

void crop(TensorGraph &graph) {
  llvm::DenseMap<TensorId, Ranges> needed;
  llvm::DenseMap<TensorId, SmallVector<int64_t, 4>> offsets;
  for (TensorId id : llvm::reverse(graph.order)) {
    Tensor &tensor = graph[id];
    if (tensor.role == Role::Stored && !tensor.escapes && !needed.contains(id))
      tensor.role = Role::Inlined;
    if (tensor.role != Role::Stored)
      continue;
    // A check holds for every element, read or not.
    if (!tensor.escapes && !tensor.layout.border &&
        !tensor.value->contains(Op::Check))
      if (auto moved = shrink(tensor, needed[id]);
          llvm::any_of(moved, [](int64_t offset) { return offset > 0; }))
        offsets[id] = moved;
    for (Expr load : collect(tensor.value, Op::Load)) {
      Ranges &ranges = needed[load->value];
      ranges.resize(indicesOf(load).size(), {Range().high, Range().low});
      for (auto [range, index] : llvm::zip(ranges, indicesOf(load)))
        range = {std::min(range.low, index->range.low),
                 std::max(range.high, index->range.high)};
    }
  }
  if (offsets.empty())
    return;
  for (TensorId id : graph.order)
    if (graph[id].role == Role::Stored)
      graph[id].value = rewrite(graph[id].value, Op::Load, [&](Expr read) {
        Exprs indices(indicesOf(read));
        for (auto [index, offset] :
             llvm::zip(indices, offsets.lookup(read->value)))
          index = index - offset;
        return load(graph.pool, read->type, read->value, indices,
                    guardOf(read));
      });
}

} // namespace kiln
