#include "compiler/expr/Math.h"

#include "compiler/expr/Build.h"

namespace kiln {
namespace {

constexpr std::string_view kNames[] = {
    "acos",  "acosh", "asin", "asinh", "atan",  "atan2", "atanh",
    "cbrt",  "cos",   "cosh", "erf",   "erfc",  "exp",   "exp2",
    "expm1", "fmod",  "log",  "log10", "log1p", "log2",  "pow",
    "sin",   "sinh",  "tan",  "tanh"};

} // namespace

std::string_view nameOf(MathFunction function) {
  return kNames[unsigned(function)];
}

std::optional<MathFunction> mathFunctionNamed(std::string_view name) {
  const auto *found = llvm::find(kNames, name);
  if (found == std::end(kNames))
    return std::nullopt;
  return MathFunction(found - kNames);
}

Expr callMath(MathFunction function, ArrayRef<Expr> args) {
  return build(Op::Math, args[0]->type, args, int64_t(function));
}

} // namespace kiln
