#include "compiler/expr/Compute.h"

#include "llvm/IR/Instructions.h"

#include <cmath>

#pragma STDC FP_CONTRACT OFF

namespace kiln {
namespace {

uint64_t asUnsigned(Scalar type, Bits bits) {
  return bits & llvm::maxUIntN(bitsOf(type));
}

template <typename Float> Float extreme(Float a, Float b, bool greatest) {
  if (a == b)
    return std::signbit(a) == greatest ? b : a;
  return (a > b) == greatest ? a : b;
}

template <typename Float> Float computeFloat(Op op, Float a, Float b, Float c) {
  switch (op) {
  case Op::Add:
    return a + b;
  case Op::Sub:
    return a - b;
  case Op::Mul:
    return a * b;
  case Op::Div:
    return a / b;
  case Op::Abs:
    return std::abs(a);
  case Op::Neg:
    return -a;
  case Op::Sqrt:
    return std::sqrt(a);
  case Op::Floor:
    return std::floor(a);
  case Op::Ceil:
    return std::ceil(a);
  case Op::RoundToZero:
    return std::trunc(a);
  case Op::RoundAway:
    return std::round(a);
  case Op::RoundEven:
    return std::nearbyint(a);
  case Op::Minimum:
  case Op::Maximum:
    return std::isunordered(a, b) ? a + b : extreme(a, b, op == Op::Maximum);
  case Op::MinNum:
  case Op::MaxNum:
    if (std::isunordered(a, b))
      return std::isnan(a) ? b : a;
    return extreme(a, b, op == Op::MaxNum);
  case Op::CopySign:
    return std::copysign(a, b);
  case Op::Fma:
    return std::fma(a, b, c);
  case Op::MulAdd:
    return a * b + c;
  default:
    llvm_unreachable("not a float operation");
  }
}

uint64_t computeInteger(Op op, Scalar type, Bits a, Bits b) {
  uint64_t x = asUnsigned(type, a), y = asUnsigned(type, b);
  unsigned shift = y & (bitsOf(type) - 1);
  switch (op) {
  case Op::Add:
    return x + y;
  case Op::Sub:
    return x - y;
  case Op::Mul:
    return x * y;
  case Op::Abs:
    return a < 0 ? -x : x;
  case Op::FloorDiv:
    return llvm::divideFloorSigned(a, std::max<Bits>(b, 1));
  case Op::FloorMod:
    return llvm::mod(a, std::max<Bits>(b, 1));
  case Op::DivS:
    return b == 0 ? a : b == -1 ? -x : a / b;
  case Op::RemS:
    return b == 0 || b == -1 ? 0 : a % b;
  case Op::DivU:
    return x / std::max<uint64_t>(y, 1);
  case Op::RemU:
    return x % std::max<uint64_t>(y, 1);
  case Op::And:
    return x & y;
  case Op::Or:
    return x | y;
  case Op::Xor:
    return x ^ y;
  case Op::Shl:
    return x << shift;
  case Op::ShrS:
    return a >> shift;
  case Op::ShrU:
    return x >> shift;
  case Op::MinS:
    return std::min(a, b);
  case Op::MaxS:
    return std::max(a, b);
  case Op::MinU:
    return std::min(x, y);
  case Op::MaxU:
    return std::max(x, y);
  default:
    llvm_unreachable("not an integer operation");
  }
}

bool computeCompare(Predicate predicate, Scalar type, Bits a, Bits b) {
  if (!isFloat(type))
    return llvm::ICmpInst::compare(llvm::APInt(64, a), llvm::APInt(64, b),
                                   predicate);
  // A float predicate has one bit each for equal, greater, less and unordered.
  double x = toDouble(type, a), y = toDouble(type, b);
  return predicate & (x == y ? 1 : x > y ? 2 : x < y ? 4 : 8);
}

template <typename Integer> Bits integerToFloat(Scalar type, Integer value) {
  // Through double, a wide integer would be rounded twice.
  return fromDouble(type, type == Scalar::F32 ? float(value) : double(value));
}

uint64_t computeCast(Op op, Scalar from, Scalar to, Bits x) {
  switch (op) {
  case Op::ZeroExtend:
    return asUnsigned(from, x);
  case Op::FloatCast:
    return fromDouble(to, toDouble(from, x));
  case Op::SignedToFloat:
    return integerToFloat(to, x);
  case Op::UnsignedToFloat:
    return integerToFloat(to, asUnsigned(from, x));
  case Op::FloatToSigned:
  case Op::FloatToUnsigned: {
    // Out of range, the program has no defined result.
    double value = toDouble(from, x);
    if (value >= 0x1p63 && value < 0x1p64)
      return uint64_t(value);
    return value >= -0x1p63 && value < 0x1p63 ? int64_t(value) : 0;
  }
  default:
    return x;
  }
}

uint64_t computeRaw(const Node &node, ArrayRef<Bits> operands) {
  auto operand = [&](size_t i) {
    return i < operands.size() ? operands[i] : 0;
  };
  if (node.op == Op::Sum || node.op == Op::Product) {
    uint64_t result = node.op == Op::Sum ? node.value : 1;
    for (auto [i, bits] : llvm::enumerate(operands))
      result = node.op == Op::Sum ? result + uint64_t(bits) * node.numbers[i]
                                  : result * bits;
    return result;
  }
  if (node.op == Op::Select)
    return operands[operands[0] ? 1 : 2];
  Scalar from = node.args[0]->type;
  if (node.op == Op::Compare)
    return computeCompare(Predicate(node.value), from, operand(0), operand(1));
  if (node.op >= Op::SignExtend)
    return computeCast(node.op, from, node.type, operand(0));
  if (!isFloat(from))
    return computeInteger(node.op, from, operand(0), operand(1));
  auto real = [&](size_t i) { return toDouble(from, operand(i)); };
  return fromDouble(
      from, from == Scalar::F64
                ? computeFloat<double>(node.op, real(0), real(1), real(2))
                : computeFloat<float>(node.op, real(0), real(1), real(2)));
}

} // namespace

Bits compute(const Node &node, ArrayRef<Bits> operands) {
  return normalize(node.type, computeRaw(node, operands));
}

} // namespace kiln
