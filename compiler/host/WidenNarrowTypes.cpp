#include "compiler/host/LowerToLlvm.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace kiln::host {
namespace {

Type withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

/// Makes `op` take and give `wide` elements in place of `narrow` ones. The
/// operand `kept` stays as it is.
template <typename ExtendOp, typename TruncateOp>
void widen(Operation *op, Type narrow, Type wide, OpOperand *kept = nullptr) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  for (OpOperand &use : op->getOpOperands()) {
    Value value = use.get();
    if (&use == kept || getElementTypeOrSelf(value) != narrow)
      continue;
    Type type = withElement(value.getType(), wide);
    use.set(isa<MemRefType>(type)
                ? UnrealizedConversionCastOp::create(builder, loc, type, value)
                      .getResult(0)
                : Value(ExtendOp::create(builder, loc, type, value)));
  }
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    Type type = result.getType();
    result.setType(withElement(type, wide));
    auto truncate = TruncateOp::create(builder, loc, type, result);
    result.replaceAllUsesExcept(truncate, truncate);
  }
}

void widenAccess(Operation *op, Value buffer) {
  Type element = cast<ShapedType>(buffer.getType()).getElementType();
  if (!element.isInteger() || element.getIntOrFloatBitWidth() >= 8)
    return;
  using namespace vector;
  OpOperand *mask =
      llvm::TypeSwitch<Operation *, OpOperand *>(op)
          .Case<TransferReadOp, TransferWriteOp>([](auto transfer) {
            return transfer.getMask() ? &transfer.getMaskMutable()[0] : nullptr;
          })
          .Case<MaskedLoadOp, MaskedStoreOp, GatherOp, ScatterOp, ExpandLoadOp,
                CompressStoreOp>(
              [](auto access) { return &access.getMaskMutable(); })
          .Default(nullptr);
  widen<arith::ExtUIOp, arith::TruncIOp>(
      op, element, IntegerType::get(op->getContext(), 8), mask);
}

bool roundsToBfloat(Operation *op) {
  using namespace arith;
  return isa<AddFOp, SubFOp, MulFOp, DivFOp, RemFOp, MaximumFOp, MinimumFOp,
             MaxNumFOp, MinNumFOp, SIToFPOp, UIToFPOp, math::FmaOp,
             math::SqrtOp, math::RsqrtOp>(op) &&
         getElementTypeOrSelf(op->getResult(0)).isBF16();
}

} // namespace

void widenNarrowTypes(ModuleOp module) {
  Builder builder(module.getContext());
  bool holdsBfloat = false;
  module.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      holdsBfloat |= getElementTypeOrSelf(type).isBF16();
    if (roundsToBfloat(op))
      widen<arith::ExtFOp, arith::TruncFOp>(op, builder.getBF16Type(),
                                            builder.getF32Type());
    if (!isa<vector::VectorDialect>(op->getDialect()) || isMemoryEffectFree(op))
      return;
    for (Value operand : op->getOperands())
      if (isa<MemRefType>(operand.getType()))
        return widenAccess(op, operand);
  });
  if (!holdsBfloat)
    return;
  RewritePatternSet patterns(module.getContext());
  arith::populateExpandBFloat16Patterns(patterns);
  walkAndApplyPatterns(module, std::move(patterns));
}

} // namespace kiln::host
