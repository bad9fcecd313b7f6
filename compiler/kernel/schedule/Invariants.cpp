#include "compiler/kernel/schedule/Invariants.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Math.h"
#include "compiler/expr/Rewrite.h"

#include <cmath>

namespace kiln {
namespace {

/// A table may always have this many elements, however few it is made from.
constexpr double kSmallTable = 4096;

/// `x / divisor`. A divisor near either end of the range is first scaled, so
/// that its reciprocal neither overflows nor loses bits.
Expr divideByReciprocal(Expr x, Expr divisor) {
  Expr size = apply(Op::Abs, divisor);
  Expr scale =
      select(less(size, literal(size, 0x1p-100)), literal(size, 0x1p64),
             select(less(literal(size, 0x1p100), size), literal(size, 0x1p-64),
                    literal(size, 1)));
  return x * (1 / (divisor * scale)) * scale;
}

/// Null unless `e` divides by a constant that is neither tiny nor huge.
Expr timesReciprocal(Expr e, bool onlyExact) {
  if (!e.is(Op::Div) || !e[1].is(Op::Const))
    return {};
  int exponent = 0;
  double fraction = std::frexp(toDouble(e->type, e[1]->value), &exponent);
  bool isTame = std::isnormal(fraction) && std::abs(exponent) < 64;
  return isTame && (!onlyExact || std::abs(fraction) == 0.5) ? e[0] * (1 / e[1])
                                                             : Expr();
}

bool isCostly(Expr e) { return e->contains(Op::Div) || e->contains(Op::Math); }

/// For what loads nothing, such as the positions at which an image is
/// resampled.
bool isWorthATable(Expr e, const Stage &stage, Expr vector) {
  constexpr double kMinUses = 8;
  return vector && e->freeVars == ArrayRef(vector) && isCostly(e) &&
         kMinUses * estimateTrips(vector) <= estimateTrips(stage.vars);
}

} // namespace

Stage hoistConstants(KernelBuilder &builder, Stage stage, Expr vector) {
  ConstantTable &constants = builder.constants;
  // Tables follow the loops: the stage's, then the reductions', then the lanes.
  auto rank = [&](Expr var) {
    return std::tuple(var == vector, llvm::find(stage.vars, var), var->id);
  };
  stage.store.value = Rewriter([&](Expr e) -> Expr {
    if (!e->contains(Op::Load) && !isWorthATable(e, stage, vector))
      return isCostly(e) ? Expr() : e;
    bool isCarried =
        llvm::any_of(e->freeVars, [](Expr var) { return var->args.empty(); });
    if (isCarried || e->contains(Op::Check) || !constants.isConstant(e) ||
        isWidening(e))
      return {};
    if (e.is(Op::Load)) {
      Expr stride = vector ? strideOf(e[1], vector) : builder.pool.index(0);
      if (!builder.options.dataTiling || (stride && stride->range.within(0, 1)))
        return e;
    }
    if (estimateTrips(e->freeVars) >
        std::max<double>(kSmallTable, constants.elementsReadBy(e)))
      return {};
    Exprs vars(e->freeVars);
    llvm::sort(vars, [&](Expr a, Expr b) { return rank(a) < rank(b); });
    return constants.tabulate(e, vars);
  })(stage.store.value);
  return stage;
}

Stage useReciprocals(const KernelBuilder &builder, Stage stage, Expr vector) {
  bool isStrict = builder.options.strictFp;
  stage.store.value = Rewriter(nullptr, [&](Expr e) -> Expr {
    if (Expr exact = timesReciprocal(e, /*onlyExact=*/true); exact || isStrict)
      return exact;
    if (isMath(e, MathFunction::Erf) || isMath(e, MathFunction::Tanh))
      if (Expr argument = timesReciprocal(e[0], /*onlyExact=*/false))
        return rebuild(e, argument);
    bool isShared = vector && e.is(Op::Div) && e[0].uses(vector) &&
                    !e[1].uses(vector) && e[1]->contains(Op::Reduce);
    return isShared && e->type == Scalar::F32 ? divideByReciprocal(e[0], e[1])
                                              : Expr();
  })(stage.store.value);
  return stage;
}

Stage cacheRows(KernelBuilder &builder, Stage stage, Expr vector) {
  if (!vector || vector != stage.vars.back())
    return stage;
  Expr &value = stage.store.value;
  llvm::SmallDenseSet<Expr> needed;
  walk(value, [&](Expr e) {
    return e.uses(vector) && !e->isLoop() && needed.insert(e).second;
  });
  for (Expr loop : collect(value, Op::Reduce)) {
    Expr var = loop->loopVars().back();
    if (loop->loopVars().size() > 1 || loop.uses(vector) ||
        extentOf(var) != extentOf(vector))
      continue;
    Expr kept, again;
    Substitution inStore(var, vector);
    walk(termOf(loop), [&](Expr e) {
      if (kept || !e.uses(var) || !e->contains(Op::Math) || e->isLoop())
        return false;
      if (!needed.contains(inStore(e)))
        return true;
      kept = e;
      again = inStore(e);
      return false;
    });
    if (!kept)
      continue;
    Expr most = extentOf(var);
    BufferId row = builder.scratch(
        kept->type,
        most->freeVars.empty() ? most : builder.pool.index(most->range.high));
    Expr keeping =
        replace(loop, kept, build(Op::Keep, kept->type, {kept, var}, row));
    Expr recall = build(Op::Recall, kept->type, {vector, loop}, row);
    value = replace(replace(value, again, recall), loop, keeping);
    break;
  }
  return stage;
}

Stage prefetchRows(const KernelBuilder &builder, Stage stage, Expr vector) {
  auto &[buffer, address, value] = stage.store;
  SmallVector<Expr> loops = collect(value, Op::Reduce);
  if (loops.empty() || stage.vars.size() < 2 || vector != stage.vars.back() ||
      builder.leanness > 0 ||
      estimateTrips(stage.vars) * bytesOf(value->type) <=
          builder.target.l2Bytes / 2.0)
    return stage;
  Expr last = *llvm::max_element(
      loops, [](Expr a, Expr b) { return a->depth < b->depth; });
  Expr row = stage.vars.end()[-2], var = last->loopVars()[0],
       term = termOf(last);
  if (last.uses(vector) || extentsOf(last->loopVars()) != extentsOf(vector))
    return stage;
  auto prefetch = [&](BufferId id, Scalar type, Expr position) {
    if (position.uses(row) && !position->contains(Op::Load) &&
        constantOf(strideOf(position, var)) == 1)
      term =
          build(Op::Prefetch, term->type, {term, position * bytesOf(type)}, id);
  };
  for (Expr read : collect(termOf(last), Op::Load))
    prefetch(read->value, read->type, substitute(read[1], row, row + 1));
  prefetch(buffer, value->type, substitute(address, vector, var));
  value =
      replace(value, last, reduce(combinerOf(last), initOf(last), term, var));
  return stage;
}

} // namespace kiln
