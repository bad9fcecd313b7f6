#include "compiler/fold/Blocking.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

#include <cmath>

namespace kiln::fold {
namespace {

/// A block's values should stay near the first-level cache, yet be many enough
/// to pay for each step's call.
constexpr int64_t kValuesPerBlock = 1 << 15;
constexpr int64_t kSmallestBlock = 128, kLargestBlock = 4096;

/// Roughly how far most steps of `var` move `index`, which uses it.
double usualStride(Expr index, Expr var, unsigned depth = 0) {
  if (index.is(Op::Var) || depth > 4)
    return 1;
  double least = INFINITY;
  for (auto [i, operand] : llvm::enumerate(index->operands()))
    if (operand.uses(var))
      least = std::min(
          least,
          usualStride(operand, var, depth + 1) *
              (index.is(Op::Sum) ? std::abs(double(index->numbers[i])) : 1));
  return least;
}

double strideIn(Expr index, Expr var) {
  return index && index.uses(var) ? usualStride(index, var) : 0;
}

/// The index of the load that reads the most elements. Null without loads.
Expr largestInput(ArrayRef<Expr> nodes) {
  Expr largest;
  for (Expr node : nodes)
    if (node.is(Op::Load)) {
      Expr index = indicesOf(node)[0];
      auto size = [](Expr e) {
        Exprs vars(e->freeVars);
        llvm::erase_if(vars, [](Expr var) { return var->args.empty(); });
        return estimateTrips(vars);
      };
      if (!largest || size(index) > size(largest))
        largest = index;
    }
  return largest;
}

int64_t blockSize(ArrayRef<Axis> axes) {
  int64_t size = 1;
  for (const Axis &axis : axes)
    size *= axis.tile;
  return size;
}

/// Doubles the first tile in `order` that is not whole, if the block spans
/// fewer than `goal` points up to there. Tiles are thus powers of two, which
/// lets divisions by a panel's width cancel.
void grow(ArrayRef<Axis *> order, int64_t goal, ArrayRef<Axis> axes,
          int64_t limit) {
  int64_t run = 1;
  for (Axis *axis : order) {
    run *= axis->tile;
    if (axis->tile == axis->extent)
      continue;
    int64_t tile = std::min(2 * axis->tile, axis->extent);
    if (run < goal && blockSize(axes) / axis->tile * tile <= limit)
      axis->tile = tile;
    return;
  }
}

} // namespace

SmallVector<Axis> chooseBlocks(const Formula &formula) {
  SmallVector<Expr> nodes = postOrder(formula.value);
  Expr input = largestInput(nodes);
  SmallVector<Axis> axes;
  for (Expr var : formula.vars)
    axes.push_back({var, extentOf(var)->value, 1,
                    strideIn(formula.address, var), strideIn(input, var)});
  llvm::sort(axes, [](const Axis &a, const Axis &b) {
    return std::pair(a.writeStride, a.var->id) >
           std::pair(b.writeStride, b.var->id);
  });

  // Along an axis that repeats the input, a loop can reuse what a block read.
  SmallVector<Axis *> all, writes, reads;
  for (Axis &axis : llvm::reverse(axes)) {
    all.push_back(&axis);
    if (axis.readStride > 0 || axis.writeStride < 16)
      writes.push_back(&axis);
    if (axis.readStride > 0)
      reads.push_back(&axis);
  }
  llvm::sort(reads, [](const Axis *a, const Axis *b) {
    return std::pair(a->readStride, b) < std::pair(b->readStride, a);
  });

  int64_t values = llvm::count_if(nodes, [](Expr node) {
    return !node->operands().empty() && !node.is(Op::Sum);
  });
  int64_t limit = std::clamp<int64_t>(kValuesPerBlock / (values + 1),
                                      kSmallestBlock, kLargestBlock);
  for (int64_t goal = 2; goal <= 4 * limit; goal += goal / 2) {
    grow(writes, goal, axes, limit);
    grow(reads, goal, axes, limit);
  }
  for (int64_t size = 0; size < blockSize(axes);) {
    size = blockSize(axes);
    if (size < limit / 8)
      grow(all, limit, axes, limit);
  }
  return axes;
}

} // namespace kiln::fold
