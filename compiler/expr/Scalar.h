#ifndef KILN_COMPILER_EXPR_SCALAR_H
#define KILN_COMPILER_EXPR_SCALAR_H

#include <cstdint>
#include <string_view>

namespace kiln {

/// The element types of kernels. MLIR's `index` is `I64`.
enum class Scalar : uint8_t { I1, I8, I16, I32, I64, F16, BF16, F32, F64 };

constexpr bool isFloat(Scalar type) { return type >= Scalar::F16; }

/// Half types are only loaded, stored, selected and cast: arithmetic on them is
/// spelled as `F32` arithmetic between casts.
constexpr bool isHalf(Scalar type) {
  return type == Scalar::F16 || type == Scalar::BF16;
}

constexpr unsigned bitsOf(Scalar type) {
  constexpr unsigned kBits[] = {1, 8, 16, 32, 64, 16, 16, 32, 64};
  return kBits[static_cast<unsigned>(type)];
}

/// The size in memory.
constexpr unsigned bytesOf(Scalar type) { return (bitsOf(type) + 7) / 8; }

constexpr std::string_view nameOf(Scalar type) {
  constexpr std::string_view kNames[] = {"i1",  "i8",   "i16", "i32", "i64",
                                         "f16", "bf16", "f32", "f64"};
  return kNames[static_cast<unsigned>(type)];
}

/// A value of any scalar type. Integers, `I1` too, are sign-extended; floats
/// are their zero-extended bits.
using Bits = int64_t;

/// Cuts `raw` to the width of `type`, and extends it as `Bits` requires.
constexpr Bits normalize(Scalar type, uint64_t raw) {
  unsigned unused = 64 - bitsOf(type);
  return isFloat(type) ? Bits(raw << unused >> unused)
                       : Bits(raw << unused) >> unused;
}

/// Exact, for every float type.
double toDouble(Scalar type, Bits bits);

/// Rounds to the nearest value of the float type, ties to even.
Bits fromDouble(Scalar type, double value);

} // namespace kiln

#endif // KILN_COMPILER_EXPR_SCALAR_H
