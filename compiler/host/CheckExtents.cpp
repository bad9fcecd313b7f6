#include "compiler/base/DeadOps.h"
#include "compiler/base/Location.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/ControlFlow.h"
#include "compiler/host/Extents.h"
#include "compiler/host/Upstream.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace kiln::host {
namespace {

bool isDynamic(Type type) {
  return isa<RankedTensorType, MemRefType>(type) &&
         !cast<ShapedType>(type).hasStaticShape();
}

/// Asserts what one op requires of its extents.
class OpChecker {
public:
  explicit OpChecker(Operation *op) : op(op), builder(op), loc(op->getLoc()) {}

  void run();

private:
  template <typename OpT> Value make(Value left, Value right) {
    return builder.createOrFold<OpT>(loc, left, right);
  }
  Value compare(CmpIPredicate predicate, Value left, Value right) {
    return builder.createOrFold<arith::CmpIOp>(loc, predicate, left, right);
  }
  Value valueOf(OpFoldResult number) {
    return getValueOrCreateConstantIndexOp(builder, loc, number);
  }
  Value constant(int64_t number) {
    return valueOf(builder.getIndexAttr(number));
  }
  Value extent(Value shaped, int64_t dim) {
    return valueOf(linalg::createFoldedDimOp(builder, loc, shaped, dim));
  }
  Value product(ArrayRef<OpFoldResult> factors) {
    return productOf(builder, loc, factors);
  }

  void require(Value condition, const Twine &complaint);
  void requireEqual(Value left, Value right);
  void requireSameShape(Value left, Value right, int64_t except = -1);
  void checkLoops(linalg::LinalgOp loops);
  void checkCast(Value source, ShapedType type);
  void checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole);
  void checkInserted(tensor::InsertSliceOp insert);

  Operation *op;
  OpBuilder builder;
  Location loc;
};

void OpChecker::require(Value condition, const Twine &complaint) {
  if (matchPattern(condition, m_One()))
    return;
  std::string message = complaint.str();
  if (uint32_t line = sourceLocationOf(loc).line)
    message += llvm::formatv(" on line {0}", line);
  cf::AssertOp::create(builder, loc, condition, message);
}

void OpChecker::requireEqual(Value left, Value right) {
  require(compare(CmpIPredicate::eq, left, right), "extents disagree");
}

void OpChecker::requireSameShape(Value left, Value right, int64_t except) {
  for (int64_t i = 0; i < cast<ShapedType>(left.getType()).getRank(); ++i)
    if (i != except)
      requireEqual(extent(left, i), extent(right, i));
}

void OpChecker::checkLoops(linalg::LinalgOp loops) {
  SmallVector<Value> counts(loops.getNumLoops());
  SmallVector<std::pair<AffineExpr, Value>> compound;
  for (OpOperand &operand : op->getOpOperands())
    for (auto [dim, index] :
         llvm::enumerate(loops.getMatchingIndexingMap(&operand).getResults())) {
      Value size = extent(operand.get(), dim);
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        compound.emplace_back(index, size);
      else if (Value &count = counts[loop.getPosition()])
        requireEqual(count, size);
      else
        count = size;
    }
  if (compound.empty())
    return;

  // The first and the last iteration must stay inside, if there are any.
  Value idle = arith::ConstantIntOp::create(builder, loc, 0, 1);
  SmallVector<OpFoldResult> first, last;
  for (Value count : counts) {
    idle = make<arith::OrIOp>(idle,
                              compare(CmpIPredicate::eq, count, constant(0)));
    first.push_back(builder.getIndexAttr(0));
    last.push_back(make<arith::SubIOp>(count, constant(1)));
  }
  for (auto [index, size] : compound)
    for (ArrayRef<OpFoldResult> corner : {first, last}) {
      Value at = valueOf(affine::makeComposedFoldedAffineApply(
          builder, loc, AffineMap::get(counts.size(), 0, index), corner));
      require(make<arith::OrIOp>(idle, compare(CmpIPredicate::ult, at, size)),
              "an operand is too small for its loops");
    }
}

void OpChecker::checkCast(Value source, ShapedType type) {
  if (!isDynamic(source.getType()) || !type.hasRank())
    return;
  for (auto [dim, size] : llvm::enumerate(type.getShape()))
    if (ShapedType::isStatic(size))
      requireEqual(extent(source, dim), constant(size));
}

