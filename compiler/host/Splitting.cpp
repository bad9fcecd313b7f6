#include "compiler/host/Splitting.h"

#include "compiler/host/Buffers.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// Fewer iterations than this do not pay for a thread.
constexpr int64_t kIterationsPerTask = 1 << 15;

/// Whether the op sees its outputs only through its own output elements.
bool keepsToItself(linalg::LinalgOp loops) {
  auto isClear = [&](OpOperand &use) {
    return !isa<MemRefType>(use.get().getType()) ||
           llvm::all_of(loops.getDpsInitsMutable(), [&](OpOperand &output) {
             return &output == &use ||
                    !mayOverlap(rootOf(output.get()), rootOf(use.get()));
           });
  };
  return llvm::all_of(loops.getDpsInits(), isDense) &&
         !loops
              ->walk([&](Operation *op) {
                return WalkResult(
                    success(llvm::all_of(op->getOpOperands(), isClear) &&
                            (op == loops || isa<cf::AssertOp>(op) ||
                             !hasEffect<MemoryEffects::Write>(op))));
              })
              .wasInterrupted();
}

/// The trip count of each loop of `loops`, and which one may be split.
std::optional<unsigned> countLoops(linalg::LinalgOp loops, OpBuilder &builder,
                                   SmallVectorImpl<OpFoldResult> &counts) {
  std::optional<unsigned> chosen;
  for (unsigned loop = 0; loop < loops.getNumLoops(); ++loop) {
    Value operand;
    unsigned dim = 0;
    if (failed(loops.mapIterationSpaceDimToOperandDim(loop, operand, dim)))
      return std::nullopt;
    counts.push_back(extentOf(builder, loops.getLoc(), operand, dim));
    // Whatever its iterator type says, it must index every output.
    auto isIndexed = [&](OpOperand &output) {
      return llvm::is_contained(
          loops.getMatchingIndexingMap(&output).getResults(),
          builder.getAffineDimExpr(loop));
    };
    if (!chosen && !isOneInteger(counts.back()) &&
        llvm::all_of(loops.getDpsInitsMutable(), isIndexed))
      chosen = loop;
  }
  return keepsToItself(loops) ? chosen : std::nullopt;
}

} // namespace

std::optional<Split> splitForThreads(Operation *nest) {
  OpBuilder builder(nest);
  Location loc = nest->getLoc();
  SmallVector<OpFoldResult> counts;
  std::optional<unsigned> loop;
  int64_t grain = kIterationsPerTask;
  if (auto loops = dyn_cast<linalg::LinalgOp>(nest))
    loop = countLoops(loops, builder, counts);
  if (auto parallel = dyn_cast<scf::ParallelOp>(nest);
      parallel && !parallel.getNumResults()) {
    loop = 0;
    for (auto [lower, upper, step] :
         llvm::zip(parallel.getLowerBound(), parallel.getUpperBound(),
                   parallel.getStep()))
      counts.push_back(builder.createOrFold<arith::CeilDivSIOp>(
          loc, builder.createOrFold<arith::SubIOp>(loc, upper, lower), step));
    // Around further loops, the user's word is all there is to go by.
    parallel.getBody()->walk([&](Operation *op) {
      if (isa<LoopLikeOpInterface, linalg::LinalgOp>(op))
        grain = 1;
    });
  }
  if (!loop)
    return std::nullopt;
  Value tasks = builder.createOrFold<arith::DivUIOp>(
      loc, productOf(builder, loc, counts),
      arith::ConstantIndexOp::create(builder, loc, grain));
  if (getConstantIntValue(tasks).value_or(2) < 2)
    return std::nullopt;
  return Split{*loop,
               getValueOrCreateConstantIndexOp(builder, loc, counts[*loop]),
               tasks};
}

void keepUnits(Operation *nest, const Split &split, Value begin, Value end) {
  IRRewriter rewriter(nest);
  if (auto parallel = dyn_cast<scf::ParallelOp>(nest)) {
    Location loc = nest->getLoc();
    Value first = parallel.getLowerBound()[split.loop];
    auto indexOf = [&](Value unit) -> Value {
      return arith::AddIOp::create(
          rewriter, loc, first,
          arith::MulIOp::create(rewriter, loc, unit,
                                parallel.getStep()[split.loop]));
    };
    parallel.getLowerBoundMutable()[split.loop].set(indexOf(begin));
    parallel.getUpperBoundMutable()[split.loop].set(indexOf(end));
    return;
  }
  auto loop = cast<scf::ForOp>((*linalg::linalgOpToLoops(
      rewriter, cast<linalg::LinalgOp>(nest)))[split.loop]);
  nest->erase();
  loop.setLowerBound(begin);
  loop.setUpperBound(end);
}

} // namespace kiln::host
