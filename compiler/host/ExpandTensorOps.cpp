#include "compiler/host/Extents.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Upstream.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// A splat up to this size is stored; a larger one is filled in at run time.
constexpr int64_t kMaxStoredSplat = 4096;

class Expander {
public:
  explicit Expander(Operation *op) : rewriter(op), loc(op->getLoc()) {}

  void expand(arith::ConstantOp op);
  void expand(arith::SelectOp op);
  void expand(scf::ForallOp op);
  void expand(tensor::ConcatOp op);
  void expand(tensor::FromElementsOp op);
  void expand(tensor::PadOp op);

private:
  Value valueOf(OpFoldResult number) {
    return getValueOrCreateConstantIndexOp(rewriter, loc, number);
  }
  Value constant(int64_t number) {
    return valueOf(rewriter.getIndexAttr(number));
  }
  OpFoldResult add(OpFoldResult left, OpFoldResult right) {
    return getAsOpFoldResult(rewriter.createOrFold<arith::AddIOp>(
        loc, valueOf(left), valueOf(right)));
  }
  Extents extentsOf(Value tensor) {
    return tensor::getMixedSizes(rewriter, loc, tensor);
  }

  Value empty(RankedTensorType type, ArrayRef<OpFoldResult> extents = {});
  Value fill(Value scalar, Value into);
  Value insert(Value source, Value into, ArrayRef<OpFoldResult> offsets);
  Value generate(Value into, Block &elementAt);

  IRRewriter rewriter;
  Location loc;
};

Value Expander::empty(RankedTensorType type, ArrayRef<OpFoldResult> extents) {
  SmallVector<Value> dynamic;
  for (auto [dim, extent] : llvm::enumerate(extents))
    if (type.isDynamicDim(dim))
      dynamic.push_back(valueOf(extent));
  return tensor::EmptyOp::create(rewriter, loc, type, dynamic);
}

Value Expander::fill(Value scalar, Value into) {
  return linalg::FillOp::create(rewriter, loc, scalar, into).getResult(0);
}

Value Expander::insert(Value source, Value into,
                       ArrayRef<OpFoldResult> offsets) {
  return tensor::InsertSliceOp::create(
      rewriter, loc, source, into, offsets, extentsOf(source),
      Extents(offsets.size(), rewriter.getIndexAttr(1)));
}

Value Expander::generate(Value into, Block &elementAt) {
  int64_t rank = cast<ShapedType>(into.getType()).getRank();
  auto body = [&](OpBuilder &, Location, ValueRange) {
    SmallVector<Value> position;
    for (int64_t dim = 0; dim < rank; ++dim)
      position.push_back(linalg::IndexOp::create(rewriter, loc, dim));
    IRMapping mapping;
    mapping.map(elementAt.getArguments(), position);
    for (Operation &op : elementAt.without_terminator())
      rewriter.clone(op, mapping);
    linalg::YieldOp::create(
        rewriter, loc,
        mapping.lookupOrDefault(elementAt.getTerminator()->getOperand(0)));
  };
  return linalg::GenericOp::create(rewriter, loc, into.getType(), ValueRange(),
                                   into, rewriter.getMultiDimIdentityMap(rank),
                                   SmallVector<utils::IteratorType>(
                                       rank, utils::IteratorType::parallel),
                                   body)
      .getResult(0);
}

void Expander::expand(arith::ConstantOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!type || !splat || type.getNumElements() <= kMaxStoredSplat)
    return;
  auto element = splat.getSplatValue<Attribute>();
  Value scalar;
  if (auto parts = dyn_cast<ArrayAttr>(element))
    scalar = complex::ConstantOp::create(rewriter, loc, type.getElementType(),
                                         parts);
  else
    scalar = arith::ConstantOp::create(rewriter, loc, cast<TypedAttr>(element));
  rewriter.replaceOp(op, fill(scalar, empty(type)));
}

void Expander::expand(arith::SelectOp op) {
  if (!isa<TensorType>(op.getType()) ||
      isa<TensorType>(op.getCondition().getType()))
    return;
  auto yield = [](Value value) {
    return [value](OpBuilder &builder, Location loc) {
      scf::YieldOp::create(builder, loc, value);
    };
  };
  rewriter.replaceOpWithNewOp<scf::IfOp>(op, op.getCondition(),
                                         yield(op.getTrueValue()),
                                         yield(op.getFalseValue()));
}