void OpChecker::checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole) {
  Value idle = arith::ConstantIntOp::create(builder, loc, 0, 1);
  for (OpFoldResult size : slice.getMixedSizes())
    idle = make<arith::OrIOp>(
        idle, compare(CmpIPredicate::eq, valueOf(size), constant(0)));
  for (auto [dim, offset, size, stride] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                       slice.getMixedStrides())) {
    Value limit = extent(whole, dim);
    Value steps = make<arith::SubIOp>(valueOf(size), constant(1));
    Value last = make<arith::AddIOp>(
        valueOf(offset), make<arith::MulIOp>(steps, valueOf(stride)));
    Value inside = compare(CmpIPredicate::sge, steps, constant(0));
    for (Value at : {valueOf(offset), last})
      inside =
          make<arith::AndIOp>(inside, compare(CmpIPredicate::ult, at, limit));
    require(make<arith::OrIOp>(idle, inside), "a slice is out of bounds");
  }
}

void OpChecker::checkInserted(tensor::InsertSliceOp insert) {
  llvm::SmallBitVector dropped = insert.getDroppedDims();
  int64_t next = 0;
  for (auto [dim, size] : llvm::enumerate(insert.getMixedSizes()))
    if (!dropped[dim])
      requireEqual(extent(insert.getSource(), next++), valueOf(size));
  checkSlice(insert, insert.getDest());
}

void OpChecker::run() {
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](linalg::LinalgOp loops) { checkLoops(loops); })
      .Case<tensor::CastOp, memref::CastOp>([&](auto change) {
        checkCast(change.getSource(), cast<ShapedType>(change.getType()));
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        checkSlice(slice, slice.getSource());
      })
      .Case<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>([&](auto make) {
        for (Value size : make.getDynamicSizes())
          if (!isa_and_present<tensor::DimOp, memref::DimOp>(
                  size.getDefiningOp()))
            require(compare(CmpIPredicate::sge, size, constant(0)),
                    "an extent is negative");
      })
      .Case([&](tensor::InsertSliceOp insert) { checkInserted(insert); })
      .Case([&](tensor::ConcatOp concat) {
        for (Value input : concat.getInputs().drop_front())
          requireSameShape(concat.getInputs()[0], input, concat.getDim());
      })
      .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>([&](auto expand) {
        SmallVector<OpFoldResult> shape = expand.getMixedOutputShape();
        for (auto [dim, group] :
             llvm::enumerate(expand.getReassociationIndices()))
          requireEqual(extent(expand.getSrc(), dim),
                       product(ArrayRef(shape).slice(group[0], group.size())));
      })
      .Case([&](tensor::ReshapeOp reshape) {
        Value before =
            product(tensor::getMixedSizes(builder, loc, reshape.getSource()));
        builder.setInsertionPointAfter(op);
        requireEqual(before,
                     product(tensor::getMixedSizes(builder, loc, reshape)));
      })
      .Case<memref::CopyOp, bufferization::MaterializeInDestinationOp>(
          [&](auto) {
            requireSameShape(op->getOperand(0), op->getOperand(1));
          });
}

bool needsChecks(Operation *op) {
  auto isUnranked = [](Type type) {
    return isa<UnrankedTensorType, UnrankedMemRefType>(type);
  };
  if (llvm::any_of(op->getOperandTypes(), isUnranked) ||
      llvm::any_of(op->getResultTypes(), isUnranked))
    return false;
  if (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op) &&
      op->getOperands().back().getType().isIndex())
    return true;
  return llvm::any_of(op->getOperandTypes(), isDynamic) ||
         llvm::any_of(op->getResultTypes(), isDynamic);
}

/// Folds the scalar ops, and erases each assert that cannot fail.
void dropNeedlessChecks(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);
  ProgramOrder order(function);
  DenseMap<Value, Operation *> lastAsserts;
  for (Operation *op : order.ops()) {
    SmallVector<Value> folded;
    rewriter.setInsertionPoint(op);
    if (isa<arith::CmpIOp, arith::AndIOp, arith::OrIOp>(op) &&
        succeeded(rewriter.tryFold(op, folded)) && !folded.empty())
      op->replaceAllUsesWith(folded);
    auto check = dyn_cast<cf::AssertOp>(op);
    if (!check)
      continue;
    Operation *&last = lastAsserts[check.getArg()];
    if (matchPattern(check.getArg(), m_One()) ||
        (last && dominance.properlyDominates(last, op)))
      op->erase();
    else
      last = op;
  }
  eraseDeadOps(function);
}

} // namespace

void checkExtents(func::FuncOp function) {
  SmallVector<Operation *> checked;
  IRRewriter rewriter(function.getContext());
  (void)eraseUnreachableBlocks(rewriter, function->getRegions());
  function.walk([&](Operation *op) {
    if (needsChecks(op))
      checked.push_back(op);
  });
  if (checked.empty())
    return;
  for (Operation *op : checked)
    OpChecker(op).run();
  resolveExtents(function);
  dropNeedlessChecks(function);
}

} // namespace kiln::host
