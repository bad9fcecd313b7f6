#include "compiler/kernel/codegen/Reductions.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/codegen/ControlFlow.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace kiln {
namespace {

/// Steps no deeper than this overlap by themselves.
constexpr uint32_t kShortChain = 10;

bool mayBeEmpty(ArrayRef<Expr> vars) {
  return any_of(vars, [](Expr var) { return extentOf(var)->range.low < 1; });
}

/// A vector of `i1` has no register of its own before AVX-512.
Expr inRegisterType(Expr e) {
  return e->type == Scalar::I1 ? cast(Op::SignExtend, Scalar::I32, e) : e;
}

/// Then no partial result is NaN either, and each may start from the same.
bool isMaxFromNumber(Expr reduction) {
  Expr init = initOf(reduction);
  return combinerOf(reduction) == Op::MaxNum && init.is(Op::Const) &&
         equal(init, init).isTrue();
}

} // namespace

void Reductions::hoist(ArrayRef<Expr> roots) {
  SmallVector<Expr> invariants;
  SmallVector<Expr> speculative;
  auto gather = [&](ArrayRef<Expr> from, bool isSpeculative) {
    walk(from, [&](Expr e) {
      if (values.isKnown(e) || e->args.empty())
        return false;
      // Addresses are taken apart where they are used.
      bool isIndex = e.is(Op::Sum) || e.is(Op::Product);
      bool isSafe = !isSpeculative || e->isLoop() ||
                    !(e->contains(Op::Load) || e->contains(Op::Check));
      if (values.areVarsBound(e) && !isIndex && isSafe) {
        invariants.push_back(e);
        return false;
      }
      if (isSpeculative || !e->isLoop() || !mayBeEmpty(e->loopVars()))
        return true;
      speculative.push_back(e);
      return false;
    });
  };
  gather(roots, false);
  gather(speculative, true);
  emitAllIn(invariants);
  for (Expr invariant : invariants)
    values.get(invariant);
}

void Reductions::emitAllIn(ArrayRef<Expr> roots) {
  // Calls `found` on the outermost loops that could be emitted here.
  auto findPending = [&](ArrayRef<Expr> from, function_ref<void(Expr)> found) {
    walk(from, [&](Expr e) {
      if (!e->containsLoop() || values.isKnown(e))
        return false;
      if (!e->isLoop() || !values.areVarsBound(e))
        return true;
      found(e);
      return false;
    });
  };
  while (true) {
    SetVector<Expr> pending;
    findPending(roots, [&](Expr loop) { pending.insert(loop); });
    SmallVector<Expr> ready;
    for (size_t i = 0; i < pending.size(); ++i) {
      bool waits = false;
      findPending(pending[i]->operands(), [&](Expr inner) {
        waits = true;
        pending.insert(inner);
      });
      if (!waits)
        ready.push_back(pending[i]);
    }
    if (ready.empty())
      return;
    Expr first = ready.front();
    erase_if(ready, [&](Expr loop) {
      return loop->loopVars() != first->loopVars() ||
             canReorder(loop) != canReorder(first);
    });
    if (canReorder(first))
      emitReordered(ready);
    else
      emitInOrder(ready);
  }
}

bool Reductions::canReorder(Expr loop) const {
  if (lanes == 1 || !loop.is(Op::Reduce) || values.widthOf(loop) > 1)
    return false;
  return !(strictFp && dependsOnOrder(loop)) &&
         extentOf(loop->loopVars().back())->range.high >= 4;
}

Expr Reductions::combine(Expr reduction, Expr total, Expr term) const {
  if (term.is(Op::Prefetch))
    return rebuild(term, {combine(reduction, total, term[0]), term[1]});
  if (combinerOf(reduction) == Op::Add && isFloat(term->type) &&
      term.is(Op::Mul) && !strictFp)
    return mulAdd(term[0], term[1], total);
  // x86's one instruction for a maximum gives its second operand on a NaN.
  if (isMaxFromNumber(reduction) &&
      values.target.architecture == Architecture::X86)
    return select(less(total, term), term, total);
  return apply(combinerOf(reduction), total, term);
}

