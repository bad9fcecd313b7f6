#include "compiler/expr/Scalar.h"

#include "llvm/ADT/APFloat.h"

#include <bit>

using llvm::APFloat;

namespace kiln {

double toDouble(Scalar type, Bits bits) {
  switch (type) {
  case Scalar::F16:
    return APFloat(APFloat::IEEEhalf(), llvm::APInt(16, bits))
        .convertToDouble();
  case Scalar::BF16:
    return std::bit_cast<float>(uint32_t(bits) << 16);
  case Scalar::F32:
    return std::bit_cast<float>(uint32_t(bits));
  default:
    return std::bit_cast<double>(bits);
  }
}

Bits fromDouble(Scalar type, double value) {
  if (type == Scalar::F64)
    return std::bit_cast<Bits>(value);
  if (type == Scalar::F32)
    return std::bit_cast<uint32_t>(float(value));
  APFloat half(value);
  bool inexact = false;
  half.convert(type == Scalar::F16 ? APFloat::IEEEhalf() : APFloat::BFloat(),
               APFloat::rmNearestTiesToEven, &inexact);
  return half.bitcastToAPInt().getZExtValue();
}

} // namespace kiln
