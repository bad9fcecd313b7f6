#include "compiler/kernel/schedule/Direction.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

#include <cmath>

namespace kiln {
namespace {

/// Cycles to total the lanes of a reduction.
constexpr double kHorizontalCycles = 12;

bool mayReorder(const KernelBuilder &builder, Expr loop) {
  return loop.is(Op::Reduce) &&
         !(builder.options.strictFp && dependsOnOrder(loop));
}

/// As many lanes as the widest element in memory leaves room for, positions
/// aside. Arithmetic mostly takes 32 bits, however narrow the elements are.
unsigned lanesFor(const Target &target, const Stage &stage) {
  unsigned widest = bytesOf(stage.store.value->type);
  bool widens = false;
  llvm::SmallDenseSet<Expr> positions;
  for (Expr read : collect(stage.store.value, Op::Load))
    positions.insert_range(collect(read[1], Op::Load));
  for (Expr e : postOrder(stage.store.value)) {
    bool isRowData = !stage.vars.empty() && !e.uses(stage.vars.back()) &&
                     llvm::all_of(e->freeVars, [&](Expr var) {
                       return is_contained(stage.vars, var);
                     });
    if (e.is(Op::Load) && !isRowData && !positions.contains(e))
      widest = std::max(widest, bytesOf(e->type));
    widens |= !e->args.empty() && !e.is(Op::Load) && !e.is(Op::Var) &&
              !e.is(Op::Sum) && bytesOf(e->type) >= 4;
  }
  return target.vectorBytes / std::max(widest, widens ? 4U : 1U);
}

/// Estimates the cycles of a stage, for one direction.
class Estimator {
public:
  Estimator(KernelBuilder &builder, const Stage &stage, Expr var,
            unsigned lanes)
      : builder(builder), stage(stage), direction{var, lanes} {}

  Direction run();

private:
  /// The variable along which `e` is a vector, or null.
  Expr vectorVarOf(Expr e) const;
  /// How many times `e` is evaluated, if all that can be is hoisted.
  double evaluations(Expr e) const;
  double accessCycles(Expr position, Expr var, bool isLoad);
  double usableLanes(Expr var) const;

  KernelBuilder &builder;
  const Stage &stage;
  Direction direction;
  llvm::SmallDenseSet<Expr> boundVars;
  Exprs reductionVars;
};

Expr Estimator::vectorVarOf(Expr e) const {
  if (direction.var && e.uses(direction.var))
    return direction.var;
  const auto *used =
      llvm::find_if(reductionVars, [&](Expr var) { return e.uses(var); });
  return used == reductionVars.end() ? Expr() : *used;
}

double Estimator::usableLanes(Expr var) const {
  double extent = std::max(estimate(extentOf(var)), 1.0);
  double lanes =
      std::min<uint64_t>(direction.lanes, llvm::bit_floor(uint64_t(extent)));
  return extent / std::ceil(extent / lanes);
}

double Estimator::evaluations(Expr e) const {
  ArrayRef<Expr> outer = stage.vars;
  while (!outer.empty() && !e.uses(outer.back()))
    outer = outer.drop_back();
  double count = estimateTrips(outer);
  for (Expr var : e->freeVars)
    if (boundVars.contains(var))
      count *= estimate(extentOf(var));
  Expr var = vectorVarOf(e);
  return var ? count / usableLanes(var) : count;
}

double Estimator::accessCycles(Expr position, Expr var, bool isLoad) {
  Expr stride = var ? strideOf(position, var) : position.pool().index(0);
  if (!stride)
    return 2 * usableLanes(var);
  if (stride->range.within(0, 1))
    return 1;
  if (isLoad && stride->range.within(-1, 2))
    return 2;
  bool isInLoop = llvm::any_of(position->freeVars,
                               [&](Expr v) { return boundVars.contains(v); });
  if (!isInLoop && var == direction.var && usableLanes(var) >= 4)
    for (Expr other : stage.vars)
      if (Expr step = strideOf(position, other);
          step && step.isConst(1) &&
          (estimate(extentOf(other)) >= 4 || extentOf(other) == stride)) {
        direction.across = other;
        return isLoad ? 3 : 4;
      }
  return (isLoad ? 1 : 1.5) * usableLanes(var);
}

Direction Estimator::run() {
  SmallVector<Expr> nodes = postOrder(stage.store.value);
  for (Expr e : nodes) {
    if (!e->isLoop())
      continue;
    boundVars.insert_range(e->loopVars());
    if (mayReorder(builder, e) && !(direction.var && e.uses(direction.var))) {
      reductionVars.push_back(e->loopVars().back());
      direction.cycles += kHorizontalCycles * evaluations(e);
    }
  }
  // Two operations issue in a cycle.
  for (Expr e : nodes) {
    double cycles = costOf(e->op);
    if (e.is(Op::Reduce))
      cycles *= evaluations(termOf(e)) / evaluations(e);
    // A constant can be laid out to suit.
    if (e.is(Op::Load) &&
        !(builder.options.dataTiling && builder.constants.isConstant(e)))
      cycles = accessCycles(e[1], vectorVarOf(e), true);
    if (cycles > 0)
      direction.cycles += cycles * evaluations(e) / 2;
  }
  double stores = estimateTrips(stage.vars) /
                  (direction.var ? usableLanes(direction.var) : 1);
  direction.cycles +=
      stores * accessCycles(stage.store.address, direction.var, false);
  return direction;
}

} // namespace

Direction chooseDirection(KernelBuilder &builder, const Stage &stage) {
  unsigned lanes = lanesFor(builder.target, stage);
  Direction best = Estimator(builder, stage, {}, lanes).run();
  double bar = best.cycles;
  for (Expr var : llvm::reverse(stage.vars)) {
    Direction other = Estimator(builder, stage, var, lanes).run();
    if (other.cycles < bar) {
      best = other;
      // The estimate does not see that an outer direction wastes cache lines.
      bar = other.cycles * 0.8;
    }
  }
  return best;
}

Stage orderReductions(const KernelBuilder &builder, Stage stage) {
  stage.store.value = rewrite(stage.store.value, Op::Reduce, [&](Expr loop) {
    Exprs vars(loop->loopVars());
    if (vars.size() < 2 || !mayReorder(builder, loop))
      return loop;
    SmallVector<Expr> loads = collect(termOf(loop), Op::Load);
    llvm::erase_if(loads, [&](Expr e) {
      return builder.constants.find(e->value) != nullptr;
    });
    auto reach = [&](Expr var) {
      double sum = 0;
      for (Expr load : loads)
        if (Expr stride = strideOf(load[1], var))
          sum += std::abs(estimate(stride));
        else
          sum = INFINITY;
      return std::pair(-sum, llvm::find(loop->loopVars(), var));
    };
    llvm::sort(vars, [&](Expr a, Expr b) { return reach(a) < reach(b); });
    return reduce(combinerOf(loop), initOf(loop), termOf(loop), vars);
  });
  return stage;
}

SmallVector<Expr> outermostLoops(Expr value) {
  SmallVector<Expr> loops;
  walk(value, [&](Expr e) {
    if (e->isLoop())
      loops.push_back(e);
    return e->containsLoop() && !e->isLoop();
  });
  return loops;
}

} // namespace kiln
