#ifndef KILN_COMPILER_EXPR_MATH_H
#define KILN_COMPILER_EXPR_MATH_H

#include "compiler/expr/Expr.h"

#include <optional>

namespace kiln {

/// A function of libm, on `F32` or `F64`.
enum class MathFunction : uint8_t {
  Acos,
  Acosh,
  Asin,
  Asinh,
  Atan,
  Atan2,
  Atanh,
  Cbrt,
  Cos,
  Cosh,
  Erf,
  Erfc,
  Exp,
  Exp2,
  Expm1,
  Fmod,
  Log,
  Log10,
  Log1p,
  Log2,
  Pow,
  Sin,
  Sinh,
  Tan,
  Tanh,
};

/// libm's name for the `F64` function.
std::string_view nameOf(MathFunction function);
std::optional<MathFunction> mathFunctionNamed(std::string_view name);

inline bool isMath(Expr e, MathFunction function) {
  return e.is(Op::Math) && MathFunction(e->value) == function;
}

Expr callMath(MathFunction function, ArrayRef<Expr> args);

/// Whether `expandMath` has an expansion for this Math node.
bool hasExpansion(Expr call);

/// The Math node in terms of plain operations, within the error bound that
/// docs/numerics.md states. Null where it is left to libm.
Expr expandMath(Expr call);

} // namespace kiln

#endif // KILN_COMPILER_EXPR_MATH_H
