#include "compiler/host/LowerToLlvm.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// The `double` function for `op`, or nothing.
StringRef libmNameOf(Operation *op) {
  using namespace math;
  if (isa<PowFOp>(op))
    return "pow";
  if (isa<AcosOp, AcoshOp, AsinOp, AsinhOp, AtanOp, Atan2Op, AtanhOp, CbrtOp,
          CosOp, CoshOp, ErfOp, ErfcOp, ExpOp, Exp2Op, ExpM1Op, LogOp, Log10Op,
          Log1pOp, Log2Op, SinOp, SinhOp, TanOp, TanhOp>(op))
    return op->getName().stripDialect();
  return {};
}

Value callOnScalars(OpBuilder &builder, Location loc, StringRef name,
                    SmallVector<Value> arguments, SymbolTable &symbols) {
  Type type = arguments[0].getType();
  Type wide = type.isF64() ? type : builder.getF32Type();
  std::string symbol = name.str() + (wide.isF32() ? "f" : "");
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(symbol);
  if (!callee) {
    OpBuilder detached(builder.getContext());
    callee = LLVM::LLVMFuncOp::create(
        detached, loc, symbol,
        LLVM::LLVMFunctionType::get(wide,
                                    SmallVector<Type>(arguments.size(), wide)));
    // LLVM would fold a builtin with the host's libm.
    callee.setPassthroughAttr(builder.getStrArrayAttr({"nobuiltin"}));
    callee.setNoUnwind(true);
    callee.setWillReturn(true);
    callee.setMemoryEffectsAttr(LLVM::MemoryEffectsAttr::get(
        builder.getContext(),
        SmallVector<LLVM::ModRefInfo>(6, LLVM::ModRefInfo::NoModRef)));
    symbols.insert(callee);
  }
  if (type == wide)
    return LLVM::CallOp::create(builder, loc, callee, arguments).getResult();
  for (Value &argument : arguments)
    argument = arith::ExtFOp::create(builder, loc, wide, argument);
  return arith::TruncFOp::create(
      builder, loc, type,
      LLVM::CallOp::create(builder, loc, callee, arguments).getResult());
}

Value callOnLanes(OpBuilder &builder, Location loc, StringRef name,
                  ValueRange operands, SymbolTable &symbols) {
  auto type = dyn_cast<VectorType>(operands[0].getType());
  if (!type)
    return callOnScalars(builder, loc, name, operands, symbols);
  Value result = operands[0];
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  for (int64_t lane = 0; lane < type.getNumElements(); ++lane) {
    SmallVector<int64_t> position = delinearize(lane, strides);
    SmallVector<Value> arguments;
    for (Value operand : operands)
      arguments.push_back(
          vector::ExtractOp::create(builder, loc, operand, position));
    result = vector::InsertOp::create(
        builder, loc, callOnScalars(builder, loc, name, arguments, symbols),
        result, position);
  }
  return result;
}

} // namespace

void callLibm(ModuleOp module) {
  SymbolTable symbols(module);
  module.walk([&](Operation *op) {
    StringRef name = libmNameOf(op);
    if (name.empty())
      return;
    IRRewriter rewriter(op);
    rewriter.replaceOp(op, callOnLanes(rewriter, op->getLoc(), name,
                                       op->getOperands(), symbols));
  });
}

} // namespace kiln::host
