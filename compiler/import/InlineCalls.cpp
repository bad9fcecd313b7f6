#include "compiler/import/Passes.h"

#include "mlir/Analysis/CallGraph.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_INLINECALLSPASS
#include "compiler/import/Passes.h.inc"

namespace {

/// The ops that inlining may copy, besides twice the module's own. A few lines
/// of calls can otherwise grow without bound.
constexpr int64_t kGrowthBudget = 200'000;

struct Body {
  int64_t ops = 0;
  /// Its affine ops may need its arguments as symbols, which not every value
  /// is.
  bool needsFunctionScope = false;
};

Body measure(Operation *root) {
  Body body;
  root->walk([&](Operation *op) {
    ++body.ops;
    body.needsFunctionScope |=
        isa_and_nonnull<affine::AffineDialect>(op->getDialect()) ||
        op->hasSuccessors();
  });
  return body;
}

DenseSet<Operation *> findRecursiveFunctions(ModuleOp module) {
  DenseSet<Operation *> recursive;
  const CallGraph graph(module);
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group)
    for (const CallGraphNode *node : *group)
      if (!node->isExternal() && group.hasCycle())
        recursive.insert(node->getCallableRegion()->getParentOp());
  return recursive;
}

/// Moves a copy of a function's body into the place of `call`.
void spliceBody(func::CallOp call, Region &body) {
  IRRewriter rewriter(call);
  if (body.hasOneBlock()) {
    Operation *exit = body.front().getTerminator();
    rewriter.inlineBlockBefore(&body.front(), call, call.getOperands());
    rewriter.replaceOp(call, exit->getOperands());
    return rewriter.eraseOp(exit);
  }
  Block *before = call->getBlock();
  Block *after = before->splitBlock(call);
  for (Value result : call.getResults())
    result.replaceAllUsesWith(
        after->addArgument(result.getType(), call.getLoc()));
  for (Block &block : body)
    if (auto exit = dyn_cast<func::ReturnOp>(block.getTerminator())) {
      rewriter.setInsertionPoint(exit);
      rewriter.replaceOpWithNewOp<cf::BranchOp>(exit, after,
                                                exit.getOperands());
    }
  rewriter.setInsertionPointToEnd(before);
  cf::BranchOp::create(rewriter, call.getLoc(), &body.front(),
                       call.getOperands());
  rewriter.inlineRegionBefore(body, after);
  rewriter.eraseOp(call);
}

/// Works from the public functions down, so each op is copied once for each
/// place where it ends up.
class Inliner {
public:
  explicit Inliner(ModuleOp module)
      : symbols(module), recursive(findRecursiveFunctions(module)),
        budget(kGrowthBudget + 2 * measure(module).ops) {}

  void run(ModuleOp module) {
    for (auto function : module.getOps<func::FuncOp>())
      if (function.isPublic())
        kept.insert(function);
    for (size_t next = 0; next < kept.size(); ++next)
      inlineInto(kept[next]);
    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (!kept.contains(function))
        function.erase();
  }

private:
  bool admit(func::CallOp call, func::FuncOp callee) {
    if (budget < 0 || callee.isExternal() || recursive.contains(callee) ||
        callee.getNoInline() || call.getNoInline())
      return false;
    Body body = measure(callee);
    budget -= body.ops;
    bool needsScope =
        body.needsFunctionScope || !callee.getBody().hasOneBlock();
    return budget >= 0 &&
           (!needsScope || isa<func::FuncOp>(call->getParentOp()));
  }

  void inlineInto(func::FuncOp function) {
    // Last call first: splitting a block costs as much as its tail.
    SmallVector<func::CallOp> calls;
    auto remember = [&](func::CallOp call) { calls.push_back(call); };
    function.walk(remember);
    while (!calls.empty()) {
      func::CallOp call = calls.pop_back_val();
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!admit(call, callee)) {
        kept.insert(callee);
        continue;
      }
      OwningOpRef<func::FuncOp> copy = callee.clone();
      copy->walk(remember);
      spliceBody(call, copy->getBody());
    }
  }

  SymbolTable symbols;
  DenseSet<Operation *> recursive;
  int64_t budget;
  SetVector<func::FuncOp> kept;
};

struct InlineCalls : impl::InlineCallsPassBase<InlineCalls> {
  void runOnOperation() override {
    if (!llvm::hasSingleElement(getOperation().getOps<func::FuncOp>()))
      Inliner(getOperation()).run(getOperation());
  }
};

} // namespace
} // namespace kiln
