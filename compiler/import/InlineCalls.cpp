#include "compiler/import/Limits.h"
#include "compiler/import/Passes.h"

#include "mlir/Analysis/CallGraph.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_INLINECALLSPASS
#include "compiler/import/Passes.h.inc"

namespace {

/// Refuses recursion, and a few lines of calls that would grow without bound,
/// before anything is copied.
LogicalResult checkCalls(ModuleOp module, const SymbolTable &symbols) {
  DenseMap<Operation *, uint64_t> inlinedOps;
  uint64_t before = 0, after = 0;
  const CallGraph graph(module);
  // Callees come before their callers.
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
    if (group->front()->isExternal())
      continue;
    auto function =
        group->front()->getCallableRegion()->getParentOfType<func::FuncOp>();
    if (group.hasCycle())
      return function.emitError("function '")
                 .append(function.getName(), "' is recursive")
                 .attachNote()
             << "its stack would have no bound: write it as a loop";
    uint64_t ops = 0;
    function.walk([&](Operation *op) {
      ++before;
      auto call = dyn_cast<func::CallOp>(op);
      ops +=
          1 + (call ? inlinedOps.lookup(symbols.lookup(call.getCallee())) : 0);
    });
    inlinedOps[function] = std::min(ops, uint64_t(1) << 32);
    after += function.isPublic() ? ops : 0;
  }
  if (after > before + kMaxInlinedOps)
    return module
               .emitError("inlining the calls would add more than the limit "
                          "of ")
               .append(kMaxInlinedOps, " ops")
               .attachNote()
           << "call a function in a loop, rather than many times over";
  return success();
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

  bool isNested = !isa<func::FuncOp>(call->getParentOp());
  Block *before = call->getBlock();
  Block *after = isNested ? nullptr : before->splitBlock(call);
  for (Block &block : body)
    if (auto exit = dyn_cast<func::ReturnOp>(block.getTerminator())) {
      rewriter.setInsertionPoint(exit);
      if (isNested)
        rewriter.replaceOpWithNewOp<scf::YieldOp>(exit, exit.getOperands());
      else
        rewriter.replaceOpWithNewOp<cf::BranchOp>(exit, after,
                                                  exit.getOperands());
    }
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), call.getOperands()))
    argument.replaceAllUsesWith(operand);
  body.front().eraseArguments(0, body.getNumArguments());

  // Most regions hold one block only.
  if (isNested) {
    rewriter.setInsertionPoint(call);
    rewriter
        .replaceOpWithNewOp<scf::ExecuteRegionOp>(call, call.getResultTypes())
        .getRegion()
        .takeBody(body);
    return;
  }
  rewriter.setInsertionPointToEnd(before);
  cf::BranchOp::create(rewriter, call.getLoc(), &body.front());
  rewriter.inlineRegionBefore(body, after);
  for (Type type : call.getResultTypes())
    after->addArgument(type, call.getLoc());
  rewriter.replaceOp(call, after->getArguments());
}

/// Works from the top down, so each op is copied once for each place where it
/// ends up.
void inlineInto(func::FuncOp function, const SymbolTable &symbols) {
  // Last call first: splitting a block costs as much as its tail.
  SmallVector<func::CallOp> calls;
  auto remember = [&](func::CallOp call) { calls.push_back(call); };
  function.walk(remember);
  while (!calls.empty()) {
    func::CallOp call = calls.pop_back_val();
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (callee.isExternal())
      continue;
    OwningOpRef<func::FuncOp> copy = callee.clone();
    copy->walk(remember);
    spliceBody(call, copy->getBody());
  }
}

struct InlineCalls : impl::InlineCallsPassBase<InlineCalls> {
  void runOnOperation() override {
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    SymbolTable symbols(getOperation());
    if (failed(checkCalls(getOperation(), symbols)))
      return signalPassFailure();
    for (func::FuncOp function : functions)
      if (function.isPublic())
        inlineInto(function, symbols);
    for (func::FuncOp function : functions)
      if (!function.isPublic() && !function.isExternal())
        function.erase();
  }
};

} // namespace
} // namespace kiln
