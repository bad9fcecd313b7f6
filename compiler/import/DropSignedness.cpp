#include "compiler/import/Passes.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_DROPSIGNEDNESSPASS
#include "compiler/import/Passes.h.inc"

namespace {

bool hasSign(Type type) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  return integer && !integer.isSignless();
}

/// Every value is a result, or comes from one or from a function's argument.
bool needsWork(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return llvm::any_of(function.getArgumentTypes(), hasSign) ||
           llvm::any_of(function.getResultTypes(), hasSign);
  return llvm::any_of(op->getResultTypes(), hasSign) ||
         isa<UnrealizedConversionCastOp>(op);
}

void markUnsigned(func::FuncOp function) {
  auto mark = UnitAttr::get(function.getContext());
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    if (getElementTypeOrSelf(type).isUnsignedInteger())
      function.setArgAttr(i, "kiln.unsigned", mark);
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    if (getElementTypeOrSelf(type).isUnsignedInteger())
      function.setResultAttr(i, "kiln.unsigned", mark);
}

void makeSignless(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType type) -> Type {
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  replacer.addReplacement([&](IntegerAttr value) -> Attribute {
    return IntegerAttr::get(replacer.replace(value.getType()),
                            value.getValue());
  });
  replacer.addReplacement([&](DenseElementsAttr value) -> Attribute {
    return value.bitcast(replacer.replace(value.getElementType()));
  });
  replacer.addReplacement([&](DenseResourceElementsAttr value) -> Attribute {
    return DenseResourceElementsAttr::get(
        cast<ShapedType>(replacer.replace(value.getType())),
        value.getRawHandle());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

WalkResult removeCast(UnrealizedConversionCastOp op) {
  if (op.getInputs().getTypes() != op.getResultTypes())
    return op.emitError("kiln cannot cast ")
           << op.getInputs().getTypes() << " to " << op.getResultTypes();
  op.replaceAllUsesWith(op.getInputs());
  op.erase();
  return success();
}

struct DropSignedness : impl::DropSignednessPassBase<DropSignedness> {
  void runOnOperation() override {
    WalkResult search = getOperation().walk([](Operation *op) {
      return needsWork(op) ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      return;
    llvm::for_each(getOperation().getOps<func::FuncOp>(), markUnsigned);
    makeSignless(getOperation());
    if (getOperation().walk(removeCast).wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace kiln
