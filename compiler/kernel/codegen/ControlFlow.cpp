#include "compiler/kernel/codegen/ControlFlow.h"

#include "compiler/expr/Build.h"

using namespace llvm;

namespace kiln {
namespace {

BasicBlock *addBlock(IRBuilder<> &builder, StringRef name) {
  return BasicBlock::Create(builder.getContext(), name,
                            builder.GetInsertBlock()->getParent());
}

ValueList emitNonEmptyLoop(Values &values, Expr var, const ValueList &state,
                           function_ref<ValueList(const ValueList &)> body) {
  IRBuilder<> &builder = values.builder;
  if (extentOf(var)->range.high == 1) {
    values.bind(var, builder.getInt64(0));
    return body(state);
  }
  Value *count = values.get(extentOf(var));
  BasicBlock *entry = builder.GetInsertBlock();
  BasicBlock *header = addBlock(builder, "loop");
  builder.CreateBr(header);
  builder.SetInsertPoint(header);
  auto addPhi = [&](Value *first) {
    PHINode *phi = builder.CreatePHI(first->getType(), 2);
    phi->addIncoming(first, entry);
    return phi;
  };
  PHINode *counter = addPhi(builder.getInt64(0));
  ValueList phis(map_range(state, addPhi));
  values.bind(var, counter);
  ValueList next = body(phis);

  Value *stepped =
      builder.CreateAdd(counter, builder.getInt64(1), "", true, true);
  counter->addIncoming(stepped, builder.GetInsertBlock());
  for (auto [phi, value] : zip_equal(phis, next))
    cast<PHINode>(phi)->addIncoming(value, builder.GetInsertBlock());
  BasicBlock *exit = addBlock(builder, "done");
  builder.CreateCondBr(builder.CreateICmpNE(stepped, count), header, exit);
  builder.SetInsertPoint(exit);
  return next;
}

} // namespace

ValueList emitBranch(Values &values, Expr condition,
                     function_ref<ValueList()> then,
                     function_ref<ValueList()> otherwise) {
  if (condition.is(Op::Const)) {
    Values::Scope scope(values);
    return condition.isTrue() ? then() : otherwise();
  }
  IRBuilder<> &builder = values.builder;
  Value *test = values.get(condition);
  BasicBlock *sides[] = {addBlock(builder, "then"), addBlock(builder, "else")};
  BasicBlock *join = addBlock(builder, "join");
  builder.CreateCondBr(test, sides[0], sides[1]);
  ValueList results[2];
  for (int i : {0, 1}) {
    Values::Scope scope(values);
    builder.SetInsertPoint(sides[i]);
    results[i] = i == 0 ? then() : otherwise();
    sides[i] = builder.GetInsertBlock();
    builder.CreateBr(join);
  }
  join->moveAfter(sides[1]);
  builder.SetInsertPoint(join);
  ValueList merged;
  for (auto [a, b] : zip_equal(results[0], results[1])) {
    PHINode *phi = builder.CreatePHI(a->getType(), 2);
    phi->addIncoming(a, sides[0]);
    phi->addIncoming(b, sides[1]);
    merged.push_back(phi);
  }
  return merged;
}

ValueList emitLoop(Values &values, Expr var, const ValueList &state,
                   function_ref<ValueList(const ValueList &)> body,
                   function_ref<void()> before) {
  auto run = [&] {
    if (before)
      before();
    return emitNonEmptyLoop(values, var, state, body);
  };
  return emitBranch(values, less(values.pool.index(0), extentOf(var)), run,
                    [&] { return state; });
}

} // namespace kiln
