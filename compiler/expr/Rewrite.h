// Walks and rewrites expressions, visiting each shared node once.

#ifndef KILN_COMPILER_EXPR_REWRITE_H
#define KILN_COMPILER_EXPR_REWRITE_H

#include "compiler/expr/Expr.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <functional>

namespace kiln {

/// Calls `visit` on each node before its operands, which it skips on false.
void walk(ArrayRef<Expr> roots, llvm::function_ref<bool(Expr)> visit);

/// Every node, each after its operands.
SmallVector<Expr> postOrder(ArrayRef<Expr> roots);

/// The nodes with this operation, each after those inside it.
SmallVector<Expr> collect(ArrayRef<Expr> roots, Op op);

/// Rebuilds expressions from the leaves up, remembering its results.
class Rewriter {
public:
  /// `before` may give a node's result, which spares its operands; `after` maps
  /// each rebuilt node. Either may be null, or return null to decline.
  using Hook = std::function<Expr(Expr)>;
  Rewriter(Hook before, Hook after = nullptr)
      : before(std::move(before)), after(std::move(after)) {}

  Expr operator()(Expr e);

private:
  Hook before, after;
  llvm::DenseMap<Expr, Expr> results;
};

/// Applies `rule` to every node with the operation `op`, innermost first.
Expr rewrite(Expr e, Op op, const Rewriter::Hook &rule);

/// Puts `to` wherever the node `from` stands.
Expr replace(Expr e, Expr from, Expr to);

/// Gives values to free variables. Loops in the expression neither lose their
/// own variables nor capture those of the values.
class Substitution {
public:
  Substitution(ArrayRef<Expr> vars, ArrayRef<Expr> values)
      : vars(vars), values(values) {}

  Expr operator()(Expr e);

private:
  Expr intoLoop(Expr loop);

  Exprs vars, values;
  llvm::SmallDenseMap<Expr, Expr, 16> results;
};

inline Expr substitute(Expr e, ArrayRef<Expr> vars, ArrayRef<Expr> values) {
  return Substitution(vars, values)(e);
}

/// Changes variables, bound as well as free: `from` take the `values`, which
/// are in terms of `to`, and loops over `from` run over `to` instead. Null if
/// some loop runs over part of `from` only, or in another order.
Expr changeVars(Expr e, ArrayRef<Expr> from, ArrayRef<Expr> values,
                ArrayRef<Expr> to);

/// The term of a Reduce, in terms of `vars` in place of its own. Null unless
/// they have the same extents and are not free in it.
Expr termAt(Expr reduction, ArrayRef<Expr> vars);

/// Makes `e` safe to evaluate where `guard` is false: it then reads no memory
/// and fails no check.
Expr addGuard(Expr e, Expr guard);

double costOf(Op op);

/// Roughly the cycles for one vector of all the roots, with each loop in them
/// counted by its trips.
double costOf(ArrayRef<Expr> roots);

} // namespace kiln

#endif // KILN_COMPILER_EXPR_REWRITE_H
