#include "compiler/kernel/codegen/Instructions.h"

#include "compiler/expr/Math.h"
#include "compiler/kernel/ir/Routine.h"

#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;

namespace kiln {
namespace {

/// Emits one operation on operands of one width.
class Selector {
public:
  Selector(IRBuilder<> &builder, const Target &target, Expr e,
           ArrayRef<Value *> operands)
      : b(builder), target(target), e(e), operands(operands), x(operands[0]),
        y(operands.size() > 1 ? operands[1] : nullptr),
        lanes(lanesOf(operands.back())) {}

  Value *emit();

private:
  Type *typeOf(Scalar type) { return llvmTypeOf(b.getContext(), type, lanes); }
  Type *shaped(Type *element) { return x->getType()->getWithNewType(element); }
  Value *number(int64_t value) {
    return ConstantInt::getSigned(x->getType(), value);
  }
  Value *intrinsic(Intrinsic::ID id) {
    return b.CreateIntrinsic(id, {x->getType()}, operands);
  }

  Value *emitInteger();
  Value *emitDivision();
  Value *emitFloorDivision();
  Value *emitFloat();
  Value *emitExtreme();
  Value *emitCast();
  Value *widenHalf(Scalar from);
  Value *narrowToHalf(Value *wide);
  Value *emitLibmCall();
  Value *emitDot();

