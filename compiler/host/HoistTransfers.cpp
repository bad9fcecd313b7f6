#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Remarks.h"
#include "compiler/host/Upstream.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// Each read is compared with each other access, so larger loops stay as is.
constexpr size_t kMostAccesses = 2048;

/// One op's use of one buffer.
struct Access {
  Operation *op = nullptr;
  Value buffer;
  Value root;
  bool writes = false;
  /// The vector that a read gives or a write takes. Null for any other op.
  Value vector;
  /// If not empty, it touches at most the box of this size from `indices` on.
  SmallVector<int64_t> box;
  ValueRange indices;
  /// Whether each lane is one element of memory, with no mask or padding.
  bool isWhole = true;
  AffineMap permutation;
};

Access accessOf(Operation *op, Value buffer, bool writes) {
  Access access = {op, buffer, rootOf(buffer), writes};
  auto type = cast<MemRefType>(buffer.getType());
  if (isa<VectorType>(type.getElementType()))
    return access;
  llvm::TypeSwitch<Operation *>(op)
      .Case<memref::LoadOp, memref::StoreOp, vector::LoadOp, vector::StoreOp,
            vector::TransferReadOp, vector::TransferWriteOp>([&](auto known) {
        access.indices = known.getIndices();
        access.box.assign(type.getRank(), 1);
        access.vector = writes ? op->getOperand(0) : op->getResult(0);
      });
  auto lanes = access.vector ? dyn_cast<VectorType>(access.vector.getType())
                             : VectorType();
  if (!lanes) {
    access.vector = {};
    return access;
  }
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op)) {
    access.permutation = transfer.getPermutationMap();
    access.isWhole = !transfer.getMask() && !transfer.hasOutOfBoundsDim();
  } else {
    access.permutation = AffineMap::getMinorIdentityMap(
        type.getRank(), std::min(type.getRank(), lanes.getRank()),
        op->getContext());
  }
  for (auto [index, size] :
       llvm::zip(access.permutation.getResults(), lanes.getShape()))
    if (auto dim = dyn_cast<AffineDimExpr>(index))
      access.box[dim.getPosition()] = size;
  return access;
}

/// `index` as a value, which may be null, plus a constant.
std::pair<Value, int64_t> split(Value index) {
  if (std::optional<int64_t> number = getConstantIntValue(index))
    return {Value(), *number};
  if (auto sum = index.getDefiningOp<arith::AddIOp>())
    if (std::optional<int64_t> number = getConstantIntValue(sum.getRhs()))
      return {sum.getLhs(), *number};
  return {index, 0};
}

bool mayTouchTheSame(const Access &left, const Access &right) {
  if (left.buffer != right.buffer)
    return mayOverlap(left.root, right.root);
  // Under made-up strides, different indices can name one element.
  for (Value view = left.buffer; view; view = viewedBy(view))
    if (view.getDefiningOp<memref::ReinterpretCastOp>() ||
        (view == left.root && !isDense(view)))
      return true;
  for (size_t dim = 0; dim < std::min(left.box.size(), right.box.size());
       ++dim) {
    auto [base, start] = split(left.indices[dim]);
    auto [otherBase, otherStart] = split(right.indices[dim]);
    if (base == otherBase && (start + left.box[dim] <= otherStart ||
                              otherStart + right.box[dim] <= start))
      return false;
  }
  return true;
}

bool isSamePlace(const Access &read, const Access &write) {
  return write.vector && write.buffer == read.buffer &&
         write.vector.getType() == read.vector.getType() &&
         write.permutation == read.permutation &&
         llvm::equal(read.indices, write.indices, [](Value left, Value right) {
           return split(left) == split(right);
         });
}

bool mayFail(Operation *op) {
  auto launch = dyn_cast<LaunchOp>(op);
  return isa<cf::AssertOp>(op) || (launch && launch.getMessages());
}

/// The `scf.if` ops that hold one hoisted access each, for loops that may not
/// run. An access moves further out together with them.
using Guards = DenseSet<Operation *>;

class LoopHoister {
public:
  LoopHoister(scf::ForOp loop, Guards &guards, Remarks &remarks)
      : loop(loop), guards(guards), remarks(remarks), rewriter(loop) {}

  void run();

private:
  void survey();
  Operation *withGuards(Operation *op, SmallVectorImpl<Value> &conditions);
  bool isInvariant(const Access &access);
  StringRef objectionTo(const Access &read, const Access *&partner);
  Value moveOut(const Access &access);
  void carry(ArrayRef<std::pair<Access, Access>> pairs);

  scf::ForOp loop;
  Guards &guards;
  Remarks &remarks;
  IRRewriter rewriter;
  std::vector<Access> accesses;
  /// The first op of the body that may end the call.
  Operation *firstCheck = nullptr;
  bool callsOut = false;
  /// Whether the loop runs at all.
  Value runs;
};

void LoopHoister::survey() {
  loop.getBody()->walk([&](Operation *op) {
    callsOut |= isa<func::CallOp>(op);
    if (!firstCheck && mayFail(op))
      firstCheck = loop.getBody()->findAncestorOpInBlock(*op);
    // This marks the transfers whose indices show them to be in bounds.
    SmallVector<OpFoldResult> unused;
    if (isa<VectorTransferOpInterface>(op))
      (void)op->fold(unused);
    for (Value operand : op->getOperands()) {
      if (!isa<MemRefType>(operand.getType()))
        continue;
      bool writes = hasEffect<MemoryEffects::Write>(op, operand);
      if (writes || hasEffect<MemoryEffects::Read>(op, operand))
        accesses.push_back(accessOf(op, operand, writes));
    }
  });
}

