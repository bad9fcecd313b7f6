#include "compiler/base/DeadOps.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/ControlFlow.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Upstream.h"

#include "mlir/Dialect/MemRef/Transforms/Passes.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// A dense allocation, viewed with the layout of `type`.
FailureOr<Value> allocateLike(OpBuilder &builder, Location loc, MemRefType type,
                              ValueRange sizes) {
  MemRefType dense = denseType(type);
  if (type.getLayout().isIdentity() ||
      (!type.hasStaticShape() &&
       memref::CastOp::areCastCompatible(Type(dense), Type(type))))
    return builder.createOrFold<memref::CastOp>(
        loc, type, memref::AllocOp::create(builder, loc, dense, sizes));

  SmallVector<int64_t> strides;
  int64_t offset = 0;
  auto isNegative = [](int64_t number) { return number < 0; };
  if (!type.hasStaticShape() ||
      failed(type.getStridesAndOffset(strides, offset)) || offset < 0 ||
      llvm::any_of(strides, isNegative))
    return emitError(loc, "kiln cannot allocate a buffer with the layout of ")
           << type;
  int64_t elements = offset + 1;
  for (auto [extent, stride] : llvm::zip(type.getShape(), strides))
    elements += std::max<int64_t>(extent - 1, 0) * stride;
  Value flat = memref::AllocOp::create(
      builder, loc, MemRefType::get({elements}, type.getElementType()));
  return Value(memref::ReinterpretCastOp::create(
      builder, loc, type, flat, offset, type.getShape(), strides));
}

LogicalResult normalize(Operation *op, SymbolTable &symbols,
                        ConstantPool &constants) {
  IRRewriter rewriter(op);
  Location loc = op->getLoc();
  // kiln places buffers itself, so no access may count on their alignment.
  if (isa<memref::MemRefDialect, vector::VectorDialect>(op->getDialect()) &&
      !isa<memref::AssumeAlignmentOp>(op))
    op->removeAttr("alignment");
  if (isa<memref::DeallocOp>(op)) {
    op->erase();
  } else if (isa<bufferization::DeallocOp>(op)) {
    // Its results tell what is still to be freed.
    Value never = arith::ConstantIntOp::create(rewriter, loc, 0, 1);
    rewriter.replaceOp(op, SmallVector<Value>(op->getNumResults(), never));
  } else if (isa<memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(op)) {
    rewriter.replaceOp(op, op->getOperands());
  } else if (auto scope = dyn_cast<memref::AllocaScopeOp>(op)) {
    Operation *exit = scope.getBodyRegion().front().getTerminator();
    rewriter.inlineBlockBefore(exit->getBlock(), op);
    rewriter.replaceOp(op, exit->getOperands());
    exit->erase();
  } else if (auto get = dyn_cast<memref::GetGlobalOp>(op)) {
    auto global = symbols.lookup<memref::GlobalOp>(get.getName());
    rewriter.replaceOp(
        op, constants.bufferOf(rewriter, loc, global.getConstantInitValue()));
  } else if (auto clone = dyn_cast<bufferization::CloneOp>(op)) {
    rewriter.replaceOp(
        op, rewriter.createOrFold<memref::CastOp>(
                loc, clone.getType(),
                copyOf(rewriter, loc, clone.getType(), clone.getInput())));
  } else if (isa<memref::AllocaOp>(op) ||
             (isa<memref::AllocOp>(op) && !isDense(op->getResult(0)))) {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    FailureOr<Value> buffer =
        allocateLike(rewriter, loc, type,
                     op->getOperands().take_front(type.getNumDynamicDims()));
    if (failed(buffer))
      return failure();
    if (isa<memref::AllocaOp>(op))
      rootOf(*buffer).getDefiningOp()->setAttr(kWasAllocaAttr,
                                               rewriter.getUnitAttr());
    rewriter.replaceOp(op, *buffer);
  }
  return success();
}

/// Returns whether anything changed.
bool resolveChoices(func::FuncOp function) {
  DominanceInfo dominance(function);
  bool changed = false;
  forEachValue(function, [&](Value value) {
    if (!isa<MemRefType>(value.getType()) || value.use_empty())
      return;
    if (Value sole = soleChoice(value, incomingValues(value), dominance)) {
      value.replaceAllUsesWith(sole);
      changed = true;
    }
  });
  return changed;
}

/// Takes the buffers that nothing uses any more out of structured control flow.
void dropUnusedResults(func::FuncOp function) {
  SmallVector<Operation *> carriers;
  function.walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) &&
        llvm::any_of(op->getResults(), [](Value result) {
          return isa<MemRefType>(result.getType()) && result.use_empty();
        }))
      carriers.push_back(op);
  });
  if (carriers.empty())
    return;
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  scf::ForOp::getCanonicalizationPatterns(patterns, context);
  scf::IfOp::getCanonicalizationPatterns(patterns, context);
  scf::WhileOp::getCanonicalizationPatterns(patterns, context);
  (void)applyOpPatternsGreedily(
      carriers, std::move(patterns),
      withoutFolding().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

} // namespace

LogicalResult simplifyBuffers(ModuleOp module, Compilation &compilation) {
  if (holdsOp(module, llvm::IsaPred<memref::ReallocOp>) &&
      failed(runPasses(module, memref::createExpandReallocPass())))
    return failure();
  SymbolTable symbols(module);
  ConstantPool constants(compilation, "global");
  WalkResult walk = module.walk([&](Operation *op) -> WalkResult {
    return normalize(op, symbols, constants);
  });
  if (walk.wasInterrupted())
    return failure();
  for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function) {
      op.erase();
      continue;
    }
    while (resolveChoices(function)) {
    }
    dropUnusedResults(function);
    eraseDeadOps(function);
  }
  return success();
}

} // namespace kiln::host
