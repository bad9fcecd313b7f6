#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Phases.h"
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

void resolveViewsAndConstants(TensorGraph &graph, bool mayReorder) {
  std::vector<TensorId> order;
  for (TensorId id : graph.order) {
    Tensor &tensor = graph[id];
    tensor.value = graph.readThroughViews(tensor.value);
    if (tensor.spread && graph[tensor.spread->background].value !=
                             graph.pool.constant(tensor.type, 0))
      tensor.spread.reset();
    if (mayReorder)
      splitPhases(graph, tensor, order);
    order.push_back(id);
    // What escapes is stored anyway, so its users may as well load it.
    tensor.isView = isView(tensor.value) &&
                    !(tensor.escapes && tensor.value->contains(Op::Load));
    if (tensor.isView && !tensor.escapes)
      tensor.role = Role::Inlined;
    else if (foldConstant(graph, tensor))
      tensor.role = Role::Constant;
  }
  graph.order = std::move(order);
}

} // namespace kiln
