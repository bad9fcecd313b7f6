#include "compiler/kernel/schedule/Stage.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

namespace kiln {
namespace {

SmallVector<Expr> divisionsIn(const Stage &stage) {
  SmallVector<Expr> divisions = collect(stage.roots(), Op::FloorDiv);
  divisions.append(collect(stage.roots(), Op::FloorMod));
  return divisions;
}

/// The stage's own variables, and then those of each loop in its value.
SmallVector<Exprs> loopsOf(const Stage &stage) {
  SmallVector<Exprs> loops{stage.vars};
  for (Op op : {Op::Reduce, Op::Fold})
    for (Expr loop : collect(stage.store.value, op))
      loops.emplace_back(loop->loopVars());
  return loops;
}

std::optional<Stage> splitOnce(const Stage &stage) {
  SmallVector<Exprs> loops = loopsOf(stage);
  for (Expr division : divisionsIn(stage)) {
    Expr var = division[0], divisor = division[1];
    auto holdsVar = [&](const Exprs &vars) { return is_contained(vars, var); };
    if (!llvm::any_of(loops, holdsVar) || !divisor->freeVars.empty() ||
        divisor->contains(Op::Load) ||
        !floorMod(extentOf(var), divisor).isConst(0))
      continue;
    Expr high = var.pool().var(floorDiv(extentOf(var), divisor));
    Expr low = var.pool().var(divisor);
    if (auto split = changeVars(stage, var, high * divisor + low, {high, low}))
      return split;
  }
  return std::nullopt;
}

std::optional<Stage> mergeOnce(const Stage &stage) {
  size_t divisions = divisionsIn(stage).size();
  for (const Exprs &vars : loopsOf(stage))
    for (size_t i = vars.size(); i-- > 1;) {
      ArrayRef<Expr> pair = ArrayRef(vars).slice(i - 1, 2);
      Exprs extents = extentsOf(pair);
      // An extent that is 0 or 1 would only make the other one dynamic.
      if (llvm::any_of(extents, [](Expr e) {
            return !e.is(Op::Const) && e->range.high <= 1;
          }))
        continue;
      Expr whole = vars[0].pool().var(extents[0] * extents[1]);
      auto merged = changeVars(stage, pair, delinearize(whole, extents), whole);
      if (merged && divisionsIn(*merged).size() <= divisions &&
          llvm::none_of(divisionsIn(*merged),
                        [&](Expr division) { return division.uses(whole); }))
        return merged;
    }
  return std::nullopt;
}

} // namespace

std::optional<Stage> changeVars(Stage stage, ArrayRef<Expr> from,
                                ArrayRef<Expr> values, ArrayRef<Expr> to) {
  for (Expr *e : {&stage.store.address, &stage.store.value})
    if (!(*e = changeVars(*e, from, values, to)))
      return std::nullopt;
  if (auto *first = llvm::find(stage.vars, from[0]); first != stage.vars.end())
    stage.vars.insert(stage.vars.erase(first, first + from.size()), to.begin(),
                      to.end());
  return stage;
}

Stage splitVars(Stage stage) {
  // Reshapes that do not nest could go on splitting each other's parts.
  constexpr int kMaxSplits = 16;
  for (int i = 0; i < kMaxSplits; ++i) {
    std::optional<Stage> split = splitOnce(stage);
    if (!split)
      break;
    stage = *split;
  }
  for (Expr var : Exprs(stage.vars))
    if (extentOf(var).isConst(1)) {
      stage.store =
          mapStores(stage.store, Substitution(var, var.pool().index(0)))[0];
      llvm::erase(stage.vars, var);
    }
  return stage;
}

Stage mergeVars(Stage stage) {
  while (std::optional<Stage> merged = mergeOnce(stage))
    stage = *merged;
  return stage;
}

} // namespace kiln