Operation *LoopHoister::withGuards(Operation *op,
                                   SmallVectorImpl<Value> &conditions) {
  while (guards.contains(op->getParentOp())) {
    op = op->getParentOp();
    conditions.push_back(op->getOperand(0));
  }
  return op;
}

/// Whether each iteration makes the access, and at one place.
bool LoopHoister::isInvariant(const Access &access) {
  SmallVector<Value> needed(access.op->getOperands().drop_front(access.writes));
  return access.vector &&
         withGuards(access.op, needed)->getParentOp() == loop &&
         llvm::all_of(needed, [&](Value value) {
           return loop.isDefinedOutsideOfLoop(value);
         });
}

/// Why an invariant read must stay, or nothing. Sets `partner` if it can only
/// leave together with that write.
StringRef LoopHoister::objectionTo(const Access &read, const Access *&partner) {
  if (accesses.size() > kMostAccesses)
    return "the loop has too many accesses to compare";
  if (callsOut)
    return "the loop calls an external function";
  SmallVector<Value> conditions, partnerConditions;
  Operation *top = withGuards(read.op, conditions);
  if (firstCheck && firstCheck->isBeforeInBlock(top))
    return "a check in the loop comes before it";

  size_t others = 0;
  for (const Access &other : accesses)
    if (&other != &read && mayTouchTheSame(read, other)) {
      ++others;
      partner = other.writes ? &other : partner;
    }
  if (!partner)
    return {};
  if (!isSamePlace(read, *partner) || !isInvariant(*partner) ||
      !top->isBeforeInBlock(withGuards(partner->op, partnerConditions)) ||
      conditions != partnerConditions)
    return "the loop may write that memory";
  if (others > 1)
    return "the loop updates that memory, and may use it elsewhere too";
  if (!read.isWhole || !partner->isWhole)
    return "the loop updates that memory, and some lanes may be out of bounds";
  return firstCheck ? "a check could end the loop before its write" : "";
}

/// Moves a read before the loop and returns its vector, or a write after it.
Value LoopHoister::moveOut(const Access &access) {
  SmallVector<Value> conditions;
  Operation *op = withGuards(access.op, conditions);
  Location loc = op->getLoc();
  if (!runs) {
    rewriter.setInsertionPoint(loop);
    runs = rewriter.createOrFold<arith::CmpIOp>(
        loop.getLoc(),
        loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                              : arith::CmpIPredicate::slt,
        loop.getLowerBound(), loop.getUpperBound());
  }
  op->moveBefore(access.writes ? loop->getNextNode() : loop.getOperation());
  if (matchPattern(runs, m_One()))
    return access.writes ? Value() : op->getResult(0);

  rewriter.setInsertionPoint(op);
  auto guard = scf::IfOp::create(rewriter, loc, op->getResultTypes(), runs,
                                 /*withElseRegion=*/!access.writes);
  guards.insert(guard);
  op->moveBefore(guard.thenBlock(), guard.thenBlock()->begin());
  if (access.writes)
    return {};
  op->replaceAllUsesWith(guard);
  rewriter.setInsertionPointToEnd(guard.thenBlock());
  scf::YieldOp::create(rewriter, loc, op->getResults());
  rewriter.setInsertionPointToEnd(guard.elseBlock());
  Value unused = ub::PoisonOp::create(rewriter, loc, access.vector.getType());
  scf::YieldOp::create(rewriter, loc, unused);
  return guard.getResult(0);
}

/// Makes each accumulator a value that the loop carries.
void LoopHoister::carry(ArrayRef<std::pair<Access, Access>> pairs) {
  SmallVector<Value> starts, ends;
  for (const auto &[read, write] : pairs)
    starts.push_back(moveOut(read));
  auto yieldEnds = [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
    for (const auto &[read, write] : pairs)
      ends.push_back(write.op->getOperand(0));
    return ends;
  };
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, starts, /*replaceInitOperandUsesInLoop=*/true, yieldEnds));
  for (auto [pair, end] :
       llvm::zip(pairs, loop.getResults().take_back(pairs.size()))) {
    pair.second.op->setOperand(0, end);
    moveOut(pair.second);
  }
}

void LoopHoister::run() {
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [](Operation *op, Region *) {
        return isPure(op) && !holdsOp(op, mayTrap);
      },
      [&](Operation *op, Region *) { op->moveBefore(loop); });
  survey();
  SmallVector<Access> reads;
  std::vector<std::pair<Access, Access>> pairs;
  for (const Access &read : accesses) {
    if (read.writes || !isInvariant(read))
      continue;
    const Access *partner = nullptr;
    if (StringRef objection = objectionTo(read, partner); !objection.empty()) {
      remarks.add("unhoisted", read.op,
                  "an invariant read stays in its loop: " + objection);
    } else if (partner) {
      remarks.add("hoisted", read.op,
                  "an accumulator is read before its loop and written after");
      pairs.emplace_back(read, *partner);
    } else {
      remarks.add("hoisted", read.op, "an invariant read has left its loop");
      reads.push_back(read);
    }
  }
  for (const Access &read : reads)
    moveOut(read);
  if (!pairs.empty())
    carry(pairs);
}

} // namespace

LogicalResult hoistTransfers(ModuleOp module, Compilation &compilation) {
  if (!compilation.options.optimize)
    return success();
  Guards guards;
  for (func::FuncOp function : hostFunctions(module)) {
    if (!holdsDialect<vector::VectorDialect>(function))
      continue;
    Remarks remarks(function, compilation.program);
    function.walk(
        [&](scf::ForOp loop) { LoopHoister(loop, guards, remarks).run(); });
  }
  return success();
}

} // namespace kiln::host
