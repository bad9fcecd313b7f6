#include "compiler/kernel/attention/LateDivision.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Rewrite.h"

namespace kiln {
namespace {

/// A row of unknown length is taken to have no more columns than this.
constexpr int64_t kMaxColumns = 1 << 24;

/// Whether the weights are read just once, whole, and as they are.
bool isPlainProduct(const Attention &attention) {
  const Contraction &second = attention.second;
  Expr rest = replace(attention.output.value, second.reduction,
                      literal(second.reduction, 1));
  return second.left.is(Op::Load) && second.left->type == Scalar::F32 &&
         second.left[1] == second.depth[0] &&
         initOf(second.reduction).isConst(0) &&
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
  return LateDivision{*softmax, double(llvm::PowerOf2Ceil(std::clamp<int64_t>(
                                    width->range.high, 1, kMaxColumns)))};
}

} // namespace kiln
