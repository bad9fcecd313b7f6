#include "compiler/import/TmTensorOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

#include "compiler/import/TmTensorDialect.cpp.inc"

#define GET_OP_CLASSES
#include "compiler/import/TmTensorOps.cpp.inc"

namespace kiln::tm {
namespace {

ArrayRef<int64_t> shapeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getShape();
}

SmallVector<int64_t> shapeWithout(Value tensor, uint64_t dimension) {
  SmallVector<int64_t> shape(shapeOf(tensor));
  if (dimension < shape.size())
    shape.erase(shape.begin() + dimension);
  return shape;
}

bool agree(ArrayRef<int64_t> left, ArrayRef<int64_t> right) {
  return succeeded(verifyCompatibleShape(left, right));
}

template <typename Op>
LogicalResult verifyCounts(Op op, size_t minInputs, size_t maxInputs,
                           size_t outputs) {
  if (op.getInputs().size() < minInputs || op.getInputs().size() > maxInputs ||
      op.getOutputs().size() != outputs)
    return op.emitOpError("has the wrong number of inputs or outputs");
  if (op.getOutputs().getTypes() != op.getResultTypes())
    return op.emitOpError("must have one result of each output's type");
  return success();
}

LogicalResult verifyDimension(Operation *op, uint64_t dimension) {
  if (dimension >= shapeOf(op->getOperand(0)).size())
    return op->emitOpError("has no dimension ") << int64_t(dimension);
  return success();
}

LogicalResult verifyBody(Operation *op, TypeRange arguments, Type result) {
  Block &body = op->getRegion(0).front();
  auto yield = body.empty() ? nullptr : dyn_cast<YieldOp>(body.back());
  if (body.getArgumentTypes() != arguments || !yield ||
      yield->getOperandTypes() != TypeRange(result))
    return op->emitOpError("needs a body from (")
           << arguments << ") to " << result;
  return success();
}

LogicalResult operandsDisagree(Operation *op) {
  return op->emitOpError("has operands whose shapes or types do not fit");
}

} // namespace

void TmTensorDialect::initialize() {
  addOperations<AttentionOp, ScanOp, ScatterOp, SortOp, TopkOp, YieldOp>();
}

LogicalResult ScanOp::verify() {
  if (failed(verifyCounts(*this, 1, 1, 2)) ||
      failed(verifyDimension(*this, getDimension())))
    return failure();
  Value input = getInputs()[0];
  Type element = getElementTypeOrSelf(input);
  if (!agree(shapeOf(input), shapeOf(getOutputs()[0])) ||
      !agree(shapeWithout(input, getDimension()), shapeOf(getOutputs()[1])) ||
      getElementTypeOrSelf(getOutputs()[0]) != element ||
      getElementTypeOrSelf(getOutputs()[1]) != element)
    return operandsDisagree(*this);
  return verifyBody(*this, {element, element}, element);
}

LogicalResult ScatterOp::verify() {
  if (failed(verifyCounts(*this, 2, 2, 1)))
    return failure();
  ArrayRef<int64_t> updates = shapeOf(getInputs()[0]);
  ArrayRef<int64_t> indices = shapeOf(getInputs()[1]);
  size_t rank = shapeOf(getOutputs()[0]).size();
  Type element = getElementTypeOrSelf(getOutputs()[0]);
  if (updates.empty() || updates.size() > rank + 1 || indices.size() != 2 ||
      !agree(updates[0], indices[0]) ||
      indices[1] != int64_t(getDimensionMap().size()) ||
      getElementTypeOrSelf(getInputs()[0]) != element ||
      !getElementTypeOrSelf(getInputs()[1]).isSignlessInteger())
    return operandsDisagree(*this);
  for (uint64_t dimension : getDimensionMap())
    if (dimension >= rank)
      return emitOpError("has no dimension ") << int64_t(dimension);
  return verifyBody(*this, {element, element}, element);
}

LogicalResult SortOp::verify() {
  if (failed(verifyCounts(*this, 0, 0,
                          std::max<size_t>(getOutputs().size(), 1))) ||
      failed(verifyDimension(*this, getDimension())))
    return failure();
  SmallVector<Type> arguments;
  for (Value output : getOutputs()) {
    if (!agree(shapeOf(output), shapeOf(getOutputs()[0])))
      return operandsDisagree(*this);
    arguments.append(2, getElementTypeOrSelf(output));
  }
  return verifyBody(*this, arguments, IntegerType::get(getContext(), 1));
}

LogicalResult TopkOp::verify() {
  if (failed(verifyCounts(*this, 1, 2, 2)) ||
      failed(verifyDimension(*this, getDimension())))
    return failure();
  Value values = getInputs()[0], best = getOutputs()[0];
  Type element = getElementTypeOrSelf(values);
  Type index = getElementTypeOrSelf(getOutputs()[1]);
  if (shapeOf(values).size() != shapeOf(best).size() ||
      !agree(shapeWithout(values, getDimension()),
             shapeWithout(best, getDimension())) ||
      !agree(shapeOf(values), shapeOf(getInputs().back())) ||
      !agree(shapeOf(best), shapeOf(getOutputs()[1])) ||
      getElementTypeOrSelf(best) != element || !index.isSignlessInteger() ||
      (getInputs().size() == 2 &&
       getElementTypeOrSelf(getInputs()[1]) != index))
    return operandsDisagree(*this);
  return verifyBody(*this, {element, element},
                    IntegerType::get(getContext(), 1));
}

LogicalResult AttentionOp::verify() {
  if (failed(verifyCounts(*this, 3, 4, 1)))
    return failure();
  // Ignoring one, such as a causal flag, would give wrong values.
  for (NamedAttribute attribute : (*this)->getDiscardableAttrs())
    if (!attribute.getName().strref().contains('.'))
      return emitOpError("has the unknown attribute ") << attribute.getName();

  ArrayRef<int64_t> query = shapeOf(getInputs()[0]);
  for (Value operand : getOperands()) {
    bool isMask = getInputs().size() == 4 && operand == getInputs()[3];
    Type element = getElementTypeOrSelf(operand);
    if (query.size() < 2 || shapeOf(operand).size() != query.size() ||
        !(isa<FloatType>(element) || (isMask && element.isSignlessInteger(1))))
      return operandsDisagree(*this);
  }
  auto batched = [&](int64_t rows, int64_t columns) {
    SmallVector<int64_t> shape(query.drop_back(2));
    shape.append({rows, columns});
    return shape;
  };
  ArrayRef<int64_t> value = shapeOf(getInputs()[2]);
  int64_t queries = query.end()[-2], keys = value.end()[-2];
  if (!agree(shapeOf(getInputs()[1]), batched(keys, query.back())) ||
      !agree(value, batched(keys, value.back())) ||
      !agree(shapeOf(getOutputs()[0]), batched(queries, value.back())))
    return operandsDisagree(*this);
  if (getInputs().size() == 4)
    for (auto [mask, scores] :
         llvm::zip(shapeOf(getInputs()[3]), batched(queries, keys)))
      if (mask != 1 && !agree(mask, scores))
        return operandsDisagree(*this);
  return success();
}

} // namespace kiln::tm