  IRBuilder<> &b;
  const Target &target;
  Expr e;
  ArrayRef<Value *> operands;
  Value *x, *y;
  unsigned lanes;
};

Value *Selector::emitFloorDivision() {
  Value *divisor = y;
  if (e[1]->range.low < 1)
    divisor = b.CreateBinaryIntrinsic(Intrinsic::smax, y, number(1));
  bool isMod = e.is(Op::FloorMod);
  auto opcode = isMod ? Instruction::URem : Instruction::UDiv;
  if (e[0]->range.within(0, INT32_MAX) && e[1]->range.high <= INT32_MAX) {
    Type *narrow = typeOf(Scalar::I32);
    return b.CreateZExt(b.CreateBinOp(opcode, b.CreateTrunc(x, narrow),
                                      b.CreateTrunc(divisor, narrow)),
                        x->getType());
  }
  if (e[0]->range.low >= 0)
    return b.CreateBinOp(opcode, x, divisor);
  // For a negative x, the quotient is ~(~x / divisor).
  Value *sign = b.CreateAShr(x, 63);
  Value *quotient =
      b.CreateXor(b.CreateUDiv(b.CreateXor(x, sign), divisor), sign);
  return isMod ? b.CreateSub(x, b.CreateMul(quotient, divisor)) : quotient;
}

/// Both sides of a select are evaluated, so a divisor that would trap is
/// made 1.
Value *Selector::emitDivision() {
  Value *one = ConstantInt::get(x->getType(), 1);
  Value *isZero = b.CreateICmpEQ(y, number(0));
  if (e.is(Op::DivU) || e.is(Op::RemU))
    return b.CreateBinOp(e.is(Op::DivU) ? Instruction::UDiv : Instruction::URem,
                         x, b.CreateSelect(isZero, one, y));
  Value *isMinusOne = b.CreateICmpEQ(y, number(-1));
  Value *divisor = b.CreateSelect(b.CreateOr(isZero, isMinusOne), one, y);
  if (e.is(Op::RemS))
    return b.CreateSRem(x, divisor);
  return b.CreateSelect(isMinusOne, b.CreateNeg(x), b.CreateSDiv(x, divisor));
}

Value *Selector::emitInteger() {
  auto shift = [&] { return b.CreateAnd(y, bitsOf(e->type) - 1); };
  switch (e->op) {
  case Op::Add:
    return b.CreateAdd(x, y);
  case Op::Sub:
    return b.CreateSub(x, y);
  case Op::Mul:
    return b.CreateMul(x, y);
  case Op::Abs:
    return b.CreateBinaryIntrinsic(Intrinsic::abs, x, b.getFalse());
  case Op::And:
    return b.CreateAnd(x, y);
  case Op::Or:
    return b.CreateOr(x, y);
  case Op::Xor:
    return b.CreateXor(x, y);
  case Op::Shl:
    return b.CreateShl(x, shift());
  case Op::ShrS:
    return b.CreateAShr(x, shift());
  case Op::ShrU:
    return b.CreateLShr(x, shift());
  case Op::MinS:
    return intrinsic(Intrinsic::smin);
  case Op::MaxS:
    return intrinsic(Intrinsic::smax);
  case Op::MinU:
    return intrinsic(Intrinsic::umin);
  case Op::MaxU:
    return intrinsic(Intrinsic::umax);
  case Op::FloorDiv:
  case Op::FloorMod:
    return emitFloorDivision();
  default:
    return emitDivision();
  }
}

/// x86's max and min give their second operand on a tie or a NaN. Taken both
/// ways round, they differ only there, and the bits of the two tell which.
Value *Selector::emitExtreme() {
  bool isMax = e.is(Op::Maximum);
  if (target.architecture != Architecture::X86)
    return intrinsic(isMax ? Intrinsic::maximum : Intrinsic::minimum);
  auto pick = [&](Value *first, Value *second) {
    Value *wins =
        isMax ? b.CreateFCmpOGT(first, second) : b.CreateFCmpOLT(first, second);
    return b.CreateSelect(wins, first, second);
  };
  if (e[1].is(Op::Const)) {
    double bound = toDouble(e->type, e[1]->value);
    if (bound != 0 && !std::isnan(bound))
      return pick(y, x);
  }
  Type *bits = shaped(b.getIntNTy(bitsOf(e->type)));
  Value *one = b.CreateBitCast(pick(x, y), bits);
  Value *other = b.CreateBitCast(pick(y, x), bits);
  Value *result = isMax ? b.CreateOr(b.CreateAnd(one, other),
                                     b.CreateSExt(b.CreateFCmpUNO(x, y), bits))
                        : b.CreateOr(one, other);
  return b.CreateBitCast(result, x->getType());
}

Value *Selector::emitFloat() {
  switch (e->op) {
  case Op::Add:
    return b.CreateFAdd(x, y);
  case Op::Sub:
    return b.CreateFSub(x, y);
  case Op::Mul:
    return b.CreateFMul(x, y);
  case Op::Div:
    return b.CreateFDiv(x, y);
  case Op::Neg:
    return b.CreateFNeg(x);
  case Op::Abs:
    return intrinsic(Intrinsic::fabs);
  case Op::Sqrt:
    return intrinsic(Intrinsic::sqrt);
  case Op::Floor:
    return intrinsic(Intrinsic::floor);
  case Op::Ceil:
    return intrinsic(Intrinsic::ceil);
  case Op::RoundToZero:
    return intrinsic(Intrinsic::trunc);
  case Op::RoundAway:
    return intrinsic(Intrinsic::round);
  case Op::RoundEven:
    return intrinsic(Intrinsic::roundeven);
  case Op::MinNum:
    return intrinsic(Intrinsic::minnum);
  case Op::MaxNum:
    return intrinsic(Intrinsic::maxnum);
  case Op::CopySign:
    return intrinsic(Intrinsic::copysign);
  case Op::Fma:
    return intrinsic(Intrinsic::fma);
  case Op::MulAdd:
    return target.hasFma ? intrinsic(Intrinsic::fma)
                         : b.CreateFAdd(b.CreateFMul(x, y), operands[2]);
  default:
    return emitExtreme();
  }
}

Value *Selector::widenHalf(Scalar from) {
  Type *single = typeOf(Scalar::F32);
  if (from == Scalar::F16)
    return b.CreateFPExt(b.CreateBitCast(x, shaped(b.getHalfTy())), single);
  return b.CreateBitCast(b.CreateShl(b.CreateZExt(x, typeOf(Scalar::I32)), 16),
                         single);
}

Value *Selector::narrowToHalf(Value *wide) {
  bool isBrain = e->type == Scalar::BF16;
  if (!isBrain || !wide->getType()->getScalarType()->isFloatTy())
    return b.CreateBitCast(
        b.CreateFPTrunc(wide,
                        shaped(isBrain ? b.getBFloatTy() : b.getHalfTy())),
        typeOf(e->type));
  // By hand, since the instructions for this flush denormals.
  Value *bits = b.CreateBitCast(wide, typeOf(Scalar::I32));
  Value *isOdd = b.CreateAnd(b.CreateLShr(bits, 16), 1);
  Value *rounded = b.CreateAdd(
      bits, b.CreateAdd(isOdd, ConstantInt::get(bits->getType(), 0x7fff)));
  Value *kept = b.CreateSelect(b.CreateFCmpUNO(wide, wide),
                               b.CreateOr(bits, 1 << 22), rounded);
  return b.CreateTrunc(b.CreateLShr(kept, 16), typeOf(e->type));
}

Value *Selector::emitCast() {
  Type *type = typeOf(e->type);
  switch (e->op) {
  case Op::SignExtend:
    return b.CreateSExt(x, type);
  case Op::ZeroExtend:
    return b.CreateZExt(x, type);
  case Op::Truncate:
    return b.CreateTrunc(x, type);
  case Op::SignedToFloat:
    return b.CreateSIToFP(x, type);
  case Op::UnsignedToFloat:
    return b.CreateUIToFP(x, type);
  // Out of range these are poison, which a guard around them must not spread.
  case Op::FloatToSigned:
    return b.CreateFreeze(b.CreateFPToSI(x, type));
  case Op::FloatToUnsigned:
    return b.CreateFreeze(b.CreateFPToUI(x, type));
  case Op::Bitcast:
    return b.CreateBitCast(x, type);
  default: {
    Value *wide = isHalf(e[0]->type) ? widenHalf(e[0]->type) : x;
    return isHalf(e->type) ? narrowToHalf(wide) : b.CreateFPCast(wide, type);
  }
  }
}

Value *Selector::emitLibmCall() {
  Type *element = x->getType()->getScalarType();
  std::string name(nameOf(MathFunction(e->value)));
  FunctionCallee callee = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      e->type == Scalar::F32 ? name + "f" : name,
      FunctionType::get(element, SmallVector<Type *>(operands.size(), element),
                        false));
  auto call = [&](ArrayRef<Value *> args) {
    CallInst *result = b.CreateCall(callee, args);
    result->setDoesNotThrow();
    result->setDoesNotAccessMemory();
    return result;
  };
  if (lanes == 1)
    return call(operands);
  Value *result = PoisonValue::get(x->getType());
  for (unsigned lane = 0; lane < lanes; ++lane) {
    SmallVector<Value *> args;
    for (Value *operand : operands)
      args.push_back(b.CreateExtractElement(operand, lane));
    result = b.CreateInsertElement(result, call(args), lane);
  }
  return result;
}

Value *Selector::emitDot() {
  auto byWidth = [&](std::array<Intrinsic::ID, 3> ids) {
    return ids[Log2_32(lanes) - 2];
  };
  auto call = [&](Intrinsic::ID id, SmallVector<Value *> args,
                  ArrayRef<Type *> overloads = {}) {
    Function *callee = Intrinsic::getOrInsertDeclaration(
        b.GetInsertBlock()->getModule(), id, overloads);
    for (auto [arg, parameter] : zip(args, callee->args()))
      arg = b.CreateBitCast(arg, parameter.getType());
    return b.CreateCall(callee, args);
  };
  Value *sum = operands[2];
  switch (DotKind(e->value)) {
  case DotKind::Int16Pairs:
    return b.CreateAdd(sum, call(byWidth({Intrinsic::x86_sse2_pmadd_wd,
                                          Intrinsic::x86_avx2_pmadd_wd,
                                          Intrinsic::x86_avx512_pmaddw_d_512}),
                                 {x, y}));
  case DotKind::Int8Quads:
    if (target.architecture == Architecture::AArch64)
      return call(Intrinsic::aarch64_neon_sdot, {sum, x, y},
                  {sum->getType(), FixedVectorType::get(b.getInt8Ty(), 16)});
    return call(byWidth({Intrinsic::x86_avx512_vpdpbusd_128,
                         Intrinsic::x86_avx512_vpdpbusd_256,
                         Intrinsic::x86_avx512_vpdpbusd_512}),
                {sum, x, y});
  case DotKind::Bf16Pairs:
    return call(byWidth({Intrinsic::x86_avx512bf16_dpbf16ps_128,
                         Intrinsic::x86_avx512bf16_dpbf16ps_256,
                         Intrinsic::x86_avx512bf16_dpbf16ps_512}),
                {sum, x, y});
  }
}

Value *Selector::emit() {
  if (e->op >= Op::SignExtend && e->op <= Op::Bitcast)
    return emitCast();
  switch (e->op) {
  case Op::Compare:
    return b.CreateCmp(Predicate(e->value), x, y);
  case Op::Select:
    return b.CreateSelect(x, y, operands[2]);
  case Op::Math:
    return emitLibmCall();
  case Op::Dot:
    return emitDot();
  default:
    return isFloat(e->type) ? emitFloat() : emitInteger();
  }
}

} // namespace

Type *llvmTypeOf(LLVMContext &context, Scalar type, unsigned lanes) {
  Type *element = type == Scalar::F32 ? Type::getFloatTy(context)
                  : type == Scalar::F64
                      ? Type::getDoubleTy(context)
                      : Type::getIntNTy(context, bitsOf(type));
  return lanes == 1 ? element : FixedVectorType::get(element, lanes);
}

unsigned lanesOf(Value *value) {
  auto *vector = dyn_cast<FixedVectorType>(value->getType());
  return vector ? vector->getNumElements() : 1;
}

Value *emitOperation(IRBuilder<> &builder, const Target &target, Expr e,
                     ArrayRef<Value *> operands) {
  return Selector(builder, target, e, operands).emit();
}

} // namespace kiln
