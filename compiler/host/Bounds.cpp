#include "compiler/host/Bounds.h"

#include "compiler/host/ControlFlow.h"
#include "compiler/host/Extents.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Upstream.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace kiln::host {
namespace {

bool isComputation(Operation *op) {
  return op->getNumResults() == 1 && !op->getNumRegions() &&
         op->getResult(0).getType().isIntOrIndexOrFloat() &&
         isMemoryEffectFree(op);
}

/// Outside its guard, a difference may be negative, and so huge if it is
/// unsigned.
bool mayNeedGuard(Operation *op, func::FuncOp function) {
  return isa<arith::DivUIOp, arith::CeilDivUIOp, arith::ShRUIOp>(op) &&
         op->getBlock() != &function.front() &&
         isa_and_present<arith::SubIOp, arith::AddIOp>(
             op->getOperand(0).getDefiningOp());
}

/// A huge clamp stands for no limit, and arithmetic on it would wrap.
Value unlessHuge(Value bound) {
  constexpr int64_t kHuge = 1 << 24;
  int64_t number = bound ? getConstantIntValue(bound).value_or(0) : 0;
  return number < -kHuge || number > kHuge ? Value() : bound;
}

} // namespace

Bounds::Bounds(func::FuncOp function, OpBuilder &builder)
    : builder(builder), loc(function.getLoc()) {
  for (BlockArgument argument : function.getArguments())
    if (function.getArgAttr(argument.getArgNumber(), kExtentAttr))
      ranges[argument] = {argument, argument};
  // Most of what this emits stays unused, and the caller erases it.
  ProgramOrder order(function);
  for (Operation *op : order.ops())
    if (isComputation(op) && !mayNeedGuard(op, function) &&
        llvm::all_of(op->getOperands(),
                     [&](Value in) { return isExact(in); })) {
      Value copy = repeat(op);
      ranges[op->getResult(0)] = {copy, copy};
    }
  // What a loop carries back may be one of those, from further down.
  for (Operation *op : order.ops())
    visit(op);
}

template <typename OpT> Value Bounds::make(Value left, Value right) {
  return left && right ? builder.createOrFold<OpT>(loc, left, right) : Value();
}

Value Bounds::repeat(Operation *op) {
  SmallVector<Value> operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return upper(operand); });
  // The op may stand behind a test of its divisor.
  if (mayTrap(op) && operands.size() == 2 &&
      operands[1].getType().isIntOrIndex()) {
    Type type = operands[1].getType();
    auto constant = [&](int64_t number) -> Value {
      return arith::ConstantOp::create(builder, loc,
                                       builder.getIntegerAttr(type, number));
    };
    Value isZero = builder.createOrFold<arith::CmpIOp>(
        loc, arith::CmpIPredicate::eq, operands[1], constant(0));
    operands[1] = builder.createOrFold<arith::SelectOp>(
        loc, isZero, constant(1), operands[1]);
  }
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  return copy->getResult(0);
}

Bounds::Range Bounds::either(Range left, Range right) {
  return {make<arith::MinSIOp>(left.lower, right.lower),
          make<arith::MaxSIOp>(left.upper, right.upper)};
}

Bounds::Range Bounds::multiply(Range left, Range right) {
  std::optional<Range> all;
  for (Value first : {left.lower, left.upper})
    for (Value second : {right.lower, right.upper}) {
      Value corner = make<arith::MulIOp>(first, second);
      all = either(all.value_or(Range{corner, corner}), {corner, corner});
    }
  return *all;
}

Bounds::Range Bounds::rangeOf(Operation *op) {
  using namespace arith;
  Range left = ranges.lookup(op->getOperand(op->getNumOperands() - 2));
  Value last = op->getOperands().back();
  Range right = ranges.lookup(last);
  for (Value *bound : {&left.lower, &left.upper, &right.lower, &right.upper})
    *bound = unlessHuge(*bound);
  // One bound is enough on the side that a minimum or a maximum cuts.
  auto orAny = [](Value both, Value first, Value second) {
    return both ? both : first ? first : second;
  };
  if (isa<AddIOp>(op))
    return {make<AddIOp>(left.lower, right.lower),
            make<AddIOp>(left.upper, right.upper)};
  if (isa<SubIOp>(op))
    return {make<SubIOp>(left.lower, right.upper),
            make<SubIOp>(left.upper, right.lower)};
  if (isa<MulIOp>(op))
    return multiply(left, right);
  if (isa<SelectOp>(op))
    return either(left, right);
  if (isa<MinSIOp>(op))
    return {
        make<MinSIOp>(left.lower, right.lower),
        orAny(make<MinSIOp>(left.upper, right.upper), left.upper, right.upper)};
  if (isa<MaxSIOp>(op))
    return {
        orAny(make<MaxSIOp>(left.lower, right.lower), left.lower, right.lower),
        make<MaxSIOp>(left.upper, right.upper)};

  if (getConstantIntValue(last).value_or(0) <= 0)
    return {};
  Value zero = ConstantIndexOp::create(builder, loc, 0);
  if (isa<RemUIOp, MinUIOp>(op))
    return {zero, right.upper};
  if (isa<RemSIOp>(op))
    return {make<SubIOp>(zero, right.upper), right.upper};
  if (isa<DivSIOp, FloorDivSIOp, CeilDivSIOp>(op))
    return {make<FloorDivSIOp>(left.lower, right.upper),
            make<CeilDivSIOp>(left.upper, right.upper)};
  return {};
}

Bounds::Range Bounds::rangeAmong(ArrayRef<OpFoldResult> numbers) {
  std::optional<Range> all;
  for (OpFoldResult number : numbers) {
    Value value = getValueOrCreateConstantIndexOp(builder, loc, number);
    Range own = isa<Value>(number) ? ranges.lookup(value) : Range{value, value};
    all = all ? either(*all, own) : own;
  }
  return all.value_or(Range());
}

void Bounds::count(Value index, Value begin, Value end) {
  if (index.getType().isIndex())
    ranges[index] = {
        ranges.lookup(begin).lower,
        make<arith::SubIOp>(upper(end),
                            arith::ConstantIndexOp::create(builder, loc, 1))};
}

void Bounds::visit(Operation *op) {
  // A choice of control flow is bounded where it is first used.
  for (Value operand : op->getOperands())
    if (operand.getType().isIndex() && !ranges.contains(operand)) {
      Range range = rangeAmong(possibleValues(operand));
      ranges[operand] = range;
    }
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && !loop.getUnsignedCmp())
    count(loop.getInductionVar(), loop.getLowerBound(), loop.getUpperBound());
  if (auto loops = dyn_cast<scf::ParallelOp>(op))
    for (auto [index, begin, end] :
         llvm::zip(loops.getInductionVars(), loops.getLowerBound(),
                   loops.getUpperBound()))
      count(index, begin, end);
  if (isComputation(op) && op->getResult(0).getType().isIndex() &&
      op->getNumOperands() >= 2 && !isa<memref::DimOp>(op) &&
      !ranges.contains(op->getResult(0))) {
    Range range = rangeOf(op);
    ranges[op->getResult(0)] = {unlessHuge(range.lower),
                                unlessHuge(range.upper)};
  }
}

} // namespace kiln::host
