#include "compiler/kernel/codegen/Emitter.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Math.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/codegen/ControlFlow.h"
#include "compiler/kernel/codegen/Reductions.h"

using namespace llvm;

namespace kiln {
namespace {

/// Done here, not left to LLVM, so that every copy of an expression rounds
/// alike.
Expr fuseMultiplyAdd(Expr e) {
  if (!isFloat(e->type) || !(e.is(Op::Add) || e.is(Op::Sub)))
    return e;
  auto signedAs = [&](Expr x) { return e.is(Op::Sub) ? apply(Op::Neg, x) : x; };
  if (e[0].is(Op::Mul))
    return mulAdd(e[0][0], e[0][1], signedAs(e[1]));
  return e[1].is(Op::Mul) ? mulAdd(signedAs(e[1][0]), e[1][1], e[0]) : e;
}

/// Emits the loops of one nest around its stores.
class NestEmitter {
public:
  NestEmitter(Values &values, const Nest &nest, bool strictFp)
      : values(values), pool(values.pool), reductions(values, nest, strictFp),
        interleaves(nest.interleaves) {}

  void emit(ArrayRef<Loop> loops, const Stores &stores);

private:
  void emitStores(const Stores &stores);
  void emitSweep(Loop loop, ArrayRef<Loop> inner, const Stores &stores);

  Values &values;
  ExprPool &pool;
  Reductions reductions;
  bool interleaves;
};

void NestEmitter::emitStores(const Stores &stores) {
  Exprs roots = exprsOf(stores);
  reductions.emitAllIn(roots);
  values.transposeLoads(roots);
  if (interleaves)
    values.interleave(
        Exprs(map_range(stores, [](const Store &s) { return s.value; })));
  values.store(stores);
}

/// The extent must be at least the loop's lanes.
void NestEmitter::emitSweep(Loop loop, ArrayRef<Loop> inner,
                            const Stores &stores) {
  Expr extent = extentOf(loop.var);
  int64_t lanes = loop.lanes;
  int64_t copies =
      std::min<int64_t>(loop.unroll, divideCeil(extent->range.high, lanes));
  int64_t step = copies * lanes;
  Expr lane = lanes > 1 ? values.bindLane(lanes) : pool.index(0);
  bool isOnce = extent->range.high <= step;
  Expr counter = pool.var(isOnce ? pool.index(1) : ceilDiv(extent, step));
  Expr start = isOnce ? pool.index(0) : counter * step;

  // What steps back is held in variables, so that addresses stay linear in
  // them.
  SmallVector<Let> lets;
  auto stepBack = [&](Expr position, int64_t length) {
    Expr value = minOf(position, extent - length);
    if (value == position || value.is(Op::Const))
      return value;
    return lets.emplace_back(pool.var(extent - (length - 1)), value).var;
  };
  bool isExact = floorMod(extent, step).isConst(0);
  bool movesAsOne = isExact || extent->range.low >= step;
  if (movesAsOne && !isExact)
    start = stepBack(start, step);
  // The copies of a store stay together, so they can share registers.
  Stores copied(stores.size() * copies);
  for (int64_t copy = 0; copy < copies; ++copy) {
    Expr position = start + copy * lanes;
    position = (movesAsOne ? position : stepBack(position, lanes)) + lane;
    Stores moved = mapStores(stores, Substitution(loop.var, position));
    for (auto [i, store] : enumerate(moved))
      copied[i * copies + copy] = store;
  }
  emitLoop(
      values, counter, {},
      [&](const ValueList &) {
        for (const Let &let : lets)
          values.bind(let.var, values.get(let.value));
        emit(inner, copied);
        return ValueList();
      },
      [&] {
        if (!isOnce)
          reductions.hoist(exprsOf(copied));
      });
}

void NestEmitter::emit(ArrayRef<Loop> loops, const Stores &stores) {
  if (loops.empty())
    return emitStores(stores);
  Loop loop = loops.front();
  Expr extent = extentOf(loop.var);
  if (uint64_t most = extent->range.high; most < loop.lanes)
    loop = {loop.var, unsigned(bit_floor(most)), 2};
  auto sweep = [&](Loop how) {
    emitSweep(how, loops.drop_front(), stores);
    return ValueList();
  };
  if (loop.lanes == 1) {
    Values::Scope scope(values);
    sweep(loop);
    return;
  }
  // Row results are needed on both sides, and must not be computed on each.
  reductions.hoist(
      exprsOf(mapStores(stores, Substitution(loop.var, pool.var(extent)))));
  emitBranch(
      values, atMost(pool.index(loop.lanes), extent),
      [&] { return sweep(loop); }, [&] { return sweep({loop.var}); });
}

class RoutineEmitter {
public:
  RoutineEmitter(const Routine &routine, const Target &target, Module &module)
      : routine(routine), module(module), builder(module.getContext()),
        values(builder, target, *routine.pool) {}

  void emitKernel(const std::string &name);
  void emitMicrokernel(const std::string &name);

private:
  Function *begin(const std::string &name, Type *result,
                  ArrayRef<Type *> parameters);
  void bind(const Argument &parameter, Value *value);
  Type *typeOf(const Argument &argument);
  ValueList emit(const Block &block);
  void emitNest(const Nest &nest);
  void emitCall(const Call &call);