/// `results` gets the node that each carried value ends as. Variables are new,
/// since the copies of an unrolled Fold have theirs in common.
Reductions::Recurrence Reductions::recurrenceOf(ArrayRef<Expr> loops,
                                                Exprs &inits, Exprs &results) {
  Recurrence all;
  for (Expr loop : loops) {
    if (loop.is(Op::Reduce)) {
      all.carried.push_back(values.pool.carried(loop->type));
      all.updates.push_back(combine(loop, all.carried.back(), termOf(loop)));
      inits.push_back(initOf(loop));
      results.push_back(loop);
    } else if (!is_contained(results, loop)) {
      size_t count = loop->numbers[0];
      ArrayRef<Expr> carried = loop->boundVars().take_front(count);
      for (Expr var : carried)
        all.carried.push_back(values.pool.carried(var->type));
      Substitution rename(carried, ArrayRef(all.carried).take_back(count));
      for (size_t i = 0; i < count; ++i) {
        all.updates.push_back(rename(loop[count + i]));
        inits.push_back(loop[i]);
        results.push_back(
            build(Op::Fold, loop[i]->type, loop->args, i, loop->numbers));
      }
    }
  }
  return all;
}

Reductions::Recurrence Reductions::Recurrence::at(ArrayRef<Expr> vars,
                                                  ArrayRef<Expr> point) const {
  Recurrence copy;
  for (Expr var : carried)
    copy.carried.push_back(var.pool().carried(var->type));
  Exprs from(vars), to(point);
  from.append(carried);
  to.append(copy.carried);
  Substitution substitution(from, to);
  for (Expr update : updates)
    copy.updates.push_back(substitution(update));
  return copy;
}

/// Each step is finished before the next begins, which keeps few values live.
ValueList Reductions::step(ArrayRef<Recurrence> steps, ValueList state) {
  Values::Scope scope(values);
  for (const Recurrence &recurrence : steps) {
    for (auto [var, value] : zip_equal(recurrence.carried, state))
      values.bind(var, value);
    emitAllIn(recurrence.updates);
    if (interleaves && recurrence.updates[0]->depth > kShortChain)
      values.interleave(recurrence.updates);
    for (auto [update, value] : zip_equal(recurrence.updates, state))
      value = values.get(update, lanesOf(value));
  }
  return state;
}

ValueList Reductions::run(ArrayRef<Expr> vars, const Recurrence &recurrence,
                          const ValueList &state) {
  ExprPool &pool = values.pool;
  Exprs extents = extentsOf(vars);
  if (Expr count = productOf(pool, extents);
      count.is(Op::Const) && count->value <= unroll) {
    SmallVector<Recurrence> steps;
    for (int64_t i = 0; i < count->value; ++i)
      steps.push_back(recurrence.at(vars, delinearize(pool.index(i), extents)));
    return step(steps, state);
  }
  // Runs `count` times `factor` steps of the first variable from `start` on.
  auto sweep = [&](Expr start, Expr count, int64_t factor,
                   const ValueList &in) {
    Expr counter = pool.var(count);
    SmallVector<Recurrence> steps;
    Exprs updates;
    for (int64_t i = 0; i < factor; ++i) {
      steps.push_back(recurrence.at(vars[0], start + counter * factor + i));
      updates.append(steps.back().updates);
    }
    auto body = [&](const ValueList &now) {
      return vars.size() > 1 ? run(vars.drop_front(), steps[0], now)
                             : step(steps, now);
    };
    return emitLoop(values, counter, in, body, [&] {
      if (!mayBeEmpty(vars.drop_front()))
        hoist(updates);
    });
  };
  int64_t factor = vars.size() > 1 ? 1 : unroll;
  Expr whole = floorDiv(extents[0], factor);
  return sweep(whole * factor, floorMod(extents[0], factor), 1,
               sweep(pool.index(0), whole, factor, state));
}

void Reductions::emitInOrder(ArrayRef<Expr> loops) {
  Exprs inits, results;
  Recurrence recurrence = recurrenceOf(loops, inits, results);
  ValueList state;
  for (auto [init, result] : zip_equal(inits, results))
    state.push_back(values.get(init, values.widthOf(result)));
  state = run(loops[0]->loopVars(), recurrence, state);
  for (auto [result, value] : zip_equal(results, state))
    values.bind(result, value);
}

