#include "compiler/kernel/schedule/Loops.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/schedule/Invariants.h"
#include "compiler/kernel/schedule/Pieces.h"
#include "compiler/kernel/schedule/Shortcuts.h"

#include <cmath>

namespace kiln {
namespace {

/// A unit should be long beside the cost of starting it, and short enough that
/// threads end together.
constexpr double kUnitCycles = 2000;
constexpr double kEnoughUnits = 64;

/// A window this small is written out, so that neighbours share their loads.
constexpr int64_t kMaxWholeWindow = 9;
constexpr int64_t kMaxWindowRow = 7;

/// One maximum takes three loops.
constexpr size_t kMaxJammedLoops = 3;

/// Independent sums that keep the adders busy.
constexpr unsigned kChains = 4;

/// Costs of a loop's body. A large one has enough independent work by itself.
constexpr double kCheapBody = 12, kLargeBody = 64;

/// The reduction in which each lane has a sum of its own, or null.
Expr laneWiseLoopOf(Expr value, Expr vector) {
  for (Expr loop : outermostLoops(value))
    if (vector && loop.uses(vector))
      return loop;
  return {};
}

Loop &loopOver(Nest &nest, Expr var) {
  return *llvm::find_if(nest.loops,
                        [&](Loop &loop) { return loop.var == var; });
}

/// Runs several of `reduction` side by side.
void jam(Nest &nest, Expr reduction, Direction direction) {
  Expr vector = direction.var;
  unsigned sums = 2 * kChains;
  ArrayRef<Expr> vars = reduction->loopVars();
  Expr steps = tripsOf(vector.pool(), vars);
  Expr row = extentOf(vars.back());
  if (steps->range.within(1, kMaxWholeWindow))
    nest.reductionUnroll = steps->range.high;
  else if (row->range.within(1, kMaxWindowRow))
    nest.reductionUnroll = row->range.high;
  else
    nest.reductionUnroll = 1;

  // Neighbours along another variable share whatever does not depend on it.
  Loop &own = loopOver(nest, vector);
  SmallVector<Expr> loads = collect(reduction, Op::Load);
  Loop *neighbours = nullptr;
  for (Loop &loop : nest.loops)
    if (&loop != &own && reduction.uses(loop.var) &&
        extentOf(loop.var)->range.high >= kChains &&
        llvm::any_of(loads, [&](Expr load) {
          return load.usesAny(vars) && !load.uses(loop.var);
        }))
      neighbours = &loop;
  if (direction.across) {
    bool isAlone = outermostLoops(nest.stores[0].value).size() == 1;
    loopOver(nest, direction.across).unroll = isAlone ? sums : kChains;
  } else if (neighbours) {
    // The last group steps back, so the size that wastes least is best.
    double extent = estimate(extentOf(neighbours->var));
    neighbours->unroll = std::ceil(extent / std::ceil(extent / sums));
  } else {
    own.unroll = nest.reductionUnroll > 1 ? 2 : sums;
  }
}

/// Of one evaluation, less what is hoisted out of the vector loop.
double innerCostOf(Expr value, Expr vector) {
  double cost = 0;
  walk(value, [&](Expr e) {
    cost += e.uses(vector) ? costOf(e->op) : 0;
    return e.uses(vector);
  });
  return cost;
}

/// The last iteration steps back, so of the factors near `wanted` this wastes
/// least.
unsigned evenUnroll(const Loop &loop, unsigned wanted) {
  double count = std::ceil(double(extentOf(loop.var)->range.high) / loop.lanes);
  if (count > 4 * wanted)
    return wanted;
  if (count <= wanted + 1)
    return std::max(count, 1.0);
  return std::max(std::ceil(count / std::max(std::round(count / wanted), 1.0)),
                  1.0);
}

void unrollMap(Nest &nest, Direction direction, bool isLean) {
  Expr value = nest.stores[0].value;
  double cost = innerCostOf(value, direction.var);
  Loop &own = loopOver(nest, direction.var), &last = nest.loops.back();
  if (direction.across && !value->containsLoop()) {
    loopOver(nest, direction.across).unroll =
        cost <= kCheapBody && !isLean ? 8 : 4;
  } else if (isLean || cost > kLargeBody) {
    return;
  } else if (&last != &own) {
    // A short loop inside the vector one is better written out.
    if (!value->containsLoop() && extentOf(last.var)->range.within(2, 4))
      last.unroll = extentOf(last.var)->range.high;
  } else {
    // A math function is one long chain, so it takes several to fill the core.
    bool isChain = cost > kCheapBody && nest.interleaves;
    unsigned wanted = isChain && cost <= kLargeBody / 2 ? kChains : 2;
    own.unroll = evenUnroll(own, wanted);
    if (nest.loops.size() < 2 || value->containsLoop())
      return;
    // The next loop makes up for a short one.
    Loop &next = nest.loops.end()[-2];
    int64_t most = extentOf(own.var)->range.high;
    if (most <= own.lanes && isStatic(next.var))
      next.unroll = evenUnroll(next, cost <= kCheapBody ? kChains : wanted);
    else if (most <= 2 * own.lanes && wanted == kChains)
      next.unroll = 2;
  }
}

void unroll(const KernelBuilder &builder, Nest &nest, Direction direction) {
  Expr value = nest.stores[0].value;
  nest.reductionUnroll = builder.leanness == 0 ? kChains : 1;
  nest.interleaves = value->contains(Op::Math) && !direction.across;
  if (!direction.var || builder.leanness > 1)
    return;
  Expr reduction = laneWiseLoopOf(value, direction.var);
  if (!reduction)
    return unrollMap(nest, direction, builder.leanness > 0);
  double stepCost = costOf(reduction) / estimateTrips(reduction->loopVars());
  nest.reductionUnroll = 1;
  // Rows side by side would share one row cache.
  if (value->contains(Op::Keep) || stepCost > kCheapBody ||
      outermostLoops(value).size() > kMaxJammedLoops || builder.leanness > 0)
    return;
  jam(nest, reduction, direction);
}

/// Lanes go innermost, for whole cache lines, unless that would repeat a
/// reduction.
void sinkVector(Stage &stage, Expr vector) {
  auto *place = llvm::find(stage.vars, vector);
  SmallVector<Expr> loops = outermostLoops(stage.store.value);
  if (vector && !loops.empty() && llvm::all_of(loops, [&](Expr loop) {
        return loop.uses(stage.vars.back());
      }))
    std::rotate(place, place + 1, stage.vars.end());
}

const char *familyOf(const Nest &nest, Expr vector) {
  Expr value = nest.stores[0].value;
  if (!value->containsLoop())
    return "map";
  Expr reduction = laneWiseLoopOf(value, vector);
  bool isWindow = reduction && estimateTrips(reduction->loopVars()) <=
                                   kMaxWindowRow * kMaxWindowRow;
  return isWindow ? "window" : "rows";
}

/// A loop cut into blocks: the variable that picks one, and their static
/// length.
struct Blocking {
  Expr block;
  Expr length;
};

Blocking blockingOf(const Loop &loop, double count) {
  Expr extent = extentOf(loop.var);
  int64_t step = loop.lanes * loop.unroll;
  int64_t length =
      llvm::alignTo(int64_t(std::ceil(estimate(extent) / count)), step);
  return {extent.pool().var(ceilDiv(extent, length)),
          extent.pool().index(length)};
}

/// Narrows the nest's first loop to its block.
void enterBlock(KernelBuilder &builder, Nest &nest, Blocking blocking) {
  if (extentOf(blocking.block).isConst(1))
    return;
  Loop &loop = nest.loops.front();
  Expr extent = extentOf(loop.var), length = blocking.length;
  Expr start = blocking.block * length;
  if (!floorMod(extent, length).isConst(0)) {
    // The last block is shorter, but steps back to hold one whole step.
    int64_t least =
        std::clamp<int64_t>(extent->range.low, 1, loop.lanes * loop.unroll);
    start = builder.let(minOf(start, extent - least), 0, extent - least);
    if (length->value > least)
      length = builder.let(minOf(length, extent - start), least, length);
  }
  Expr offset = builder.pool.var(length);
  nest.stores = mapStores(nest.stores, Substitution(loop.var, start + offset));
  loop.var = offset;
}

void describe(KernelFacts &facts, const LoopPlan &plan) {
  facts.family = familyOf(plan.nest, plan.direction.var);
  facts.vectorLanes = plan.direction.lanes;
  for (const Loop &loop : plan.nest.loops)
    facts.tileSizes.push_back(loop.lanes * loop.unroll);
}

/// Each unit takes one block of every piece.
void schedulePieces(KernelBuilder &builder, ArrayRef<Stage> pieces) {
  SmallVector<LoopPlan, 0> plans;
  double cycles = 0;
  for (const Stage &piece : pieces)
    cycles += plans.emplace_back(planLoops(builder, piece)).direction.cycles;
  describe(builder.facts, plans[0]);
  int64_t count = std::clamp(cycles / kUnitCycles, 1.0, kEnoughUnits);
  Expr unit = builder.pool.var(count);
  builder.splitIntoUnits(unit, cycles / count);
  for (LoopPlan &plan : plans) {
    Nest &nest = plan.nest;
    Blocking blocking{builder.pool.var(1)};
    if (!nest.loops.empty())
      blocking = blockingOf(nest.loops.front(), count);
    // Fewer blocks than units are spread evenly among them.
    Expr blocks = extentOf(blocking.block),
         first = ceilDiv(unit * blocks, count);
    builder.when(less(first, ceilDiv((unit + 1) * blocks, count)), [&] {
      builder.add(Let{blocking.block, first});
      enterBlock(builder, nest, blocking);
      builder.add(std::move(nest));
    });
  }
}

} // namespace

LoopPlan planLoops(KernelBuilder &builder, Stage stage) {
  stage = mergeVars(orderReductions(builder, splitVars(stage)));
  Direction direction = chooseDirection(builder, stage);
  sinkVector(stage, direction.var);
  stage = hoistConstants(builder, stage, direction.var);
  stage.store.value = takeShortcuts(builder, stage.store.value);
  stage = useReciprocals(builder, stage, direction.var);
  stage = cacheRows(builder, stage, direction.var);
  stage = prefetchRows(builder, stage, direction.var);

  Nest nest{.stores = {stage.store}, .reductionLanes = direction.lanes};
  for (Expr var : stage.vars)
    nest.loops.push_back({var, var == direction.var ? direction.lanes : 1});
  unroll(builder, nest, direction);
  if (builder.leanness == kMaxLeanness) {
    nest.reductionLanes = direction.lanes = 1;
    for (Loop &loop : nest.loops)
      loop.lanes = 1;
  }
  return {nest, direction};
}

void scheduleLoops(KernelBuilder &builder, const Stage &stage) {
  if (builder.leanness == 0)
    if (SmallVector<Stage> pieces = cutAtEdges(stage); !pieces.empty())
      return schedulePieces(builder, pieces);
  LoopPlan plan = planLoops(builder, stage);
  describe(builder.facts, plan);
  auto &[nest, direction] = plan;

  // A row is not split, since each part would repeat its reductions.
  SmallVector<Expr> reductions = outermostLoops(nest.stores[0].value);
  auto isSplittable = [&](const Loop &loop) {
    return llvm::all_of(reductions, [&](Expr e) { return e.uses(loop.var); });
  };
  Exprs units;
  double cycles = direction.cycles;
  bool isFixed = llvm::all_of(stage.vars, isStatic);
  double wanted = std::max(kUnitCycles, isFixed ? cycles / kEnoughUnits : 0);
  std::optional<Blocking> blocking;
  while (!nest.loops.empty() && isSplittable(nest.loops.front())) {
    Loop loop = nest.loops.front();
    double extent = std::max(estimate(extentOf(loop.var)), 1.0);
    if (loop.lanes * loop.unroll > 1 || cycles / extent < wanted) {
      blocking = blockingOf(loop, cycles / wanted);
      units.push_back(blocking->block);
      cycles *= blocking->length->value / extent;
      break;
    }
    units.push_back(loop.var);
    cycles /= extent;
    nest.loops.erase(nest.loops.begin());
  }
  builder.splitIntoUnits(units, cycles);
  if (blocking)
    enterBlock(builder, nest, *blocking);
  builder.add(std::move(nest));
}

} // namespace kiln
