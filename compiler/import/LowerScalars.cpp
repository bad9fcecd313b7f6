#include "compiler/import/Passes.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_LOWERSCALARSPASS
#include "compiler/import/Passes.h.inc"

namespace {

/// Most ops of `index` differ from those of `arith` only by a last letter.
std::string arithNameOf(StringRef indexName) {
  return "arith." + llvm::StringSwitch<std::string>(indexName)
                        .Case("casts", "index_cast")
                        .Case("castu", "index_castui")
                        .Default(indexName.str() + "i");
}

Value lowerIndex(ImplicitLocOpBuilder &b, Operation *op) {
  if (Attribute value; matchPattern(op, m_Constant(&value)))
    return arith::ConstantOp::create(b, cast<TypedAttr>(value));
  if (isa<index::SizeOfOp>(op))
    return arith::ConstantIndexOp::create(b, 64);
  if (auto compare = dyn_cast<index::CmpOp>(op))
    return arith::CmpIOp::create(
        b, *arith::symbolizeCmpIPredicate(stringifyEnum(compare.getPred())),
        compare.getLhs(), compare.getRhs());
  return b
      .OpBuilder::create(
          b.getLoc(),
          b.getStringAttr(arithNameOf(op->getName().stripDialect())),
          op->getOperands(), op->getResultTypes())
      ->getResult(0);
}

/// The real part is the low half, as it is in memory.
Value lowerBitcast(ImplicitLocOpBuilder &b, complex::BitcastOp op) {
  Value source = op.getOperand();
  if (source.getType() == op.getType())
    return source;
  auto pair = dyn_cast<ComplexType>(source.getType());
  Type part = (pair ? pair : cast<ComplexType>(op.getType())).getElementType();
  unsigned width = part.getIntOrFloatBitWidth();
  Type half = b.getIntegerType(width), whole = b.getIntegerType(2 * width);
  Value shift = arith::ConstantIntOp::create(b, whole, width);
  auto reinterpret = [&](Type type, Value value) {
    return b.createOrFold<arith::BitcastOp>(type, value);
  };
  if (pair) {
    Value low = arith::ExtUIOp::create(
        b, whole, reinterpret(half, complex::ReOp::create(b, source)));
    Value high = arith::ExtUIOp::create(
        b, whole, reinterpret(half, complex::ImOp::create(b, source)));
    high = arith::ShLIOp::create(b, high, shift);
    return reinterpret(op.getType(), arith::OrIOp::create(b, low, high));
  }
  Value bits = reinterpret(whole, source);
  Value real = reinterpret(part, arith::TruncIOp::create(b, half, bits));
  bits = arith::ShRUIOp::create(b, bits, shift);
  Value imaginary = reinterpret(part, arith::TruncIOp::create(b, half, bits));
  return complex::CreateOp::create(b, op.getType(), real, imaginary);
}

struct LowerScalars : impl::LowerScalarsPassBase<LowerScalars> {
  void runOnOperation() override {
    bool hasComplex = false;
    getOperation().walk([&](Operation *op) {
      hasComplex |= isa<complex::ComplexDialect>(op->getDialect());
      auto bitcast = dyn_cast<complex::BitcastOp>(op);
      if (!bitcast && !isa<index::IndexDialect>(op->getDialect()))
        return;
      ImplicitLocOpBuilder b(op->getLoc(), op);
      op->getResult(0).replaceAllUsesWith(bitcast ? lowerBitcast(b, bitcast)
                                                  : lowerIndex(b, op));
      op->erase();
    });
    if (!hasComplex)
      return;
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addPass(createConvertComplexToStandardPass());
    if (failed(runPipeline(pm, getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace kiln
