#include "compiler/fold/Evaluate.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Math.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/fold/Blocking.h"
#include "compiler/fold/Interpreter.h"

namespace kiln {
namespace {

using fold::Axis;

/// Copies expressions into another pool, with their Math expanded.
class Copier {
public:
  explicit Copier(ExprPool &pool) : pool(pool) {}

  Expr operator()(Expr e) {
    if (Expr known = copies.lookup(e))
      return known;
    Exprs args;
    for (Expr arg : e->args)
      args.push_back((*this)(arg));
    Expr copy;
    if (e.is(Op::Var))
      copy = args.empty() ? pool.carried(e->type) : pool.var(args[0]);
    else if (e.is(Op::Const))
      copy = pool.constant(e->type, e->value);
    else
      copy = rebuild(e, args);
    return copies[e] = e.is(Op::Math) ? expandMath(copy) : copy;
  }

private:
  ExprPool &pool;
  llvm::DenseMap<Expr, Expr> copies;
};

/// Part of an axis: `trips` tiles from `start`.
struct Span {
  int64_t start, trips, tile;
};

/// The guards and clamps, which keep loads from passing a tensor's end.
Exprs edgesOf(Expr value) {
  Exprs edges;
  for (Expr load : collect(value, Op::Load)) {
    edges.push_back(guardOf(load));
    llvm::append_range(edges, collect(indicesOf(load)[0], Op::MinS));
  }
  return edges;
}

/// Evaluates a formula as boxes that whole blocks fill.
struct Boxes {
  /// Goes through every box whose first axes have these spans.
  bool evaluateAll(SmallVector<Span> spans) const;
  bool evaluateOne(ArrayRef<Span> spans) const;

  const Formula &formula;
  BufferBytes bytesOf;
  std::span<std::byte> output;
  SmallVector<Axis> axes = fold::chooseBlocks(formula);
  Exprs edges = edgesOf(formula.value);
};

bool Boxes::evaluateAll(SmallVector<Span> spans) const {
  if (spans.size() == axes.size())
    return evaluateOne(spans);
  const Axis &axis = axes[spans.size()];
  int64_t rest = axis.extent % axis.tile;
  // Only the last tile meets an edge, so for all others the test folds away.
  if (rest == 0 && axis.extent >= 4 * axis.tile &&
      llvm::any_of(edges, [&](Expr edge) { return edge.uses(axis.var); }))
    rest = axis.tile;
  spans.push_back({0, (axis.extent - rest) / axis.tile, axis.tile});
  if (!evaluateAll(spans))
    return false;
  spans.back() = {axis.extent - rest, 1, rest};
  return rest == 0 || evaluateAll(spans);
}

bool Boxes::evaluateOne(ArrayRef<Span> spans) const {
  ExprPool &pool = formula.value.pool();
  Exprs vars, values, loops, repeats, block;
  auto newVar = [&](int64_t extent, Exprs &list) {
    return extent == 1 ? pool.index(0) : list.emplace_back(pool.var(extent));
  };
  for (auto [axis, span] : llvm::zip(axes, spans)) {
    Expr trip = newVar(span.trips, axis.readStride > 0 ? loops : repeats);
    vars.push_back(axis.var);
    values.push_back(trip * span.tile + newVar(span.tile, block) + span.start);
  }
  // Loops that do not move the input go inside those that load it.
  loops.append(repeats);
  loops.append(block);
  Substitution substitution(vars, values);
  return fold::interpret(
      {loops, substitution(formula.address), substitution(formula.value)},
      block.size(), bytesOf, output);
}

} // namespace

bool canEvaluateNode(Expr e) {
  if (e->isLoop())
    return llvm::all_of(e->loopVars(), isStatic);
  if (e.is(Op::Math))
    return hasExpansion(e);
  return !llvm::is_contained(
      {Op::Symbol, Op::Keep, Op::Recall, Op::Prefetch, Op::Dot}, e->op);
}

bool canEvaluate(Expr e) { return llvm::all_of(postOrder(e), canEvaluateNode); }

bool evaluate(const Formula &formula, BufferBytes bytesOf,
              std::span<std::byte> output) {
  if (!canEvaluate(formula.value) || !canEvaluate(formula.address))
    return false;
  ExprPool pool;
  Copier copy(pool);
  Formula own;
  for (Expr var : formula.vars) {
    if (extentOf(var)->value <= 0)
      return true;
    own.vars.push_back(copy(var));
  }
  own.address = copy(formula.address);
  own.value = copy(formula.value);
  return Boxes{own, bytesOf, output}.evaluateAll({});
}

} // namespace kiln