  const Routine &routine;
  Module &module;
  IRBuilder<> builder;
  Values values;
};

void RoutineEmitter::emitNest(const Nest &nest) {
  Stores stores = nest.stores;
  if (!routine.strictFp) {
    stores = mapStores(stores, Rewriter(nullptr, fuseMultiplyAdd));
    stores = mapStores(stores, Rewriter(nullptr, [](Expr e) {
                         return e.is(Op::Math) ? expandMath(e) : e;
                       }));
  }
  // Nothing may be hoisted out of a nest that never runs.
  Expr runs = values.pool.boolean(true);
  for (const Loop &loop : nest.loops)
    runs = runs & less(values.pool.index(0), extentOf(loop.var));
  auto run = [&] {
    NestEmitter(values, nest, routine.strictFp).emit(nest.loops, stores);
    return ValueList();
  };
  emitBranch(values, runs, run, [] { return ValueList(); });
}

Type *RoutineEmitter::typeOf(const Argument &argument) {
  return argument.buffer
             ? builder.getPtrTy()
             : llvmTypeOf(builder.getContext(), argument.value->type, 1);
}

void RoutineEmitter::emitCall(const Call &call) {
  SmallVector<Type *> types;
  ValueList arguments;
  for (const Argument &argument : call.arguments) {
    types.push_back(typeOf(argument));
    arguments.push_back(
        argument.buffer
            ? values.addressOf(*argument.buffer, Scalar::I8, argument.value)
            : values.get(argument.value));
  }
  FunctionCallee callee = module.getOrInsertFunction(
      call.callee, FunctionType::get(builder.getVoidTy(), types, false));
  auto *function = llvm::cast<Function>(callee.getCallee());
  function->setDoesNotThrow();
  function->setVisibility(GlobalValue::HiddenVisibility);
  builder.CreateCall(callee, arguments);
}

ValueList RoutineEmitter::emit(const Block &block) {
  Overloaded emitStatement{
      [&](const Nest &nest) { emitNest(nest); },
      [&](const Call &call) { emitCall(call); },
      [&](const Let &let) {
        // Memory changes between statements, so no load may be remembered.
        Value *value = nullptr;
        if (Values::Scope scope(values); true)
          value = values.get(let.value);
        values.bind(let.var, value);
      },
      [&](const For &loop) {
        emitLoop(values, loop.var, {},
                 [&](const ValueList &) { return emit(loop.body); });
      },
      [&](const If &branch) {
        emitBranch(
            values, branch.condition, [&] { return emit(branch.then); },
            [&] { return emit(branch.otherwise); });
      }};
  for (const Statement &statement : block)
    std::visit(emitStatement, statement);
  return {};
}

Function *RoutineEmitter::begin(const std::string &name, Type *result,
                                ArrayRef<Type *> parameters) {
  auto *function =
      Function::Create(FunctionType::get(result, parameters, false),
                       GlobalValue::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  builder.SetInsertPoint(
      BasicBlock::Create(module.getContext(), "entry", function));
  return function;
}

void RoutineEmitter::bind(const Argument &parameter, Value *value) {
  if (parameter.buffer)
    values.bindBuffer(*parameter.buffer, value);
  else
    values.bind(parameter.value, value);
}

void RoutineEmitter::emitKernel(const std::string &name) {
  Type *pointer = builder.getPtrTy(), *word = builder.getInt64Ty();
  Function *function =
      begin(name, builder.getInt32Ty(), {pointer, word, word, pointer});
  for (auto [slot, parameter] : enumerate(routine.parameters))
    bind(parameter, builder.CreateLoad(typeOf(parameter),
                                       builder.CreateConstGEP1_64(
                                           word, function->getArg(0), slot)));
  for (const auto &[buffer, offset] : routine.scratch)
    values.bindBuffer(
        *buffer, builder.CreatePtrAdd(function->getArg(3), values.get(offset)));

  ExprPool &pool = values.pool;
  Expr others = pool.var(extentOf(routine.unit));
  Value *first = function->getArg(1);
  values.bind(others,
              builder.CreateSub(function->getArg(2),
                                builder.CreateAdd(first, builder.getInt64(1))));
  Expr counter = pool.var(others + 1);
  emitLoop(values, counter, {}, [&](const ValueList &) {
    values.bind(routine.unit, builder.CreateAdd(first, values.get(counter)));
    values.bind(routine.isFirstUnit, values.get(equal(counter, pool.index(0))));
    return emit(routine.body);
  });
  builder.CreateRet(builder.getInt32(0));
}

void RoutineEmitter::emitMicrokernel(const std::string &name) {
  SmallVector<Type *> types;
  for (const Argument &parameter : routine.parameters)
    types.push_back(typeOf(parameter));
  Function *function = begin(name, builder.getVoidTy(), types);
  for (auto [parameter, argument] : zip(routine.parameters, function->args()))
    bind(parameter, &argument);
  emit(routine.body);
  builder.CreateRetVoid();
}

} // namespace

CodePiece makePiece(Routine original, const Target &target) {
  CodePiece piece;
  piece.identity = piece.facts.description = describe(original);
  piece.build = [shared = std::make_shared<const Routine>(std::move(original)),
                 target](Module &module, const std::string &name) {
    // Emitting makes expressions, and another thread may be building this too.
    Routine routine = clone(*shared);
    RoutineEmitter emitter(routine, target, module);
    if (routine.unit)
      emitter.emitKernel(name);
    else
      emitter.emitMicrokernel(name);
  };
  return piece;
}

} // namespace kiln
