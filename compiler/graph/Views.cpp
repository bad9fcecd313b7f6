#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Steps.h"

namespace kiln {
namespace {

/// Indexing that has grown deeper than this is cheaper done once, by a copy.
constexpr uint32_t kMaxViewDepth = 24;

/// What loads nothing is recomputed wherever it is needed, up to this cost.
constexpr double kMaxRecomputedCost = 4;

/// A constant may be this much larger than those that it is made from, and take
/// this many operations more than a few for each element.
constexpr double kSpareElements = 1 << 20, kSpareWork = 1 << 27;
constexpr double kWorkPerElement = 32;

bool isView(Expr value) {
  if (value->depth > kMaxViewDepth || value->contains(Op::Check))
    return false;
  if (!value->contains(Op::Load))
    return !value->containsLoop() && costOf(value) <= kMaxRecomputedCost;
  // Narrow elements stay narrow until they reach a register.
  while (isWidening(value))
    value = value[0];
  return value.is(Op::Load) && guardOf(value).isTrue() &&
         llvm::none_of(indicesOf(value),
                       [](Expr index) { return index->contains(Op::Load); });
}

bool foldConstant(TensorGraph &graph, Tensor &tensor) {
  ConstantTable &constants = graph.constants;
  auto isConstant = [&](Expr e) { return constants.isConstant(e); };
  if (!isConstant(tensor.value) || !llvm::all_of(tensor.vars, isConstant) ||
      tensor.value.is(Op::Const))
    return false;
  double read = constants.elementsReadBy(tensor.value);
  if (tensor.elements() > read + kSpareElements ||
      tensor.elements() * costOf(tensor.value) >
          kWorkPerElement * read + kSpareWork)
    return false;
  Stage stage = splitVars(graph.stageOf(tensor));
  Constant::Ref constant = constants.define(
      {stage.vars, stage.store.address, stage.store.value}, tensor.elements());
  // A check that fails must do so when the program runs.
  if (tensor.value->contains(Op::Check) && !constant->bytes())
    return false;
  constants.add(tensor.id, std::move(constant));
  graph.remarks.push_back(
      {"hoisted", tensor.lines[0], "computed at compile time"});
  return true;
}

} // namespace

void resolveViewsAndConstants(TensorGraph &graph) {
  for (TensorId id : graph.order) {
    Tensor &tensor = graph[id];
    tensor.value = rewrite(tensor.value, Op::Load, [&](Expr load) {
      Tensor &source = graph.sourceOf(load);
      bool isFree = source.value && !source.value->contains(Op::Load) &&
                    isView(source.value);
      return source.role == Role::Inlined || isFree ? source.inlinedAt(load)
                                                    : load;
    });
    if (!tensor.escapes && isView(tensor.value))
      tensor.role = Role::Inlined;
    else if (foldConstant(graph, tensor))
      tensor.role = Role::Constant;
  }
}

} // namespace kiln
