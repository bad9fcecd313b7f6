#include "compiler/kernel/contraction/Scales.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/contraction/Contraction.h"

#include <cmath>

namespace kiln {
namespace {

/// Null unless exactly one node of `value` uses `e`, once.
Expr soleUserOf(Expr value, Expr e) {
  SmallVector<Expr> users;
  walk(value, [&](Expr node) {
    users.append(llvm::count(node->operands(), e), node);
    return node->depth > e->depth;
  });
  return users.size() == 1 ? users[0] : Expr();
}

/// An infinite or huge scale could make NaN or infinity of single products.
bool isModerate(const ConstantTable &constants, Expr scale) {
  return llvm::all_of(constants.valuesOf(scale, scale->freeVars),
                      [&](Bits bits) {
                        return std::abs(toDouble(scale->type, bits)) < 0x1p32;
                      });
}

} // namespace

Stage foldScales(KernelBuilder &builder, Stage stage) {
  Expr &value = stage.store.value;
  ConstantTable &constants = builder.constants;
  SmallVector<Expr> loops = collect(value, Op::Reduce);
  Expr weights = loops.size() == 1 ? weightsOf(loops[0], constants) : Expr();
  if (!weights || !isFloat(weights->type) || builder.options.strictFp)
    return stage;
  auto followsWeights = [&](Expr e) {
    return constants.isConstant(e) && !e->contains(Op::Check) &&
           llvm::all_of(e->freeVars,
                        [&](Expr var) { return weights.uses(var); });
  };
  Expr sum = loops[0], shift = initOf(sum), scale = literal(shift, 1);
  // Scaled, narrow weights would have to be widened.
  bool mayScale = weights.is(Op::Load) && builder.options.dataTiling;
  Expr last = sum;
  while (Expr user = followsWeights(shift) ? soleUserOf(value, last) : Expr()) {
    bool isFirst = user[0] == last;
    bool scales = user.is(Op::Mul) || (user.is(Op::Div) && isFirst);
    bool shifts = user.is(Op::Add) || (user.is(Op::Sub) && isFirst);
    if (!((scales && mayScale) || shifts) || !followsWeights(user[isFirst]))
      break;
    Expr other = user[isFirst];
    if (scales)
      scale = apply(user->op, scale, other);
    if (!scales || !shift.isConst(0))
      shift = user.is(Op::Add) && shift.isConst(0)
                  ? other
                  : apply(user->op, shift, other);
    last = user;
  }
  bool isScaled = scale != literal(scale, 1);
  if (last == sum || (isScaled && !isModerate(constants, scale)))
    return stage;
  if (isScaled)
    builder.remark("hoisted", "a constant scale is folded into the weights");
  Expr data = termOf(sum)[termOf(sum)[0] == weights];
  value = replace(
      value, last,
      reduce(Op::Add, shift, data * (weights * scale), sum->loopVars()));
  return stage;
}

} // namespace kiln
