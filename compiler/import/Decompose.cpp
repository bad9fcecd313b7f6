#include "compiler/import/Passes.h"
#include "compiler/import/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_DECOMPOSEPASS
#include "compiler/import/Passes.h.inc"

namespace {

RankedTensorType tensorTypeOf(Value value) {
  return cast<RankedTensorType>(value.getType());
}

Values decompose(TensorBuilder &b, linalg::SoftmaxOp op) {
  Value input = op.getInput(), output = op.getOutput();
  if (auto buffer = dyn_cast<MemRefType>(input.getType()))
    input = bufferization::ToTensorOp::create(
        b, memref::getTensorTypeFromMemRefType(buffer), input,
        /*restrict=*/true);
  Value shares = b.softmax(input, op.getDimension(), /*zeroMaskedRows=*/false);
  if (isa<TensorType>(output.getType()))
    return {b.castTo(output.getType(), shares)};
  bufferization::MaterializeInDestinationOp::create(
      b, TypeRange(), shares, output, /*restrict=*/false, /*writable=*/true);
  return {};
}

/// How a pack's or unpack's packed tensor relates to the plain one. Between the
/// two lies the split form, in which each tile follows its own dimension.
struct Tiling {
  /// The dimensions of the split form that make up each plain one.
  SmallVector<ReassociationIndices> groups;
  /// The dimension of the split form that each packed one is.
  SmallVector<int64_t> order;

  template <typename Op> Tiling(Op op, int64_t plainRank) {
    int64_t next = 0;
    for (int64_t dimension = 0; dimension < plainRank; ++dimension) {
      groups.push_back({next++});
      if (llvm::is_contained(op.getInnerDimsPos(), dimension))
        groups.back().push_back(next++);
    }
    ArrayRef<int64_t> outer = op.getOuterDimsPerm();
    for (int64_t i = 0; i < plainRank; ++i)
      order.push_back(groups[outer.empty() ? i : outer[i]].front());
    for (int64_t dimension : op.getInnerDimsPos())
      order.push_back(groups[dimension].back());
  }

