#include "compiler/graph/Body.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/ScalarOps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace kiln {
namespace {

/// Expressions are walked by recursion, so a longer chain stays a plain loop.
constexpr uint32_t kMaxBodyDepth = 1000;

class BodyLifter {
public:
  BodyLifter(TensorGraph &graph, TensorLookup tensorOf,
             ArrayRef<Expr> loopIndices)
      : graph(graph), tensorOf(tensorOf), loopIndices(loopIndices) {}

  /// Both sides of a branch are evaluated, each under its `guard`.
  bool lift(mlir::Block &block, Expr guard, Exprs &yields);
  /// `e`, behind each check so far that it does not hold already.
  Expr checked(Expr e) const;

  llvm::DenseMap<Value, Expr> values;

private:
  bool operandsOf(ValueRange operands, Exprs &exprs);
  bool liftOp(Operation *op, Expr guard);
  bool liftBranch(scf::IfOp branch, Expr guard);
  Expr liftExtract(tensor::ExtractOp extract, Expr guard);

  struct Assertion {
    Expr condition;
    int64_t message;
  };

  TensorGraph &graph;
  TensorLookup tensorOf;
  ArrayRef<Expr> loopIndices;
  SmallVector<Assertion> assertions;
};

bool BodyLifter::operandsOf(ValueRange operands, Exprs &exprs) {
  for (Value operand : operands) {
    Expr known = values.lookup(operand);
    if (!exprs.emplace_back(known ? known : graph.symbols.scalar(operand)))
      return false;
  }
  return true;
}

Expr BodyLifter::checked(Expr e) const {
  SmallVector<Expr> held = collect(e, Op::Check);
  for (const Assertion &assertion : assertions)
    if (llvm::none_of(held,
                      [&](Expr c) { return c[1] == assertion.condition; }))
      e = build(Op::Check, e->type, {e, assertion.condition},
                assertion.message);
  return e;
}

Expr BodyLifter::liftExtract(tensor::ExtractOp extract, Expr guard) {
  Tensor *source = tensorOf(extract.getTensor());
  Exprs indices;
  if (!source || !operandsOf(extract.getIndices(), indices))
    return {};
  // The checks must come before the load, which they may be there to protect.
  auto *risky =
      llvm::find_if(indices, [](Expr e) { return e->contains(Op::Load); });
  if (!indices.empty()) {
    Expr &index = risky == indices.end() ? indices.front() : *risky;
    index = checked(index);
  }
  return load(graph.pool, source->type, source->id, indices, guard);
}

bool BodyLifter::liftBranch(scf::IfOp branch, Expr guard) {
  Exprs condition, then, otherwise;
  if (!operandsOf(branch.getCondition(), condition) ||
      !lift(*branch.thenBlock(), guard & condition[0], then) ||
      (branch.elseBlock() &&
       !lift(*branch.elseBlock(), guard & ~condition[0], otherwise)))
    return false;
  for (auto [result, a, b] : llvm::zip(branch.getResults(), then, otherwise))
    values[result] = select(condition[0], a, b);
  return true;
}

bool BodyLifter::liftOp(Operation *op, Expr guard) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return liftBranch(branch, guard);
  Expr result;
  Exprs operands;
  if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    if (index.getDim() < loopIndices.size())
      result = loopIndices[index.getDim()];
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    result = liftExtract(extract, guard);
  } else if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    if (dim.getConstantIndex() && tensorOf(dim.getSource()))
      result = graph.symbols.extent(dim.getSource(), *dim.getConstantIndex());
  } else if (!operandsOf(op->getOperands(), operands)) {
    return false;
  } else if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    assertions.push_back(
        {operands[0] | ~guard, int64_t(graph.messages.size())});
    graph.messages.push_back(assertion.getMsgAttr());
    return true;
  } else {
    result = liftScalarOp(graph.pool, op, operands);
  }
  if (!result || result->depth > kMaxBodyDepth)
    return false;
  values[op->getResult(0)] = result;
  return true;
}

bool BodyLifter::lift(mlir::Block &block, Expr guard, Exprs &yields) {
  for (Operation &op : block.without_terminator())
    if (!liftOp(&op, guard))
      return false;
  return operandsOf(block.getTerminator()->getOperands(), yields);
}

} // namespace

Exprs liftBody(TensorGraph &graph, TensorLookup tensorOf, mlir::Block &body,
               ArrayRef<Expr> arguments, ArrayRef<Expr> loopIndices) {
  BodyLifter lifter(graph, tensorOf, loopIndices);
  for (auto [argument, value] : llvm::zip(body.getArguments(), arguments))
    lifter.values[argument] = value;
  Exprs yields;
  if (!lifter.lift(body, graph.pool.boolean(true), yields))
    return {};
  for (Expr &yield : yields)
    yield = lifter.checked(yield);
  return yields;
}

} // namespace kiln
