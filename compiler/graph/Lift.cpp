#include "compiler/base/Location.h"
#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/graph/Definitions.h"
#include "compiler/graph/ScalarOps.h"
#include "compiler/graph/Steps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace kiln {
namespace {

/// The element type, if the graph can hold such a tensor.
std::optional<Scalar> elementOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !llvm::is_contained(tensor.getShape(), 0)
             ? scalarOf(tensor.getElementType())
             : std::nullopt;
}

/// A `?` may turn out to be a constant. Schedules expect at least one element.
bool isKnownEmpty(const Exprs &shape) {
  return llvm::any_of(
      shape, [](Expr extent) { return constantOf(extent).value_or(1) <= 0; });
}

class Lifter {
public:
  Lifter(TensorGraph &graph, Weights &weights)
      : graph(graph), weights(weights) {}

  void run(func::FuncOp function);

private:
  Tensor *tensorOf(Value value);
  Exprs shapeOf(Value value);
  Definitions defineConstant(arith::ConstantOp op);
  bool liftOp(Operation *op);
  bool isLifted(Operation *user) const;

  TensorGraph &graph;
  Weights &weights;
  llvm::DenseMap<Value, Tensor *> tensors;
  llvm::DenseSet<Operation *> lifted;
  /// Values that the host can have without a copy or a kernel.
  llvm::DenseSet<Value> atHand;
};

Exprs Lifter::shapeOf(Value value) {
  Exprs shape;
  for (int64_t dim = 0; dim < llvm::cast<ShapedType>(value.getType()).getRank();
       ++dim)
    shape.push_back(graph.symbols.extent(value, dim));
  return shape;
}

Tensor *Lifter::tensorOf(Value value) {
  std::optional<Scalar> type = elementOf(value.getType());
  if (!type)
    return nullptr;
  if (!tensors.contains(value) && isKnownEmpty(shapeOf(value)))
    return nullptr;
  Tensor *&tensor = tensors[value];
  if (!tensor) {
    tensor = &graph.add(*type, shapeOf(value));
    tensor->role = Role::Input;
    tensor->original = value;
    atHand.insert(value);
  }
  return tensor;
}

Definitions Lifter::defineConstant(arith::ConstantOp op) {
  Scalar type = *elementOf(op.getType());
  const Weights::Entry &entry =
      weights.entryOf(llvm::cast<ElementsAttr>(op.getValue()), type);
  Exprs shape = shapeOf(op);
  Domain domain(graph.pool, shape);
  if (!entry.constant)
    return {{domain.vars, graph.pool.constant(type, entry.splat)}};
  Tensor &stored = graph.add(entry.type, shape);
  stored.role = Role::Constant;
  graph.constants.add(stored.id, entry.constant);
  return {{domain.vars,
           cast(Op::FloatCast, type,
                load(graph.pool, entry.type, stored.id, domain.indices))}};
}

bool Lifter::liftOp(Operation *op) {
  // A block that comes before its dominator may have taken a result as an
  // input.
  if (op->getNumResults() == 0 ||
      llvm::any_of(op->getResults(), [&](Value result) {
        return !elementOf(result.getType()) || tensors.contains(result);
      }))
    return false;
  auto lookUp = [&](Value value) { return tensorOf(value); };
  auto constant = dyn_cast<arith::ConstantOp>(op);
  Definitions definitions = constant ? defineConstant(constant)
                            : isa<linalg::LinalgOp>(op)
                                ? defineLinalgOp(graph, lookUp, op)
                                : defineTensorOp(graph, lookUp, op);
  if (definitions.empty() || isKnownEmpty(extentsOf(definitions.front().vars)))
    return false;
  bool isAtHand = constant || isa<tensor::EmptyOp>(op) ||
                  (isa<tensor::CastOp, tensor::CollapseShapeOp,
                       tensor::ExpandShapeOp, tensor::ExtractSliceOp>(op) &&
                   atHand.contains(op->getOperand(0)));
  for (auto [result, definition] :
       llvm::zip_equal(op->getResults(), definitions)) {
    Tensor &tensor =
        graph.add(definition.value->type, extentsOf(definition.vars));
    tensor.vars = definition.vars;
    tensor.value = definition.value;
    tensor.padding = definition.padding;
    tensor.spread = definition.spread;
    tensor.original = result;
    tensor.anchor = op;
    tensor.lines = {sourceLocationOf(op->getLoc()).line};
    tensors[result] = &tensor;
    graph.symbols.setShape(result, tensor.shape());
    graph.order.push_back(tensor.id);
    if (isAtHand)
      atHand.insert(result);
  }
  lifted.insert(op);
  graph.liftedOps.push_back(op);
  return true;
}

bool Lifter::isLifted(Operation *user) const {
  for (; user; user = user->getParentOp())
    if (lifted.contains(user))
      return true;
  return false;
}

void Lifter::run(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (liftOp(op))
      return WalkResult::skip();
    if (!isa<linalg::LinalgOp, tensor::PadOp>(op))
      return WalkResult::advance();
    graph.remarks.push_back({"scalar", sourceLocationOf(op->getLoc()).line,
                             "left to plain loops: kernels lack one of its "
                             "types, ops or indexing maps"});
    return WalkResult::skip();
  });
  for (TensorId id : graph.order) {
    Tensor &tensor = graph[id];
    tensor.escapes =
        !atHand.contains(tensor.original) &&
        llvm::any_of(tensor.original.getUsers(),
                     [&](Operation *user) { return !isLifted(user); });
  }
}

} // namespace

void lift(TensorGraph &graph, func::FuncOp function, Weights &weights) {
  Lifter(graph, weights).run(function);
}

} // namespace kiln
