#include "compiler/graph/ScalarOps.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Math.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

using namespace mlir;

namespace kiln {
namespace {

/// Higher powers by multiplication would lose more than libm does.
constexpr int64_t kMaxPower = 8;

std::optional<Op> plainOpNamed(StringRef name) {
  static const llvm::StringMap<Op> ops = {{"arith.addf", Op::Add},
                                          {"arith.addi", Op::Add},
                                          {"arith.subf", Op::Sub},
                                          {"arith.subi", Op::Sub},
                                          {"arith.mulf", Op::Mul},
                                          {"arith.muli", Op::Mul},
                                          {"arith.divf", Op::Div},
                                          {"arith.negf", Op::Neg},
                                          {"arith.divsi", Op::DivS},
                                          {"arith.divui", Op::DivU},
                                          {"arith.remsi", Op::RemS},
                                          {"arith.remui", Op::RemU},
                                          {"arith.andi", Op::And},
                                          {"arith.ori", Op::Or},
                                          {"arith.xori", Op::Xor},
                                          {"arith.shli", Op::Shl},
                                          {"arith.shrsi", Op::ShrS},
                                          {"arith.shrui", Op::ShrU},
                                          {"arith.minsi", Op::MinS},
                                          {"arith.maxsi", Op::MaxS},
                                          {"arith.minui", Op::MinU},
                                          {"arith.maxui", Op::MaxU},
                                          {"arith.minimumf", Op::Minimum},
                                          {"arith.maximumf", Op::Maximum},
                                          {"arith.minnumf", Op::MinNum},
                                          {"arith.maxnumf", Op::MaxNum},
                                          {"arith.extsi", Op::SignExtend},
                                          {"arith.extui", Op::ZeroExtend},
                                          {"arith.trunci", Op::Truncate},
                                          {"arith.sitofp", Op::SignedToFloat},
                                          {"arith.uitofp", Op::UnsignedToFloat},
                                          {"arith.fptosi", Op::FloatToSigned},
                                          {"arith.fptoui", Op::FloatToUnsigned},
                                          {"math.absf", Op::Abs},
                                          {"math.absi", Op::Abs},
                                          {"math.sqrt", Op::Sqrt},
                                          {"math.floor", Op::Floor},
                                          {"math.ceil", Op::Ceil},
                                          {"math.trunc", Op::RoundToZero},
                                          {"math.round", Op::RoundAway},
                                          {"math.roundeven", Op::RoundEven},
                                          {"math.copysign", Op::CopySign},
                                          {"math.fma", Op::Fma}};
  auto found = ops.find(name);
  return found == ops.end() ? std::nullopt : std::optional(found->second);
}

Predicate predicateOf(arith::CmpIPredicate predicate) {
  constexpr Predicate kPredicates[] = {
      Predicate::ICMP_EQ,  Predicate::ICMP_NE,  Predicate::ICMP_SLT,
      Predicate::ICMP_SLE, Predicate::ICMP_SGT, Predicate::ICMP_SGE,
      Predicate::ICMP_ULT, Predicate::ICMP_ULE, Predicate::ICMP_UGT,
      Predicate::ICMP_UGE};
  return kPredicates[unsigned(predicate)];
}

Predicate predicateOf(arith::CmpFPredicate predicate) {
  constexpr Predicate kPredicates[] = {
      Predicate::FCMP_FALSE, Predicate::FCMP_OEQ, Predicate::FCMP_OGT,
      Predicate::FCMP_OGE,   Predicate::FCMP_OLT, Predicate::FCMP_OLE,
      Predicate::FCMP_ONE,   Predicate::FCMP_ORD, Predicate::FCMP_UEQ,
      Predicate::FCMP_UGT,   Predicate::FCMP_UGE, Predicate::FCMP_ULT,
      Predicate::FCMP_ULE,   Predicate::FCMP_UNE, Predicate::FCMP_UNO,
      Predicate::FCMP_TRUE};
  return kPredicates[unsigned(predicate)];
}

Expr integerPower(Expr x, int64_t exponent) {
  if (exponent < 0)
    return 1 / integerPower(x, -exponent);
  if (exponent < 2)
    return exponent == 0 ? literal(x, 1) : x;
  Expr half = integerPower(x, exponent / 2);
  return exponent % 2 ? half * half * x : half * half;
}

/// Some exponents give a result that one operation rounds correctly.
Expr realPower(Expr x, Expr y) {
  if (y == literal(y, 2))
    return x * x;
  if (y == literal(y, -1))
    return 1 / x;
  if (y == literal(y, 0.5))
    return apply(Op::Abs, select(equal(x, literal(x, -INFINITY)), x,
                                 apply(Op::Sqrt, x)));
  return callMath(MathFunction::Pow, {x, y});
}

/// The quotient, one further in `direction` if it is inexact on that side of
/// zero.
Expr roundedQuotient(Expr x, Expr y, int direction) {
  if (x->type == Scalar::I64 && y->range.low > 0 && x->range.isBounded() &&
      y->range.isBounded())
    return direction < 0 ? floorDiv(x, y) : ceilDiv(x, y);
  Expr zero = literal(x, 0), rest = apply(Op::RemS, x, y);
  Expr isNegative = less(rest ^ y, zero);
  Expr moves = ~equal(rest, zero) & (direction < 0 ? isNegative : ~isNegative);
  return apply(Op::DivS, x, y) + select(moves, literal(x, direction), zero);
}

/// The ops that take several of ours.
Expr liftCompound(StringRef name, ArrayRef<Expr> args) {
  Expr x = args[0], y = args.back();
  if (name == "math.rsqrt")
    return 1 / apply(Op::Sqrt, x);
  if (name == "arith.floordivsi" || name == "arith.ceildivsi")
    return roundedQuotient(x, y, name == "arith.floordivsi" ? -1 : 1);
  if (name == "arith.ceildivui")
    return select(equal(x, literal(x, 0)), x, apply(Op::DivU, x - 1, y) + 1);
  if (name == "math.isnan")
    return compare(Predicate::FCMP_UNO, x, x);
  if (name == "math.isinf")
    return equal(apply(Op::Abs, x), literal(x, INFINITY));
  if (name == "math.isfinite")
    return less(apply(Op::Abs, x), literal(x, INFINITY));
  if (name == "math.fpowi" && y.is(Op::Const) && y->value >= -kMaxPower &&
      y->value <= kMaxPower)
    return integerPower(x, y->value);
  if (name == "math.powf")
    return realPower(x, y);
  if (name == "arith.remf")
    return callMath(MathFunction::Fmod, args);
  std::optional<MathFunction> function =
      name.consume_front("math.") ? mathFunctionNamed(name) : std::nullopt;
  return function ? callMath(*function, args) : Expr();
}

/// The ops that work on half floats as they are.
Expr liftMove(ExprPool &pool, Operation *op, Scalar type, ArrayRef<Expr> args) {
  return llvm::TypeSwitch<Operation *, Expr>(op)
      .Case([&](arith::ConstantOp constant) {
        auto real = dyn_cast<FloatAttr>(constant.getValue());
        APInt bits =
            real ? real.getValue().bitcastToAPInt()
                 : llvm::cast<IntegerAttr>(constant.getValue()).getValue();
        return pool.constant(type, bits.getZExtValue());
      })
      .Case([&](arith::SelectOp) { return select(args[0], args[1], args[2]); })
      .Case([&](arith::BitcastOp) { return cast(Op::Bitcast, type, args[0]); })
      .Case([&](arith::ExtFOp) { return cast(Op::FloatCast, type, args[0]); })
      .Case([&](arith::TruncFOp narrowing) {
        return narrowing.getRoundingmode() ? Expr()
                                           : cast(Op::FloatCast, type, args[0]);
      })
      .Case<arith::IndexCastOp, arith::IndexCastUIOp>([&](Operation *) {
        return cast(type != Scalar::I64           ? Op::Truncate
                    : isa<arith::IndexCastOp>(op) ? Op::SignExtend
                                                  : Op::ZeroExtend,
                    type, args[0]);
      })
      .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
          [&](auto affineOp) {
            AffineMap map = affineOp.getAffineMap();
            Expr result;
            for (AffineExpr e : map.getResults()) {
              Expr next = liftAffine(pool, e, args, map.getNumDims());
              result = !result                        ? next
                       : isa<affine::AffineMinOp>(op) ? minOf(result, next)
                                                      : maxOf(result, next);
            }
            return result;
          })
      .Default(Expr());
}

} // namespace