  Extents split(const Extents &packed) const {
    return applyPermutation(packed, invertPermutationVector(order));
  }
};

Value padTo(TensorBuilder &b, Value source, RankedTensorType type,
            ArrayRef<OpFoldResult> extents, Value filler) {
  AffineExpr wanted, present;
  bindSymbols(b.getContext(), wanted, present);
  Extents high = b.extentsOf(source), low(high.size(), b.getIndexAttr(0));
  for (auto [amount, extent] : llvm::zip(high, extents))
    amount = affine::makeComposedFoldedAffineApply(
        b, b.getLoc(), wanted - present, {extent, amount});
  return b.castTo(type,
                  tensor::PadOp::create(b, Type(), source, low, high, filler));
}

Values decompose(TensorBuilder &b, linalg::PackOp op) {
  Value source = op.getSource();
  Tiling tiling(op, tensorTypeOf(source).getRank());
  Extents split = tiling.split(b.extentsOf(op.getDest()));
  auto splitType = tensorTypeOf(source).clone(
      applyPermutation(tensorTypeOf(op.getDest()).getShape(),
                       invertPermutationVector(tiling.order)));
  RankedTensorType wholeType =
      tensor::CollapseShapeOp::inferCollapsedType(splitType, tiling.groups);

  Extents whole;
  AffineExpr count, size;
  bindSymbols(b.getContext(), count, size);
  for (const ReassociationIndices &group : tiling.groups)
    whole.push_back(group.size() == 1
                        ? split[group[0]]
                        : affine::makeComposedFoldedAffineApply(
                              b, b.getLoc(), count * size,
                              {split[group[0]], split[group[1]]}));
  if (op.getPaddingValue()) {
    source = padTo(b, source, wholeType, whole, op.getPaddingValue());
  } else {
    b.requireEqual(b.extentsOf(source), whole);
    source = b.castTo(wholeType, source);
  }
  Value tiles =
      tensor::ExpandShapeOp::create(b, splitType, source, tiling.groups, split);
  return linalg::TransposeOp::create(b, tiles, op.getDest(), tiling.order)
      .getResults();
}

Values decompose(TensorBuilder &b, linalg::UnPackOp op) {
  RankedTensorType type = tensorTypeOf(op.getDest());
  Tiling tiling(op, type.getRank());
  Value init =
      b.empty(tiling.split(b.extentsOf(op.getSource())), type.getElementType());
  Value tiles =
      linalg::TransposeOp::create(b, op.getSource(), init,
                                  invertPermutationVector(tiling.order))
          ->getResult(0);
  Value whole = tensor::CollapseShapeOp::create(b, tiles, tiling.groups);
  if (whole.getType() == type && type.hasStaticShape())
    return {whole};
  Extents zeros(type.getRank(), b.getIndexAttr(0));
  Extents ones(type.getRank(), b.getIndexAttr(1));
  return {tensor::ExtractSliceOp::create(b, type, whole, zeros,
                                         b.extentsOf(op.getDest()), ones)};
}

/// The reassociation between a tensor of this rank and its flat form.
SmallVector<ReassociationIndices> flattening(int64_t rank) {
  if (rank == 0)
    return {};
  return {ReassociationIndices(llvm::seq(rank).begin(), llvm::seq(rank).end())};
}

Values decompose(TensorBuilder &b, tensor::ReshapeOp op) {
  RankedTensorType type = tensorTypeOf(op.getResult());
  Extents extents;
  Value count = b.index(1);
  for (auto [i, extent] : llvm::enumerate(type.getShape())) {
    if (ShapedType::isStatic(extent))
      extents.push_back(b.getIndexAttr(extent));
    else
      extents.push_back(b.toIndex(
          b.createOrFold<tensor::ExtractOp>(op.getShape(), b.index(i))));
    count = b.createOrFold<arith::MulIOp>(count, b.index(extents.back()));
  }

  Value flat = op.getSource();
  int64_t rank = tensorTypeOf(flat).getRank();
  if (rank == 0)
    flat =
        tensor::ExpandShapeOp::create(b, type.clone({1}), flat, flattening(0));
  else if (rank > 1)
    flat = tensor::CollapseShapeOp::create(b, flat, flattening(rank));
  b.requireEqual(b.extentsOf(flat), getAsOpFoldResult(count));
  int64_t size =
      type.hasStaticShape() ? type.getNumElements() : ShapedType::kDynamic;
  flat = b.castTo(type.clone({size}), flat);
  if (type.getRank() == 0)
    return {tensor::CollapseShapeOp::create(b, type, flat, flattening(0))};
  if (type.getRank() == 1)
    return {flat};
  return {tensor::ExpandShapeOp::create(b, type, flat,
                                        flattening(type.getRank()), extents)};
}

Values decompose(TensorBuilder &b, tensor::SplatOp op) {
  Value init = tensor::EmptyOp::create(b, op.getType(), op.getDynamicSizes());
  return {b.tabulate(init, [&](Values) { return op.getInput(); })};
}

Values decompose(TensorBuilder &b, tensor::GenerateOp op) {
  Value init = tensor::EmptyOp::create(b, op.getType(), op.getDynamicExtents());
  return {b.tabulate(
      init, [&](Values position) { return b.apply(op.getBody(), position); })};
}

/// The position in `whole` of the element at `position` in a gather's result or
/// a scatter's source. The indexed dimensions may be there as 1s, or missing.
Values locate(TensorBuilder &b, Value whole, Value indices,
              ArrayRef<int64_t> indexed, ArrayRef<Value> position) {
  size_t batchRank = tensorTypeOf(indices).getRank() - 1;
  Values target(position.drop_front(batchRank));
  if (int64_t(target.size()) < tensorTypeOf(whole).getRank())
    for (int64_t dimension : indexed)
      target.insert(target.begin() + dimension, Value());
  Extents bounds = b.extentsOf(whole);
  for (auto [column, dimension] : llvm::enumerate(indexed)) {
    Values entry(position.take_front(batchRank));
    entry.push_back(b.index(column));
    target[dimension] = b.toIndex(tensor::ExtractOp::create(b, indices, entry));
    b.requireInRange(target[dimension], bounds[dimension]);
  }
  return target;
}

Values decompose(TensorBuilder &b, tensor::GatherOp op) {
  RankedTensorType type = op.getType();
  Extents extents = b.extentsOf(op.getIndices());
  extents.pop_back();
  Extents source = b.extentsOf(op.getSource());
  bool keepsOnes = size_t(type.getRank()) == extents.size() + source.size();
  for (auto [dimension, extent] : llvm::enumerate(source))
    if (!llvm::is_contained(op.getGatherDims(), int64_t(dimension)))
      extents.push_back(extent);
    else if (keepsOnes)
      extents.push_back(b.getIndexAttr(1));
  return {b.tabulate(b.empty(extents, type.getElementType()), [&](Values at) {
    return tensor::ExtractOp::create(
        b, op.getSource(),
        locate(b, op.getSource(), op.getIndices(), op.getGatherDims(), at));
  })};
}

Values decompose(TensorBuilder &b, tensor::ScatterOp op) {
  return b.loopNest(
      b.extentsOf(op.getSource()), op.getDest(), [&](Values at, Values now) {
        Value element = tensor::ExtractOp::create(b, op.getSource(), at);
        return Values{tensor::InsertOp::create(
            b, element, now[0],
            locate(b, op.getDest(), op.getIndices(), op.getScatterDims(), at))};
      });
}

bool mayBeNegative(OpFoldResult amount) {
  return getConstantIntValue(amount).value_or(-1) < 0;
}

bool mayCrop(tensor::PadOp op) {
  return llvm::any_of(op.getMixedLowPad(), mayBeNegative) ||
         llvm::any_of(op.getMixedHighPad(), mayBeNegative);
}

/// A negative amount crops, as in ONNX. Afterwards a slice does that.
Values decompose(TensorBuilder &b, tensor::PadOp op) {
  Value zero = b.index(0);
  auto clamp = [&](Value value, Value least, Value most) {
    return b.createOrFold<arith::MaxSIOp>(
        b.createOrFold<arith::MinSIOp>(value, most), least);
  };
  auto minus = [&](Value left, Value right) {
    return b.createOrFold<arith::SubIOp>(left, right);
  };
  Values begins, sizes, lows, highs;
  for (auto [given, before, after] :
       llvm::zip(b.extentsOf(op.getSource()), op.getMixedLowPad(),
                 op.getMixedHighPad())) {
    Value extent = b.index(given), low = b.index(before);
    if (!mayBeNegative(before) && !mayBeNegative(after)) {
      begins.push_back(zero);
      sizes.push_back(extent);
      lows.push_back(low);
      highs.push_back(b.index(after));
      continue;
    }
    Value end = b.createOrFold<arith::AddIOp>(extent, b.index(after));
    Value total = b.createOrFold<arith::AddIOp>(low, end);
    cf::AssertOp::create(
        b,
        b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge, total, zero),
        "a pad crops more than there is");
    begins.push_back(clamp(minus(zero, low), zero, extent));
    sizes.push_back(minus(clamp(end, begins.back(), extent), begins.back()));
    lows.push_back(clamp(low, zero, total));
    highs.push_back(minus(minus(total, lows.back()), sizes.back()));
  }
  Value kept = tensor::ExtractSliceOp::create(
      b, op.getSource(), getAsOpFoldResult(begins), getAsOpFoldResult(sizes),
      Extents(sizes.size(), b.getIndexAttr(1)));
  auto pad = tensor::PadOp::create(
      b, op.getType(), kept, getAsOpFoldResult(lows), getAsOpFoldResult(highs));
  pad.getRegion().takeBody(op.getRegion());
  return {pad};
}

