#include "compiler/kernel/attention/LateDivision.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Rewrite.h"

namespace kiln {
namespace {

/// The least power of two that is not below `count`.
Expr powerOfTwoFrom(Expr count) {
  Expr most = cast(Op::SignedToFloat, Scalar::F32,
                   maxOf(2 * count - 1, count.pool().index(1)));
  return cast(Op::Bitcast, Scalar::F32,
              cast(Op::Bitcast, Scalar::I32, most) & 0x7f800000);
}

/// Whether the weights are read just once, whole, and as they are.
bool isPlainProduct(const Attention &attention) {
  const Contraction &second = attention.second;
  Expr rest = replace(attention.output.value, second.reduction,
                      literal(second.reduction, 1));
  return second.left.is(Op::Load) && second.left->type == Scalar::F32 &&
         second.left[1] == second.depth[0] && isPlainSum(second.reduction) &&
         llvm::none_of(collect(rest, Op::Load), [&](Expr read) {
           return read->value == attention.weights.buffer;
         });
}

} // namespace

std::optional<LateDivision> matchLateDivision(const Attention &attention) {
  Expr column = attention.weights.column, width = extentOf(column);
  std::optional<Softmax> softmax = matchSoftmax(attention.weights.value);
  if (!softmax || !isPlainProduct(attention))
    return std::nullopt;
  Expr score = termOf(softmax->peak), var = softmax->peak->loopVars()[0];
  if (!score.is(Op::Load) || score->value != attention.scores.buffer ||
      score[1] != var || extentOf(var) != width ||
      extentOf(attention.scores.column) != width ||
      softmax->power[0][0] != substitute(score, var, column))
    return std::nullopt;
  return LateDivision{*softmax, powerOfTwoFrom(width)};
}

} // namespace kiln