std::optional<Scalar> scalarOf(Type type) {
  if (type.isIndex())
    return Scalar::I64;
  for (Scalar integer :
       {Scalar::I1, Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64})
    if (type.isSignlessInteger(bitsOf(integer)))
      return integer;
  if (type.isF32() || type.isF64())
    return type.isF32() ? Scalar::F32 : Scalar::F64;
  if (type.isF16() || type.isBF16())
    return type.isF16() ? Scalar::F16 : Scalar::BF16;
  return std::nullopt;
}

Expr liftScalarOp(ExprPool &pool, Operation *op, ArrayRef<Expr> operands) {
  std::optional<Scalar> type = op->getNumResults() == 1
                                   ? scalarOf(op->getResult(0).getType())
                                   : std::nullopt;
  if (!type)
    return {};
  if (Expr moved = liftMove(pool, op, *type, operands);
      moved || operands.empty())
    return moved;

  Exprs args(llvm::map_range(operands, [](Expr x) {
    return isHalf(x->type) ? cast(Op::FloatCast, Scalar::F32, x) : x;
  }));
  StringRef name = op->getName().getStringRef();
  Expr result;
  if (auto integers = dyn_cast<arith::CmpIOp>(op))
    result = compare(predicateOf(integers.getPredicate()), args[0], args[1]);
  else if (auto floats = dyn_cast<arith::CmpFOp>(op))
    result = compare(predicateOf(floats.getPredicate()), args[0], args[1]);
  else if (std::optional<Op> plain = plainOpNamed(name))
    result = build(*plain, isHalf(*type) ? Scalar::F32 : *type, args);
  else
    result = liftCompound(name, args);
  return result && isHalf(*type) ? cast(Op::FloatCast, *type, result) : result;
}

Expr liftAffine(ExprPool &pool, AffineExpr e, ArrayRef<Expr> operands,
                unsigned dims) {
  if (auto constant = dyn_cast<AffineConstantExpr>(e))
    return pool.index(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(e))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(e))
    return operands[dims + symbol.getPosition()];
  auto binary = llvm::cast<AffineBinaryOpExpr>(e);
  Expr a = liftAffine(pool, binary.getLHS(), operands, dims);
  Expr b = liftAffine(pool, binary.getRHS(), operands, dims);
  switch (e.getKind()) {
  case AffineExprKind::Add:
    return a + b;
  case AffineExprKind::Mul:
    return a * b;
  case AffineExprKind::Mod:
    return floorMod(a, b);
  case AffineExprKind::FloorDiv:
    return floorDiv(a, b);
  default:
    return ceilDiv(a, b);
  }
}

} // namespace kiln
