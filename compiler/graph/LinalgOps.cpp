#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Definitions.h"
#include "compiler/graph/ScalarOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

namespace kiln {
namespace {

/// For each loop, a static extent if any operand has one, or else a result's.
Exprs loopExtentsOf(TensorGraph &graph, linalg::LinalgOp op) {
  Exprs extents(op.getNumLoops());
  for (OpOperand &operand : llvm::reverse(op->getOpOperands()))
    for (auto [dim, e] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(e)) {
        Expr extent = graph.symbols.extent(operand.get(), dim);
        Expr &chosen = extents[loop.getPosition()];
        if (!chosen || (extent.is(Op::Const) && !chosen.is(Op::Const)))
          chosen = extent;
      }
  return extents;
}

/// The values that an op's results take at one point, before and after its
/// body.
struct Recurrence {
  Exprs inits, carried, updates;
};

/// Result number `which`, once `vars` have run.
Expr resultOf(const Recurrence &all, size_t which, ArrayRef<Expr> vars) {
  Expr update = all.updates[which], own = all.carried[which];
  if (vars.empty())
    return substitute(update, all.carried, all.inits);
  if (update.is(Op::Sum) && strideOf(update, own) == literal(own, 1) &&
      !(update - own).usesAny(all.carried))
    return reduce(Op::Add, all.inits[which], update - own, vars);
  if (update->args.size() == 2 && identityOf(own.pool(), update->op, own->type))
    for (int side : {0, 1})
      if (update[side] == own && !update[1 - side].usesAny(all.carried))
        return reduce(update->op, all.inits[which], update[1 - side], vars);

  // Where no step reads an earlier one, the last one wins.
  auto runs = [](Expr var) { return extentOf(var)->range.low > 0; };
  if (!update.usesAny(all.carried) && !update->contains(Op::Check) &&
      llvm::all_of(vars, runs))
    return substitute(update, vars, Exprs(llvm::map_range(vars, [](Expr var) {
                        return extentOf(var) - 1;
                      })));
  Exprs args = all.inits;
  for (ArrayRef<Expr> part :
       {ArrayRef<Expr>(all.updates), ArrayRef<Expr>(all.carried), vars})
    llvm::append_range(args, part);
  return build(Op::Fold, own->type, args, which, {int64_t(all.inits.size())});
}

/// The variables of a result's dimensions, or nothing if some of its elements
/// are never written.
std::optional<Exprs> resultVarsOf(AffineMap map, const Tensor &init,
                                  const Domain &loops) {
  Exprs vars;
  for (auto [e, extent] : llvm::zip(map.getResults(), init.shape())) {
    auto loop = dyn_cast<AffineDimExpr>(e);
    if (loop && !is_contained(vars, loops.vars[loop.getPosition()]))
      vars.push_back(loops.vars[loop.getPosition()]);
    else if (e == 0 && extent.isConst(1))
      vars.push_back(extent.pool().var(extent));
    else
      return std::nullopt;
  }
  return vars;
}

} // namespace

Definitions defineLinalgOp(TensorGraph &graph, TensorLookup tensorOf,
                           Operation *operation) {
  auto op = llvm::cast<linalg::LinalgOp>(operation);
  ExprPool &pool = graph.pool;
  if (!op.hasPureTensorSemantics() ||
      llvm::any_of(op->getOperands(),
                   [&](Value operand) {
                     return !scalarOf(operand.getType()) && !tensorOf(operand);
                   }) ||
      llvm::any_of(op.getIndexingMapsArray(),
                   [](AffineMap map) { return map.getNumSymbols() > 0; }))
    return {};
  Exprs extents = loopExtentsOf(graph, op);
  if (is_contained(extents, Expr()))
    return {};
  Domain loops(pool, extents);

  Exprs arguments;
  Recurrence recurrence;
  for (OpOperand &operand : op->getOpOperands()) {
    Tensor *source = tensorOf(operand.get());
    Exprs indices;
    for (AffineExpr e : op.getMatchingIndexingMap(&operand).getResults())
      indices.push_back(liftAffine(pool, e, loops.indices, extents.size()));
    Expr element = source ? load(pool, source->type, source->id, indices)
                          : graph.symbols.scalar(operand.get());
    if (op.isDpsInit(&operand)) {
      recurrence.inits.push_back(element);
      element = recurrence.carried.emplace_back(pool.carried(element->type));
    }
    arguments.push_back(element);
  }
  recurrence.updates =
      liftBody(graph, tensorOf, *op.getBlock(), arguments, loops.indices);

  Definitions results;
  std::optional<Exprs> reduced;
  for (size_t i = 0; i < recurrence.updates.size(); ++i) {
    OpOperand *init = op.getDpsInitOperand(i);
    std::optional<Exprs> vars = resultVarsOf(op.getMatchingIndexingMap(init),
                                             *tensorOf(init->get()), loops);
    if (!vars)
      return {};
    // A loop that does not index the result runs in order, whatever it is
    // marked.
    Exprs others(llvm::make_filter_range(loops.vars, [&](Expr var) {
      return !is_contained(*vars, var) && !extentOf(var).isConst(1);
    }));
    if (reduced && *reduced != others)
      return {};
    reduced = others;
    results.push_back({*vars, resultOf(recurrence, i, others)});
  }
  return results;
}

} // namespace kiln
