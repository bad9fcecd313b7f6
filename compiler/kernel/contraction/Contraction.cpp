#include "compiler/kernel/contraction/Contraction.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

namespace kiln {
namespace {

/// Fewer columns than this fill no vector, and fewer rows do not repay packing
/// at run time.
constexpr double kMinExtent = 4;

bool isSumOfProducts(Expr loop) {
  return loop.is(Op::Reduce) && combinerOf(loop) == Op::Add &&
         termOf(loop).is(Op::Mul) && loop->type != Scalar::I1;
}

Contraction classify(Expr reduction, Expr right, ArrayRef<Expr> vars) {
  Expr term = termOf(reduction);
  Contraction result{reduction, term[term[0] == right], right};
  result.depth = Exprs(reduction->loopVars());
  for (Expr var : vars)
    (!right.uses(var)        ? result.rows
     : result.left.uses(var) ? result.batch
                             : result.columns)
        .push_back(var);
  Exprs &columns = result.columns;
  auto isShorter = [](Expr a, Expr b) {
    return estimateTrips(a) < estimateTrips(b);
  };
  if (!columns.empty() && estimateTrips(columns.back()) < 2 * kMinExtent) {
    auto *longest = llvm::max_element(columns, isShorter);
    std::rotate(longest, longest + 1, columns.end());
  }
  return result;
}

} // namespace

Expr weightsOf(Expr reduction, ConstantTable &constants) {
  if (!isSumOfProducts(reduction))
    return {};
  Expr term = termOf(reduction);
  bool isFirst = constants.isConstant(term[0]);
  return isFirst == constants.isConstant(term[1]) ? Expr() : term[!isFirst];
}

std::optional<Contraction> matchContraction(Expr value, ArrayRef<Expr> vars,
                                            ConstantTable &constants) {
  SmallVector<Expr> loops = collect(value, Op::Reduce);
  if (loops.size() != 1 || value->contains(Op::Fold) ||
      !isSumOfProducts(loops[0]))
    return std::nullopt;
  auto hasColumns = [](const Contraction &c) {
    return !c.columns.empty() && estimateTrips(c.columns.back()) >= kMinExtent;
  };
  if (Expr weights = weightsOf(loops[0], constants))
    if (Contraction c = classify(loops[0], weights, vars); hasColumns(c))
      return c;

  // Otherwise vectors run the way that the result lies.
  std::optional<Contraction> best;
  auto position = [&](const Contraction &c) {
    return llvm::find(vars, c.columns.back());
  };
  for (Expr right : termOf(loops[0])->args) {
    Contraction c = classify(loops[0], right, vars);
    Exprs shared(llvm::make_filter_range(
        c.rows, [&](Expr var) { return c.left.uses(var); }));
    if (hasColumns(c) && estimateTrips(shared) >= kMinExtent &&
        (!best || position(c) > position(*best)))
      best = c;
  }
  return best;
}

} // namespace kiln
