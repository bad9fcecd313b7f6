#include "compiler/expr/Rewrite.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"

namespace kiln {
namespace {

using Seen = llvm::SmallDenseSet<Expr, 32>;

void visitAfterOperands(Expr e, uint64_t ops, Seen &seen,
                        SmallVector<Expr> &order) {
  if (!(e->ops & ops) || !seen.insert(e).second)
    return;
  for (Expr operand : e->operands())
    visitAfterOperands(operand, ops, seen, order);
  if (ops >> unsigned(e->op) & 1)
    order.push_back(e);
}

SmallVector<Expr> nodesAmong(ArrayRef<Expr> roots, uint64_t ops) {
  Seen seen;
  SmallVector<Expr> order;
  for (Expr root : roots)
    visitAfterOperands(root, ops, seen, order);
  return order;
}

size_t initCount(Expr loop) {
  return loop.is(Op::Reduce) ? 1 : loop->numbers[0];
}

} // namespace

void walk(ArrayRef<Expr> roots, llvm::function_ref<bool(Expr)> visit) {
  Seen seen;
  SmallVector<Expr, 32> pending(llvm::reverse(roots));
  while (!pending.empty()) {
    Expr e = pending.pop_back_val();
    if (seen.insert(e).second && visit(e))
      llvm::append_range(pending, llvm::reverse(e->operands()));
  }
}

SmallVector<Expr> postOrder(ArrayRef<Expr> roots) {
  return nodesAmong(roots, ~uint64_t(0));
}

SmallVector<Expr> collect(ArrayRef<Expr> roots, Op op) {
  return nodesAmong(roots, uint64_t(1) << unsigned(op));
}

Expr Rewriter::operator()(Expr e) {
  if (Expr known = results.lookup(e))
    return known;
  Expr result = before ? before(e) : Expr();
  if (!result) {
    Exprs args(e->args);
    for (size_t i = 0; i < e->operands().size(); ++i)
      args[i] = (*this)(args[i]);
    result = e->args == ArrayRef<Expr>(args) ? e : rebuild(e, args);
    if (Expr mapped = after ? after(result) : Expr())
      result = mapped;
  }
  return results[e] = result;
}

Expr rewrite(Expr e, Op op, const Rewriter::Hook &rule) {
  return Rewriter([&](Expr x) { return x->contains(op) ? Expr() : x; },
                  [&](Expr x) { return x.is(op) ? rule(x) : x; })(e);
}

Expr replace(Expr e, Expr from, Expr to) {
  return Rewriter([&](Expr x) {
    return x == from ? to : x->depth <= from->depth ? x : Expr();
  })(e);
}

Expr Substitution::operator()(Expr e) {
  if (!e.usesAny(vars))
    return e;
  if (e.is(Op::Var))
    return values[llvm::find(vars, e) - vars.begin()];
  if (Expr known = results.lookup(e))
    return known;
  Expr result;
  if (e->isLoop()) {
    result = intoLoop(e);
  } else {
    Exprs args;
    for (Expr arg : e->args)
      args.push_back((*this)(arg));
    result = rebuild(e, args);
  }
  return results[e] = result;
}

Expr Substitution::intoLoop(Expr loop) {
  Exprs innerVars, innerValues;
  for (auto [var, value] : llvm::zip(vars, values))
    if (loop.uses(var) && !llvm::is_contained(loop->boundVars(), var)) {
      innerVars.push_back(var);
      innerValues.push_back(value);
    }
  for (Expr bound : loop->boundVars())
    if (llvm::any_of(innerValues, [&](Expr v) { return v.uses(bound); })) {
      innerVars.push_back(bound);
      innerValues.push_back(bound->args.empty()
                                ? loop.pool().carried(bound->type)
                                : loop.pool().var(extentOf(bound)));
    }
  Substitution inner(innerVars, innerValues);
  Exprs args;
  for (auto [i, arg] : llvm::enumerate(loop->args))
    args.push_back(i < initCount(loop) ? (*this)(arg) : inner(arg));
  return rebuild(loop, args);
}

Expr changeVars(Expr e, ArrayRef<Expr> from, ArrayRef<Expr> values,
                ArrayRef<Expr> to) {
  bool isPartial = false;
  Rewriter rewriter([&](Expr x) -> Expr {
    if (x.is(Op::Var)) {
      const auto *found = llvm::find(from, x);
      return found == from.end() ? x : values[found - from.begin()];
    }
    if (!x->isLoop())
      return x->containsLoop() || x.usesAny(from) ? Expr() : x;
    Exprs args, bound(x->boundVars());
    for (Expr operand : x->operands())
      args.push_back(rewriter(operand));
    auto *run =
        std::search(bound.begin(), bound.end(), from.begin(), from.end());
    if (run != bound.end())
      bound.insert(bound.erase(run, run + from.size()), to.begin(), to.end());
    else
      isPartial |= llvm::any_of(
          from, [&](Expr var) { return llvm::is_contained(bound, var); });
    args.append(bound);
    return rebuild(x, args);
  });
  Expr result = rewriter(e);
  return isPartial ? Expr() : result;
}

Expr termAt(Expr reduction, ArrayRef<Expr> vars) {
  ArrayRef<Expr> own = reduction->loopVars();
  return reduction.usesAny(vars) || extentsOf(own) != extentsOf(vars)
             ? Expr()
             : substitute(termOf(reduction), own, vars);
}

Expr addGuard(Expr e, Expr guard) {
  if (guard.isTrue())
    return e;
  auto skip = [&](Expr x) {
    return x->contains(Op::Load) || x->contains(Op::Check) ? Expr() : x;
  };
  return Rewriter(skip, [&](Expr x) {
    if (x.is(Op::Load))
      return load(x.pool(), x->type, x->value, indicesOf(x),
                  guardOf(x) & guard);
    return x.is(Op::Check) ? rebuild(x, {x[0], x[1] | ~guard}) : x;
  })(e);
}

double costOf(Op op) {
  static constexpr uint8_t kCosts[] = {
#define KILN_OP(Name, Text, Cost) Cost,
#include "compiler/expr/Ops.def"
  };
  return kCosts[unsigned(op)];
}

double costOf(ArrayRef<Expr> roots) {
  // A node runs once for each value of the loop variables that are free in it.
  SmallVector<Expr> nodes = postOrder(roots);
  Seen bound;
  for (Expr node : nodes)
    if (node->isLoop())
      bound.insert_range(node->loopVars());
  double cost = 0;
  for (Expr node : nodes) {
    Exprs loops(node->isLoop() ? node->loopVars() : ArrayRef<Expr>());
    for (Expr var : node->freeVars)
      if (bound.contains(var))
        loops.push_back(var);
    cost += costOf(node->op) * estimateTrips(loops);
  }
  return cost;
}

} // namespace kiln
