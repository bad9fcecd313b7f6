// What weights and masks commonly meet has a loop of its own, which the C++
// compiler vectorizes. The rest goes through `compute`, a lane at a time.

#include "compiler/fold/Lanes.h"

#include "compiler/expr/Compute.h"

#include <bit>
#include <cmath>
#include <cstring>

#pragma STDC FP_CONTRACT OFF

namespace kiln::fold {

Bits Lanes::get(size_t lane) const {
  return withWord(bytesOf(type), [&]<typename Word>(Word word) {
    std::memcpy(&word, as<Word>() + (isUniform() ? 0 : lane), sizeof word);
    return normalize(type, word);
  });
}

void Lanes::set(size_t lane, Bits bits) const {
  withWord(bytesOf(type), [&]<typename Word>(Word word) {
    word = type == Scalar::I1 ? bits & 1 : bits;
    std::memcpy(as<Word>() + lane, &word, sizeof word);
  });
}

void Lanes::fill(Bits bits) const {
  withWord(bytesOf(type), [&]<typename Word>(Word) {
    Word chunk[kChunk];
    std::fill_n(chunk, kChunk, type == Scalar::I1 ? bits & 1 : bits);
    for (size_t i = 0; i < chunks(); ++i)
      std::memcpy(data + i * sizeof chunk, chunk, sizeof chunk);
  });
}

namespace {

/// Goes through lanes by chunks, staying on the only chunk of a uniform value.
template <typename T> struct Cursor {
  explicit Cursor(Lanes lanes)
      : at(lanes.data), step(lanes.isUniform() ? 0 : kChunk * sizeof(T)) {}

  T operator[](size_t i) const {
    T value;
    std::memcpy(&value, at + i * sizeof(T), sizeof(T));
    return value;
  }
  void advance() { at += step; }

  const std::byte *at;
  size_t step;
};

template <typename Function, typename... In>
void mapChunks(Function function, Lanes result, Cursor<In>... in) {
  decltype(function(In()...)) chunk[kChunk];
  std::byte *out = result.data;
  for (size_t left = result.chunks(); left--; out += sizeof chunk) {
#pragma unroll
    for (size_t i = 0; i < kChunk; ++i)
      chunk[i] = function(in[i]...);
    std::memcpy(out, chunk, sizeof chunk);
    (in.advance(), ...);
  }
}

/// The lanes of one operation.
struct Operation {
  /// Applies `function` to operands of the C++ types `In`.
  template <typename... In, typename Function>
  Step map(Function function) const {
    const Lanes *next = operands.data();
    std::tuple<Cursor<In>...> cursors{Cursor<In>(*next++)...};
    return [function, cursors, result = result] {
      std::apply([&](auto... in) { mapChunks(function, result, in...); },
                 cursors);
    };
  }

