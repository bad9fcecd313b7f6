#include "compiler/import/TensorBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace kiln {

Value TensorBuilder::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value TensorBuilder::index(OpFoldResult value) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), value);
}

Value TensorBuilder::toIndex(Value integer) {
  return getValueOrCreateCastToIndexLike(*this, getLoc(), getIndexType(),
                                         integer);
}

Value TensorBuilder::real(Type type, double value) {
  return arith::ConstantOp::create(*this, getFloatAttr(type, value));
}

Extents TensorBuilder::extentsOf(Value tensor) {
  return tensor::getMixedSizes(*this, getLoc(), tensor);
}

Value TensorBuilder::empty(ArrayRef<OpFoldResult> extents, Type element) {
  return tensor::EmptyOp::create(*this, extents, element);
}

Value TensorBuilder::filled(ArrayRef<OpFoldResult> extents, Value element) {
  Value init = empty(extents, element.getType());
  return linalg::FillOp::create(*this, element, init).getResult(0);
}

Value TensorBuilder::castTo(Type type, Value tensor) {
  if (tensor.getType() == type)
    return tensor;
  return tensor::CastOp::create(*this, type, tensor);
}

void TensorBuilder::requireInRange(Value position, OpFoldResult extent) {
  Value isInRange = arith::CmpIOp::create(*this, arith::CmpIPredicate::ult,
                                          position, index(extent));
  cf::AssertOp::create(*this, isInRange, "an index is out of range");
}

void TensorBuilder::requireEqual(ArrayRef<OpFoldResult> left,
                                 ArrayRef<OpFoldResult> right) {
  for (auto [first, second] : llvm::zip_equal(left, right)) {
    if (first == second)
      continue;
    Value one = index(first);
    Value areEqual = arith::CmpIOp::create(*this, arith::CmpIPredicate::eq, one,
                                           index(second));
    cf::AssertOp::create(*this, areEqual, "extents disagree");
  }
}

Value TensorBuilder::generic(ValueRange inputs, Value init,
                             ArrayRef<AffineMap> maps,
                             function_ref<Value(ValueRange)> body) {
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop = 0; loop < maps.back().getNumDims(); ++loop)
    iterators.push_back(maps.back().isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  auto buildBody = [&](OpBuilder &nested, Location, ValueRange elements) {
    InsertionGuard guard(*this);
    restoreInsertionPoint(nested.saveInsertionPoint());
    linalg::YieldOp::create(*this, body(elements));
  };
  return linalg::GenericOp::create(*this, init.getType(), inputs, init, maps,
                                   iterators, buildBody)
      .getResult(0);
}

Value TensorBuilder::tabulate(Value init, function_ref<Value(Values)> body) {
  unsigned rank = cast<ShapedType>(init.getType()).getRank();
  return generic({}, init, getMultiDimIdentityMap(rank), [&](ValueRange) {
    Values position;
    for (unsigned loop = 0; loop < rank; ++loop)
      position.push_back(linalg::IndexOp::create(*this, loop));
    return body(position);
  });
}

Value TensorBuilder::softmax(Value input, unsigned dimension,
                             bool zeroMaskedRows) {
  Type element = getElementTypeOrSelf(input);
  Extents extents = extentsOf(input), rows = extents;
  rows.erase(rows.begin() + dimension);
  AffineMap all = getMultiDimIdentityMap(extents.size());
  AffineMap row = all.dropResult(dimension);
  Value zero = real(element, 0), lowest = real(element, -INFINITY);
  Value init = empty(extents, element);

  Value peaks =
      generic(input, filled(rows, lowest), {all, row}, [&](ValueRange x) {
        return arith::MaximumFOp::create(*this, x[0], x[1]);
      });
  Value weights =
      generic({input, peaks}, init, {all, row, all}, [&](ValueRange x) {
        return math::ExpOp::create(*this,
                                   arith::SubFOp::create(*this, x[0], x[1]));
      });
  Value sums =
      generic(weights, filled(rows, zero), {all, row}, [&](ValueRange x) {
        return arith::AddFOp::create(*this, x[0], x[1]);
      });
  Value shares =
      generic({weights, sums}, init, {all, row, all}, [&](ValueRange x) {
        return arith::DivFOp::create(*this, x[0], x[1]);
      });
  if (!zeroMaskedRows)
    return shares;
  return generic({shares, peaks}, init, {all, row, all}, [&](ValueRange x) {
    Value isMasked =
        arith::CmpFOp::create(*this, arith::CmpFPredicate::OEQ, x[1], lowest);
    return arith::SelectOp::create(*this, isMasked, zero, x[0]);
  });
}

Values TensorBuilder::loop(Value begin, Value end, Value step,
                           ValueRange carried, LoopBody body) {
  auto buildBody = [&](OpBuilder &nested, Location, Value counter,
                       ValueRange current) {
    InsertionGuard guard(*this);
    restoreInsertionPoint(nested.saveInsertionPoint());
    scf::YieldOp::create(*this, body(counter, current));
  };
  return scf::ForOp::create(*this, begin, end, step, carried, buildBody)
      .getResults();
}

Values TensorBuilder::loopNest(ArrayRef<OpFoldResult> extents,
                               ValueRange carried,
                               function_ref<Values(Values, Values)> body) {
  if (extents.empty())
    return body({}, carried);
  Value zero = index(0), one = index(1);
  return loop(zero, index(extents.front()), one, carried,
              [&](Value counter, Values current) {
                return loopNest(extents.drop_front(), current,
                                [&](Values position, Values inner) {
                                  position.insert(position.begin(), counter);
                                  return body(position, inner);
                                });
              });
}

Value TensorBuilder::apply(Region &region, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator())
    clone(op, mapping);
  return mapping.lookupOrDefault(region.front().getTerminator()->getOperand(0));
}

} // namespace kiln
