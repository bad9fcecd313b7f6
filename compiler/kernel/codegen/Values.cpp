#include "compiler/kernel/codegen/Values.h"

#include "compiler/expr/Build.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace kiln {
namespace {

bool fitsI32(Expr e) {
  return e->type == Scalar::I64 && e->range.within(INT32_MIN, INT32_MAX);
}

} // namespace

Values::Scope::Scope(Values &values)
    : values(values), mark(values.journal.size()), lane(values.lane) {}

Values::Scope::~Scope() {
  for (; values.journal.size() > mark; values.journal.pop_back()) {
    auto [e, before] = values.journal.back();
    if (before)
      values.known[e] = before;
    else
      values.known.erase(e);
  }
  values.lane = lane;
}

void Values::bind(Expr e, Value *value) {
  journal.emplace_back(e, std::exchange(known[e], value));
}

Expr Values::bindLane(unsigned lanes) {
  lane = pool.var(lanes);
  bind(lane, builder.CreateStepVector(typeOf(Scalar::I64, lanes)));
  return lane;
}

Expr Values::bindOpaque(Expr e, Expr extent) {
  if (e.is(Op::Const))
    return e;
  Expr var = pool.var(extent);
  bind(var, get(e));
  return var;
}

bool Values::areVarsBound(Expr e) const {
  return all_of(e->freeVars, [&](Expr var) { return isKnown(var); });
}

unsigned Values::widthOf(Expr e) const {
  for (Expr var : e->freeVars)
    if (Value *value = known.lookup(var); value && lanesOf(value) > 1)
      return lanesOf(value);
  return 1;
}

Value *Values::spread(Value *value, unsigned lanes) {
  return lanesOf(value) == lanes ? value
                                 : builder.CreateVectorSplat(lanes, value);
}

Value *Values::get(Expr e) {
  if (Value *value = known.lookup(e))
    return value;
  Value *value = emit(e);
  bind(e, value);
  return value;
}

void Values::interleave(ArrayRef<Expr> copies) {
  // More at once would not fit the registers.
  constexpr size_t kMostTogether = 5;
  if (copies.size() > kMostTogether) {
    interleave(copies.take_front(copies.size() / 2));
    return interleave(copies.drop_front(copies.size() / 2));
  }
  Expr first = copies[0];
  bool areAlike = all_of(copies, [&](Expr e) {
    return e->op == first->op && e->args.size() == first->args.size();
  });
  if (!areAlike || isKnown(first) || first->type == Scalar::I64)
    return;
  // A check comes before what it protects.
  if (!first.is(Op::Load) && !first.is(Op::Recall) && !first.is(Op::Check))
    for (size_t i = 0; i < first->operands().size(); ++i)
      interleave(Exprs(map_range(copies, [&](Expr e) { return e[i]; })));
  for (Expr copy : copies)
    get(copy);
}

/// The scalar terms come first, so that only their total is spread.
Value *Values::emitPolynomial(Expr e, Scalar type) {
  bool isSum = e.is(Op::Sum);
  auto number = [&](int64_t value) {
    return ConstantInt::getSigned(typeOf(type, 1), normalize(type, value));
  };
  Value *total = nullptr;
  auto include = [&](Value *term) {
    total = !total ? term
                   : builder.CreateBinOp(isSum ? Instruction::Add
                                               : Instruction::Mul,
                                         spread(total, lanesOf(term)), term);
  };
  for (bool vectors : {false, true}) {
    for (auto [i, arg] : enumerate(e->args)) {
      unsigned lanes = lanesOf(get(arg));
      if ((lanes > 1) != vectors)
        continue;
      Value *term = builder.CreateTrunc(get(arg), typeOf(type, lanes));
      if (isSum && e->numbers[i] != 1)
        term = builder.CreateMul(term, spread(number(e->numbers[i]), lanes));
      include(term);
    }
    if (!vectors && e->value != 0)
      include(number(e->value));
  }
  return total;
}

/// An index that fits 32 bits, which take half the registers.
Value *Values::emitNarrow(Expr e) {
  if (e.is(Op::Sum))
    return emitPolynomial(e, Scalar::I32);
  return builder.CreateTrunc(get(e), typeOf(Scalar::I32, widthOf(e)));
}

Value *Values::emitCheck(Expr check) {
  Value *holds = get(check[1]);
  if (lanesOf(holds) > 1)
    holds = builder.CreateAndReduce(holds);
  LLVMContext &context = builder.getContext();
  Function *function = builder.GetInsertBlock()->getParent();
  auto *passed = BasicBlock::Create(context, "passed", function);
  auto *failed = BasicBlock::Create(context, "failed", function);
  builder.CreateCondBr(holds, passed, failed,
                       MDBuilder(context).createLikelyBranchWeights());
  builder.SetInsertPoint(failed);
  builder.CreateRet(builder.getInt32(check->value + 1));
  builder.SetInsertPoint(passed);
  return get(check[0], widthOf(check));
}

Value *Values::emit(Expr e) {
  switch (e->op) {
  case Op::Const:
    return builder.CreateBitCast(
        builder.getIntN(bitsOf(e->type), e->value & maxUIntN(bitsOf(e->type))),
        typeOf(e->type, 1));
  case Op::Var:
  case Op::Symbol:
  case Op::Reduce:
  case Op::Fold:
    report_fatal_error("a kernel uses a value that nothing defines");
  case Op::Sum:
  case Op::Product:
    return emitPolynomial(e, Scalar::I64);
  case Op::Load:
    return emitLoad(e->value, e->type, e[1], guardOf(e));
  case Op::Recall:
    return emitLoad(e->value, e->type, e[0], pool.boolean(true));
  case Op::Keep:
    store(e->value, e[1], e[0]);
    return get(e[0], widthOf(e));
  case Op::Prefetch:
    prefetch(e->value, e[1]);
    return get(e[0], widthOf(e));
  case Op::Check:
    return emitCheck(e);
  default:
    break;
  }
  unsigned lanes = widthOf(e);
  bool narrows = lanes > 1 && all_of(e->args, fitsI32) &&
                 (e.is(Op::Compare) || e.is(Op::SignedToFloat));
  ValueList operands;
  for (Expr arg : e->args) {
    Value *operand = narrows ? emitNarrow(arg) : get(arg);
    operands.push_back(spread(operand, lanes));
  }
  return emitOperation(builder, target, e, operands);
}

} // namespace kiln