void Expander::expand(scf::ForallOp op) {
  if (op.getOutputs().empty() &&
      succeeded(scf::forallToParallelLoop(rewriter, op)))
    return;
  auto body = [&](OpBuilder &builder, Location, ValueRange position,
                  ValueRange outputs) {
    IRMapping mapping;
    mapping.map(op.getInductionVars(), position);
    mapping.map(op.getRegionOutArgs(), outputs);
    for (Operation &inner : op.getBody()->without_terminator())
      builder.clone(inner, mapping);
    for (Operation &write : op.getTerminator().getYieldingOps()) {
      auto slice =
          cast<tensor::ParallelInsertSliceOp>(builder.clone(write, mapping));
      mapping.map(cast<tensor::ParallelInsertSliceOp>(write).getDest(),
                  tensor::InsertSliceOp::create(
                      builder, slice.getLoc(), slice.getSource(),
                      slice.getDest(), slice.getMixedOffsets(),
                      slice.getMixedSizes(), slice.getMixedStrides()));
      slice.erase();
    }
    scf::ValueVector results;
    for (Value output : op.getRegionOutArgs())
      results.push_back(mapping.lookup(output));
    return results;
  };
  SmallVector<Value> lower = op.getLowerBound(rewriter);
  SmallVector<Value> upper = op.getUpperBound(rewriter);
  SmallVector<Value> steps = op.getStep(rewriter);
  rewriter.replaceOp(op, scf::buildLoopNest(rewriter, loc, lower, upper, steps,
                                            op.getOutputs(), body)
                             .results);
}

void Expander::expand(tensor::ConcatOp op) {
  Extents starts = {rewriter.getIndexAttr(0)};
  for (Value input : op.getInputs())
    starts.push_back(
        add(starts.back(),
            tensor::getMixedSize(rewriter, loc, input, op.getDim())));
  Extents extents = extentsOf(op.getInputs()[0]);
  extents[op.getDim()] = starts.back();
  Value result = empty(op.getType(), extents);
  Extents offsets(extents.size(), starts[0]);
  for (auto [input, start] : llvm::zip(op.getInputs(), starts)) {
    offsets[op.getDim()] = start;
    result = insert(input, result, offsets);
  }
  rewriter.replaceOp(op, result);
}

void Expander::expand(tensor::FromElementsOp op) {
  Value result = empty(op.getType());
  ArrayRef<int64_t> shape = op.getType().getShape();
  for (auto [index, element] : llvm::enumerate(op.getElements())) {
    SmallVector<Value> position(shape.size());
    for (size_t dim = shape.size(), rest = index; dim-- > 0; rest /= shape[dim])
      position[dim] = constant(rest % shape[dim]);
    result = tensor::InsertOp::create(rewriter, loc, element, result, position);
  }
  rewriter.replaceOp(op, result);
}

void Expander::expand(tensor::PadOp op) {
  Extents extents = extentsOf(op.getSource());
  for (auto [extent, low, high] :
       llvm::zip(extents, op.getMixedLowPad(), op.getMixedHighPad()))
    extent = add(add(extent, low), high);
  Value padding = generate(empty(op.getType(), extents), *op.getBody());
  rewriter.replaceOp(op, insert(op.getSource(), padding, op.getMixedLowPad()));
}

} // namespace

LogicalResult expandTensorOps(ModuleOp module, Compilation &) {
  if (holdsDialect<affine::AffineDialect>(module) &&
      failed(runPasses(module, affine::createAffineExpandIndexOpsPass(),
                       createLowerAffinePass(), createCSEPass())))
    return failure();
  if (holdsOp(module, llvm::IsaPred<vector::MaskOp>)) {
    RewritePatternSet patterns(module.getContext());
    vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
    (void)applyPatternsGreedily(module, std::move(patterns), withoutFolding());
  }
  module.walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<arith::ConstantOp, arith::SelectOp, scf::ForallOp,
              tensor::ConcatOp, tensor::FromElementsOp, tensor::PadOp>(
            [](auto known) { Expander(known).expand(known); });
  });
  return success();
}

} // namespace kiln::host
