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

/// A scalar, or a splat if `like` is a vector.
Value constantLike(ImplicitLocOpBuilder &b, Value like, TypedAttr value) {
  if (auto vector = dyn_cast<VectorType>(like.getType()))
    value = DenseElementsAttr::get(vector, Attribute(value));
  return arith::ConstantOp::create(b, value);
}

/// `isnan`, `isinf`, `isfinite` and `isnormal`.
Value lowerClassTest(ImplicitLocOpBuilder &b, Operation *op) {
  using enum arith::CmpFPredicate;
  Value x = op->getOperand(0);
  if (isa<math::IsNaNOp>(op))
    return arith::CmpFOp::create(b, UNO, x, x);
  auto type = cast<FloatType>(getElementTypeOrSelf(x));
  Value size = math::AbsFOp::create(b, x);
  auto compare = [&](arith::CmpFPredicate how, const APFloat &bound) -> Value {
    return arith::CmpFOp::create(
        b, how, size, constantLike(b, x, b.getFloatAttr(type, bound)));
  };
  Value test = compare(isa<math::IsInfOp>(op) ? OEQ : OLT,
                       APFloat::getInf(type.getFloatSemantics()));
  if (!isa<math::IsNormalOp>(op))
    return test;
  return arith::AndIOp::create(
      b, test,
      compare(OGE, APFloat::getSmallestNormalized(type.getFloatSemantics())));
}

/// `arith` leaves a shift by the width or more undefined. PyTorch and ONNX
/// shift all bits out, and their front ends rely on that.
void saturateShift(ImplicitLocOpBuilder &b, Operation *shift) {
  Value amount = shift->getOperand(1), result = shift->getResult(0);
  Type type = getElementTypeOrSelf(amount);
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (APInt known;
      matchPattern(amount, m_ConstantInt(&known)) && known.ult(width))
    return;
  Value most = constantLike(b, amount, b.getIntegerAttr(type, width - 1));
  shift->setOperand(1, arith::MinUIOp::create(b, amount, most));
  if (isa<arith::ShRSIOp>(shift))
    return;
  b.setInsertionPointAfter(shift);
  Value zero = constantLike(b, amount, b.getZeroAttr(type));
  Value fits =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ule, amount, most);
  auto choice = arith::SelectOp::create(b, fits, result, zero);
  result.replaceAllUsesExcept(choice, choice);
}

/// LLVM has every other atomic update.
bool isProduct(memref::AtomicRMWOp op) {
  return op.getKind() == arith::AtomicRMWKind::mulf ||
         op.getKind() == arith::AtomicRMWKind::muli;
}

Value lowerAtomic(ImplicitLocOpBuilder &b, memref::AtomicRMWOp op) {
  auto loop =
      memref::GenericAtomicRMWOp::create(b, op.getMemref(), op.getIndices());
  b.setInsertionPointToStart(loop.getBody());
  memref::AtomicYieldOp::create(
      b, arith::getReductionOp(op.getKind(), b, b.getLoc(),
                               loop.getCurrentValue(), op.getValue()));
  return loop;
}

void lower(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto replace = [&](ArrayRef<Value> results) {
    op->replaceAllUsesWith(results);
    op->erase();
  };
  if (isa<index::IndexDialect>(op->getDialect())) {
    replace(lowerIndex(b, op));
  } else if (auto bitcast = dyn_cast<complex::BitcastOp>(op)) {
    replace(lowerBitcast(b, bitcast));
  } else if (isa<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp,
                 math::IsNormalOp>(op)) {
    replace(lowerClassTest(b, op));
  } else if (auto clamp = dyn_cast<math::ClampFOp>(op)) {
    Value capped =
        arith::MinimumFOp::create(b, clamp.getValue(), clamp.getMax());
    replace({arith::MaximumFOp::create(b, capped, clamp.getMin())});
  } else if (auto both = dyn_cast<math::SincosOp>(op)) {
    replace({math::SinOp::create(b, both.getOperand()),
             math::CosOp::create(b, both.getOperand())});
  } else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op);
             atomic && isProduct(atomic)) {
    replace(lowerAtomic(b, atomic));
  } else if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) {
    saturateShift(b, op);
  }
}

struct LowerScalars : impl::LowerScalarsPassBase<LowerScalars> {
  void runOnOperation() override {
    bool hasComplex = false;
    getOperation().walk([&](Operation *op) {
      hasComplex |= isa<complex::ComplexDialect>(op->getDialect());
      lower(op);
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
