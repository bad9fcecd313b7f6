#include "compiler/import/Passes.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_INLINEGLOBALSPASS
#include "compiler/import/Passes.h.inc"

namespace {

LogicalResult replaceLoad(Operation *load, ml_program::GlobalOp global) {
  IRRewriter rewriter(load);
  auto value = cast<TypedAttr>(global.getValueAttr());
  Type type = load->getResult(0).getType();
  bool needsCast = value.getType() != type;
  if (!isa<IntegerAttr, FloatAttr, ElementsAttr>(value) ||
      (needsCast && !tensor::CastOp::areCastCompatible(value.getType(), type)))
    return global.emitError("global '")
           << global.getSymName() << "' has no value of type " << type;
  Value constant = arith::ConstantOp::create(rewriter, global.getLoc(), value);
  if (needsCast)
    constant = tensor::CastOp::create(rewriter, load->getLoc(), type, constant);
  rewriter.replaceOp(load, constant);
  return success();
}

struct InlineGlobals : impl::InlineGlobalsPassBase<InlineGlobals> {
  void runOnOperation() override {
    auto globals =
        llvm::to_vector(getOperation().getOps<ml_program::GlobalOp>());
    if (globals.empty())
      return;
    SymbolTableCollection symbols;
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op))
        return replaceLoad(op, load.getGlobalOp(symbols));
      if (auto load = dyn_cast<ml_program::GlobalLoadConstOp>(op))
        return replaceLoad(op, load.getGlobalOp(symbols));
      return success();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    for (ml_program::GlobalOp global : globals)
      global.erase();
  }
};

} // namespace
} // namespace kiln