bool isElementwiseOnTensors(Operation *op) {
  if (op->getNumResults() == 0 ||
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return false;
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return isa<TensorType>(select.getCondition().getType());
  return isa<tensor::BitcastOp>(op) ||
         OpTrait::hasElementwiseMappableTraits(op);
}

Values decomposeElementwise(TensorBuilder &b, Operation *op) {
  Extents extents = b.extentsOf(op->getOperand(0));
  SmallVector<AffineMap> maps(op->getNumOperands() + 1,
                              b.getMultiDimIdentityMap(extents.size()));
  SmallVector<Type> elements;
  for (Type type : op->getResultTypes())
    elements.push_back(getElementTypeOrSelf(type));
  auto scalarName = b.getStringAttr(isa<tensor::BitcastOp>(op)
                                        ? arith::BitcastOp::getOperationName()
                                        : op->getName().getStringRef());
  Values results;
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    Value mapped = b.generic(
        op->getOperands(), b.empty(extents, elements[number]), maps,
        [&](ValueRange x) {
          return b
              .OpBuilder::create(op->getLoc(), scalarName, x.drop_back(),
                                 elements, op->getAttrs())
              ->getResult(number);
        });
    results.push_back(b.castTo(result.getType(), mapped));
  }
  return results;
}

struct Decompose : impl::DecomposePassBase<Decompose> {
  void runOnOperation() override {
    getOperation().walk([](Operation *any) {
      TensorBuilder builder(any);
      auto replace = [&](const Values &results) {
        any->replaceAllUsesWith(results);
        any->erase();
      };
      llvm::TypeSwitch<Operation *>(any)
          .Case<linalg::SoftmaxOp, linalg::PackOp, linalg::UnPackOp,
                tensor::ReshapeOp, tensor::SplatOp, tensor::GenerateOp,
                tensor::GatherOp, tensor::ScatterOp>(
              [&](auto op) { replace(decompose(builder, op)); })
          .Case([&](tensor::PadOp op) {
            if (mayCrop(op))
              replace(decompose(builder, op));
          })
          .Default([&](Operation *op) {
            if (isElementwiseOnTensors(op))
              replace(decomposeElementwise(builder, op));
          });
    });
  }
};

} // namespace
} // namespace kiln
