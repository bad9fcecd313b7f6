#include "compiler/host/LowerToLlvm.h"

#include "compiler/host/Buffers.h"
#include "compiler/host/Upstream.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/InstIterator.h"

using namespace mlir;

namespace kiln::host {
namespace {

bool isLlvm(Operation *op) {
  return isa<LLVM::LLVMDialect>(op->getDialect()) ||
         isa<ModuleOp, UnrealizedConversionCastOp>(op);
}

void lowerToLoops(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  // Upstream would call its runtime for a strided copy.
  module.walk([&](memref::CopyOp copy) {
    rewriter.setInsertionPoint(copy);
    rewriter.replaceOpWithNewOp<linalg::CopyOp>(copy, copy.getSource(),
                                                copy.getTarget());
  });
  module.walk([&](linalg::LinalgOp loops) {
    rewriter.setInsertionPoint(loops);
    if (succeeded(linalg::linalgOpToLoops(rewriter, loops)))
      loops.erase();
  });
}

LogicalResult lowerVectors(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerParallel);
  vector::populateVectorScanLoweringPatterns(patterns);
  vector::populateVectorTransferPermutationMapLoweringPatterns(patterns);
  // Loops over a vector's rows would pass it through the stack.
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
  (void)applyPatternsGreedily(module, std::move(patterns));
  return runPasses(module, createConvertVectorToLLVMPass());
}

void hoistAllocas(llvm::Function &function) {
  llvm::BasicBlock &entry = function.getEntryBlock();
  for (llvm::BasicBlock &block : function)
    for (llvm::Instruction &instruction : llvm::make_early_inc_range(block))
      if (isa<llvm::AllocaInst>(instruction))
        instruction.moveBefore(entry, entry.begin());
}

/// Upstream's `generic_atomic_rmw` exchanges floats, which LLVM does not take.
void exchangeAsIntegers(llvm::Function &function) {
  for (llvm::Instruction &instruction :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *old = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
    llvm::Type *real = old ? old->getNewValOperand()->getType() : nullptr;
    if (!real || !real->isFloatingPointTy())
      continue;
    llvm::IRBuilder<> b(old);
    llvm::Type *bits = b.getIntNTy(real->getScalarSizeInBits());
    llvm::Value *wanted = b.CreateBitCast(old->getCompareOperand(), bits);
    llvm::Value *outcome = b.CreateAtomicCmpXchg(
        old->getPointerOperand(), wanted,
        b.CreateBitCast(old->getNewValOperand(), bits), old->getAlign(),
        old->getSuccessOrdering(), old->getFailureOrdering());
    llvm::Value *pair = b.CreateInsertValue(
        llvm::PoisonValue::get(old->getType()),
        b.CreateBitCast(b.CreateExtractValue(outcome, 0), real), 0);
    old->replaceAllUsesWith(
        b.CreateInsertValue(pair, b.CreateExtractValue(outcome, 1), 1));
    old->eraseFromParent();
  }
}

} // namespace

struct LlvmLowering::Patterns {
  explicit Patterns(MLIRContext *context)
      : converter(context), target(*context) {
    RewritePatternSet set(context);
    populateAffineToStdConversionPatterns(set);
    populateSCFToControlFlowConversionPatterns(set);
    arith::populateCeilFloorDivExpandOpsPatterns(set);
    arith::populateArithToLLVMConversionPatterns(converter, set);
    cf::populateControlFlowToLLVMConversionPatterns(converter, set);
    ub::populateUBToLLVMConversionPatterns(converter, set);
    populateComplexToLLVMConversionPatterns(converter, set);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, set);
    populateFuncToLLVMConversionPatterns(converter, set);
    populateMathToLLVMConversionPatterns(converter, set);
    toLlvm = std::move(set);
    target.addLegalDialect<LLVM::LLVMDialect>();
    // A yield goes with the op around it.
    target.addLegalOp<ModuleOp, UnrealizedConversionCastOp, scf::YieldOp>();

    RewritePatternSet views(context);
    memref::populateExpandStridedMetadataPatterns(views);
    expandViews = std::move(views);
  }

  LLVMTypeConverter converter;
  ConversionTarget target;
  FrozenRewritePatternSet expandViews;
  FrozenRewritePatternSet toLlvm;
};

LlvmLowering::LlvmLowering() { context.setDiscardValueNames(true); }
LlvmLowering::~LlvmLowering() = default;

LogicalResult LlvmLowering::lower(ModuleOp module) {
  if (!patterns)
    patterns = std::make_unique<Patterns>(module.getContext());
  lowerToLoops(module);
  // From here on, folding is safe.
  callLibm(module);
  if (holdsOp(module, llvm::IsaPred<math::IPowIOp, math::FPowIOp>) &&
      failed(runPasses(module, createConvertMathToFuncs())))
    return failure();
  widenNarrowTypes(module);
  if (holdsOp(module, llvm::IsaPred<memref::SubViewOp, memref::ExpandShapeOp,
                                    memref::CollapseShapeOp>))
    (void)applyPatternsGreedily(module, patterns->expandViews);
  if (holdsDialect<vector::VectorDialect>(module) &&
      failed(lowerVectors(module)))
    return failure();
  // Some folders make constants that the conversion would not see.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
  return applyPartialConversion(module, patterns->target, patterns->toLlvm,
                                config);
}

std::unique_ptr<llvm::Module> LlvmLowering::translate(ModuleOp module) {
  if (holdsOp(module, std::not_fn(isLlvm)) && failed(lower(module)))
    return nullptr;
  SmallVector<UnrealizedConversionCastOp> casts;
  WalkResult walk = module.walk([&](Operation *op) -> WalkResult {
    if (auto cast = dyn_cast<UnrealizedConversionCastOp>(op))
      casts.push_back(cast);
    if (isLlvm(op))
      return WalkResult::advance();
    return emitError(op->getLoc(), "kiln cannot compile this '")
           << op->getName() << "'";
  });
  if (walk.wasInterrupted())
    return nullptr;
  reconcileUnrealizedCasts(casts);
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context, "kiln",
                              /*disableVerification=*/true);
  if (!translated)
    return nullptr;
  for (llvm::Function &function : *translated) {
    if (function.isDeclaration())
      continue;
    hoistAllocas(function);
    exchangeAsIntegers(function);
    if (function.hasLinkOnceODRLinkage())
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  return translated;
}

} // namespace kiln::host