  ArrayRef<Lanes> operands;
  Lanes result;
};

uint16_t singleToBFloat(uint32_t x) {
  bool isNaN = int32_t(x & 0x7fffffff) > 0x7f800000;
  // A signed shift lets x86 narrow the lanes with one instruction.
  return int32_t(isNaN ? x | 0x400000 : x + 0x7fff + (x >> 16 & 1)) >> 16;
}

uint32_t halfToSingle(uint16_t x) {
  int32_t size = (x & 0x7fff) << 13;
  uint32_t denormal = std::bit_cast<uint32_t>(float(size) * 0x1p-37f);
  uint32_t normal = size + ((size >= 0x1f << 23 ? 224 : 112) << 23);
  return (size < 1 << 23 ? denormal : normal) | uint32_t(x & 0x8000) << 16;
}

uint16_t singleToHalf(uint32_t x) {
  int32_t size = x & 0x7fffffff;
  // The last place of 0.5 is that of a denormal half.
  uint32_t denormal = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + .5f);
  uint32_t normal = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  uint32_t beyond = size > 0x7f800000 ? 0x7e00 | (size >> 13 & 0x3ff) : 0x7c00;
  return (size < 113 << 23   ? denormal
          : size < 143 << 23 ? normal
                             : beyond) |
         (x >> 16 & 0x8000);
}

constexpr unsigned castKey(Op op, Scalar from, Scalar to) {
  return unsigned(op) << 16 | unsigned(from) << 8 | unsigned(to);
}

template <typename From, typename To> Step convert(Operation operation) {
  return operation.map<From>([](From x) { return To(x); });
}

Step castStep(Op op, Operation operation) {
  using enum Scalar;
  if (op == Op::Bitcast)
    return copyStep(operation.operands[0], operation.result);
  switch (castKey(op, operation.operands[0].type, operation.result.type)) {
  case castKey(Op::FloatCast, F32, BF16):
    return operation.map<uint32_t>([](auto x) { return singleToBFloat(x); });
  case castKey(Op::FloatCast, BF16, F32):
    return operation.map<uint16_t>([](uint32_t x) { return x << 16; });
  case castKey(Op::FloatCast, F32, F16):
    return operation.map<uint32_t>([](auto x) { return singleToHalf(x); });
  case castKey(Op::FloatCast, F16, F32):
    return operation.map<uint16_t>([](auto x) { return halfToSingle(x); });
  case castKey(Op::FloatCast, F32, F64):
    return convert<float, double>(operation);
  case castKey(Op::FloatCast, F64, F32):
    return convert<double, float>(operation);
  case castKey(Op::SignExtend, I8, I16):
    return convert<int8_t, int16_t>(operation);
  case castKey(Op::SignExtend, I8, I32):
    return convert<int8_t, int32_t>(operation);
  case castKey(Op::ZeroExtend, I8, I16):
    return convert<uint8_t, int16_t>(operation);
  case castKey(Op::ZeroExtend, I8, I32):
    return convert<uint8_t, int32_t>(operation);
  case castKey(Op::Truncate, I32, I16):
    return convert<int32_t, int16_t>(operation);
  case castKey(Op::Truncate, I32, I8):
    return convert<int32_t, int8_t>(operation);
  case castKey(Op::SignedToFloat, I8, F32):
    return convert<int8_t, float>(operation);
  case castKey(Op::SignedToFloat, I32, F32):
    return convert<int32_t, float>(operation);
  default:
    return nullptr;
  }
}

template <typename T> Step floatStep(Op op, Operation operation) {
  switch (op) {
  case Op::Add:
    return operation.map<T, T>(std::plus<T>());
  case Op::Sub:
    return operation.map<T, T>(std::minus<T>());
  case Op::Mul:
    return operation.map<T, T>(std::multiplies<T>());
  case Op::Div:
    return operation.map<T, T>(std::divides<T>());
  case Op::Neg:
    return operation.map<T>(std::negate<T>());
  case Op::Abs:
    return operation.map<T>([](T x) { return std::abs(x); });
  case Op::Sqrt:
    return operation.map<T>([](T x) { return std::sqrt(x); });
  case Op::MulAdd:
    return operation.map<T, T, T>([](T a, T b, T c) { return a * b + c; });
  default:
    return nullptr;
  }
}

template <typename T> Step wordStep(Op op, Operation operation) {
  bool wrapsAsWord = operation.result.type != Scalar::I1;
  switch (op) {
  case Op::Add:
    return wrapsAsWord ? operation.map<T, T>(std::plus<T>()) : nullptr;
  case Op::Sub:
    return wrapsAsWord ? operation.map<T, T>(std::minus<T>()) : nullptr;
  case Op::And:
    return operation.map<T, T>(std::bit_and<T>());
  case Op::Or:
    return operation.map<T, T>(std::bit_or<T>());
  case Op::Xor:
    return operation.map<T, T>(std::bit_xor<T>());
  case Op::Select:
    return operation.map<uint8_t, T, T>(
        [](uint8_t condition, T a, T b) { return condition ? a : b; });
  default:
    return nullptr;
  }
}

Step compareStep(Predicate predicate, Operation operation) {
  Scalar type = operation.operands[0].type;
  if (type == Scalar::F32 && predicate == Predicate::FCMP_OLT)
    return operation.map<float, float>(std::less());
  if (type != Scalar::I64)
    return nullptr;
  switch (predicate) {
  case Predicate::ICMP_SLT:
    return operation.map<int64_t, int64_t>(std::less());
  case Predicate::ICMP_SLE:
    return operation.map<int64_t, int64_t>(std::less_equal());
  case Predicate::ICMP_EQ:
    return operation.map<int64_t, int64_t>(std::equal_to());
  default:
    return nullptr;
  }
}

Step sumStep(const Node &node, Operation operation) {
  SmallVector<Step> steps;
  for (auto [term, scale] : llvm::zip(operation.operands, node.numbers)) {
    Lanes operands[] = {term, operation.result};
    Operation part{operands, operation.result};
    if (steps.empty())
      steps.push_back(part.map<uint64_t>(
          [scale, &node](uint64_t x) { return x * scale + node.value; }));
    else
      steps.push_back(part.map<uint64_t, uint64_t>(
          [scale](uint64_t x, uint64_t sum) { return x * scale + sum; }));
  }
  return [steps] {
    for (const Step &step : steps)
      step();
  };
}

Step vectorStep(const Node &node, Operation operation) {
  if (node.op == Op::Sum)
    return sumStep(node, operation);
  if (node.op == Op::FloorDiv)
    return operation.map<Bits, Bits>([](Bits x, Bits divisor) {
      return llvm::divideFloorSigned(x, std::max<Bits>(divisor, 1));
    });
  if (node.op == Op::FloorMod)
    return operation.map<Bits, Bits>([](Bits x, Bits divisor) {
      return llvm::mod(x, std::max<Bits>(divisor, 1));
    });
  if (node.op == Op::Compare)
    return compareStep(Predicate(node.value), operation);
  if (node.op >= Op::SignExtend)
    return castStep(node.op, operation);
  if (node.op == Op::Select || !isFloat(node.type))
    return withWord(bytesOf(node.type), [&]<typename Word>(Word) {
      return wordStep<Word>(node.op, operation);
    });
  if (isHalf(node.type))
    return nullptr;
  return node.type == Scalar::F32 ? floatStep<float>(node.op, operation)
                                  : floatStep<double>(node.op, operation);
}

} // namespace

Step computeStep(const Node &node, ArrayRef<Lanes> operands, Lanes result) {
  if (!result.isUniform() || node.op > Op::FloorMod)
    if (Step step = vectorStep(node, {operands, result}))
      return step;
  return [&node, operands = SmallVector<Lanes, 3>(operands), result] {
    SmallVector<Bits, 8> bits(operands.size());
    for (size_t lane = 0; lane < result.count; ++lane) {
      for (size_t i = 0; i < operands.size(); ++i)
        bits[i] = operands[i].get(lane);
      if (result.isUniform())
        result.fill(compute(node, bits));
      else
        result.set(lane, compute(node, bits));
    }
  };
}

Step copyStep(Lanes from, Lanes to) {
  return withWord(bytesOf(to.type), [&]<typename Word>(Word) {
    return convert<Word, Word>({from, to});
  });
}

} // namespace kiln::fold