/// `state` has the same number of partial results for each loop. The last
/// vector steps back to end at the extent, and ignores the lanes that it
/// repeats.
ValueList Reductions::sweepVectors(ArrayRef<Expr> loops, ArrayRef<Expr> terms,
                                   ArrayRef<Expr> vars, unsigned width,
                                   const ValueList &state) {
  ExprPool &pool = values.pool;
  Expr extent = extentOf(vars[0]);
  if (vars.size() > 1) {
    Expr counter = pool.var(extent);
    Exprs inner(map_range(
        terms, [&](Expr term) { return substitute(term, vars[0], counter); }));
    return emitLoop(values, counter, state, [&](const ValueList &now) {
      return sweepVectors(loops, inner, vars.drop_front(), width, now);
    });
  }
  Values::Scope scope(values);
  Expr lane = values.bindLane(width);
  int64_t copies = state.size() / loops.size();
  // `positions` are those of the first partial results; the others stay.
  auto recurrenceAt = [&](ArrayRef<Expr> positions, Expr isNew) {
    Recurrence recurrence;
    for (int64_t copy = 0; copy < copies; ++copy)
      for (auto [loop, term] : zip_equal(loops, terms)) {
        Expr partial = pool.carried(term->type), update = partial;
        if (copy < int64_t(positions.size()))
          update = select(isNew,
                          combine(loop, partial,
                                  substitute(term, vars[0], positions[copy])),
                          partial);
        recurrence.carried.push_back(partial);
        recurrence.updates.push_back(update);
      }
    return recurrence;
  };

  Expr counter = pool.var(floorDiv(extent, copies * width));
  Exprs positions;
  for (int64_t copy = 0; copy < copies; ++copy)
    positions.push_back((counter * copies + copy) * width + lane);
  Recurrence whole = recurrenceAt(positions, pool.boolean(true));
  ValueList partials = emitLoop(
      values, counter, state,
      [&](const ValueList &now) { return step(whole, now); },
      [&] { hoist(whole.updates); });

  Expr left = floorMod(extent, copies * width);
  Expr tail = pool.var(ceilDiv(left, width));
  return emitLoop(values, tail, partials, [&](const ValueList &now) {
    Expr start = extent - left + tail * width;
    Expr position =
        values.bindOpaque(minOf(start, extent - width), extent - (width - 1)) +
        lane;
    Expr repeated = maxOf(start - (extent - width), pool.index(0));
    Expr isNew = atMost(minOf(repeated, pool.index(width)), lane);
    return step(recurrenceAt(position, isNew), now);
  });
}

/// Combines the partial results, and then their lanes by halves.
Expr Reductions::total(Expr reduction, ArrayRef<Value *> partials) {
  IRBuilder<> &builder = values.builder;
  Scalar type = inRegisterType(reduction)->type;
  auto opaque = [&](Value *value) {
    Expr var = values.pool.carried(type);
    values.bind(var, value);
    return var;
  };
  auto join = [&](Value *a, Value *b) {
    Expr left = opaque(a);
    return values.get(combine(reduction, left, opaque(b)));
  };
  Value *sum = partials[0];
  for (Value *partial : partials.drop_front())
    sum = join(sum, partial);
  for (unsigned half = lanesOf(sum) / 2; half > 0; half /= 2) {
    auto part = [&](unsigned start) {
      return half == 1 ? builder.CreateExtractElement(sum, start)
                       : builder.CreateShuffleVector(
                             sum, createSequentialMask(start, half, 0));
    };
    Value *low = part(0);
    sum = join(low, part(half));
  }
  return combine(reduction, initOf(reduction),
                 cast(Op::Truncate, reduction->type, opaque(sum)));
}

void Reductions::emitReordered(ArrayRef<Expr> loops) {
  ArrayRef<Expr> vars = loops[0]->loopVars();
  Expr extent = extentOf(vars.back());
  unsigned width =
      std::min<uint64_t>(lanes, bit_floor<uint64_t>(extent->range.high));
  // Enough independent sums to hide the latency of one, but no more than fit.
  constexpr unsigned kChains = 4;
  unsigned copies =
      std::clamp<unsigned>(divideCeil(kChains, loops.size()), 1, unroll);
  copies = std::min<uint64_t>(bit_floor(copies), extent->range.high / width);
  Exprs terms(
      map_range(loops, [](Expr loop) { return inRegisterType(termOf(loop)); }));

  auto inVectors = [&] {
    ValueList state;
    for (unsigned copy = 0; copy < copies; ++copy)
      for (auto [loop, term] : zip_equal(loops, terms))
        state.push_back(values.get(
            isMaxFromNumber(loop)
                ? initOf(loop)
                : identityOf(values.pool, combinerOf(loop), term->type),
            width));
    state = sweepVectors(loops, terms, vars, width, state);
    ValueList totals;
    for (auto [i, loop] : enumerate(loops)) {
      ValueList partials;
      for (size_t at = i; at < state.size(); at += loops.size())
        partials.push_back(state[at]);
      totals.push_back(values.get(total(loop, partials)));
    }
    return totals;
  };
  auto inScalars = [&] {
    emitInOrder(loops);
    return ValueList(map_range(loops, [&](Expr e) { return values.get(e); }));
  };
  ValueList totals = emitBranch(
      values, atMost(values.pool.index(width), extent), inVectors, inScalars);
  for (auto [loop, value] : zip_equal(loops, totals))
    values.bind(loop, value);
}

} // namespace kiln
