#include "compiler/fold/Interpreter.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/fold/Access.h"

#include <cstring>
#include <deque>

namespace kiln::fold {
namespace {

void runAll(ArrayRef<Step> steps) {
  for (const Step &step : steps)
    step();
}

/// Turns expressions into steps, and owns the memory that those work on.
class Interpreter {
public:
  Interpreter(ArrayRef<Expr> block, BufferBytes buffers);

  bool run(ArrayRef<Expr> loops, Expr address, Expr value,
           std::span<std::byte> output);

private:
  /// The body of a loop that is being translated, or the whole.
  struct Scope {
    /// The variables bound here, and the nodes computed here.
    llvm::SmallDenseMap<Expr, Lanes, 8> values;
    llvm::SmallDenseMap<std::pair<Expr, unsigned>, const Access *> accesses;
    std::vector<Step> steps;
    Exprs vars;
  };
  struct Place {
    Lanes base;
    const Access *access;
  };

  Lanes allocate(Scalar type, bool varies);
  Scope &homeOf(Expr e);
  bool varies(Expr e);
  void bind(Expr var, Lanes lanes);
  void openLoops(ArrayRef<Expr> vars);
  void closeLoops(size_t count, Scope &home);

  Lanes translate(Expr e);
  Lanes translateNew(Expr e, Scope &home);
  Lanes translateLoad(Expr e, Scope &home);
  Lanes translateLoop(Expr e, Scope &home);
  Place translateIndex(Expr index, Scalar type);

  BufferBytes buffers;
  size_t blockSize = 1;
  llvm::BumpPtrAllocator memory;
  std::deque<Access> accesses;
  std::deque<Scope> scopes{1};
  bool failed = false;
};

Interpreter::Interpreter(ArrayRef<Expr> block, BufferBytes buffers)
    : buffers(buffers) {
  for (Expr var : block)
    blockSize *= extentOf(var)->value;
  size_t period = blockSize;
  for (Expr var : block) {
    int64_t extent = extentOf(var)->value;
    period /= extent;
    Lanes lanes = allocate(Scalar::I64, true);
    int64_t *next = lanes.as<int64_t>(), *end = next + blockSize;
    while (next < end)
      for (int64_t i = 0; i < extent; ++i)
        next = std::fill_n(next, period, i);
    bind(var, lanes);
  }
}

Lanes Interpreter::allocate(Scalar type, bool varies) {
  Lanes lanes{nullptr, type, varies ? blockSize : 1};
  size_t chunkBytes = kChunk * bytesOf(type);
  size_t bytes = lanes.chunks() * chunkBytes;
  lanes.data = static_cast<std::byte *>(memory.Allocate(bytes, 64));
  // Lanes past the block's last are computed too.
  std::memset(lanes.data + bytes - chunkBytes, 0, chunkBytes);
  return lanes;
}

Interpreter::Scope &Interpreter::homeOf(Expr e) {
  for (Scope &scope : llvm::reverse(scopes))
    if (e.usesAny(scope.vars))
      return scope;
  return scopes.front();
}

bool Interpreter::varies(Expr e) {
  return llvm::any_of(e->freeVars,
                      [&](Expr var) { return !translate(var).isUniform(); });
}

void Interpreter::bind(Expr var, Lanes lanes) {
  scopes.back().vars.push_back(var);
  scopes.back().values[var] = lanes;
}

void Interpreter::openLoops(ArrayRef<Expr> vars) {
  for (Expr var : vars) {
    scopes.emplace_back();
    bind(var, allocate(Scalar::I64, false));
  }
}

/// The outermost of the loops becomes a step of `home`.
void Interpreter::closeLoops(size_t count, Scope &home) {
  while (count--) {
    Expr var = scopes.back().vars[0];
    Step loop = [counter = translate(var), trips = extentOf(var)->value,
                 steps = std::move(scopes.back().steps)] {
      for (int64_t i = 0; i < trips; ++i) {
        counter.fill(i);
        runAll(steps);
      }
    };
    scopes.pop_back();
    (count ? scopes.back() : home).steps.push_back(std::move(loop));
  }
}

Lanes Interpreter::translate(Expr e) {
  Scope &home = homeOf(e);
  if (auto known = home.values.find(e); known != home.values.end())
    return known->second;
  Lanes lanes = translateNew(e, home);
  return home.values[e] = lanes;
}

Lanes Interpreter::translateNew(Expr e, Scope &home) {
  assert(!e.is(Op::Var) && "no loop binds this variable");
  if (e.is(Op::Load))
    return translateLoad(e, home);
  if (e->isLoop())
    return translateLoop(e, home);
  SmallVector<Lanes, 3> operands;
  for (Expr operand : e->operands())
    operands.push_back(translate(operand));
  if (e.is(Op::Check)) {
    home.steps.push_back([this, holds = operands[1]] {
      failed |= std::memchr(holds.data, 0, holds.count) != nullptr;
    });
    return operands[0];
  }
  Lanes result = allocate(e->type, !llvm::all_of(operands, [](Lanes operand) {
                            return operand.isUniform();
                          }));
  if (e.is(Op::Const))
    result.fill(e->value);
  else
    home.steps.push_back(computeStep(*e, operands, result));
  return result;
}

/// Parts the terms that vary within a block from the others. The former are
/// mostly the same in every block, and are then computed and studied once.
Interpreter::Place Interpreter::translateIndex(Expr index, Scalar type) {
  Exprs terms;
  SmallVector<int64_t> scales;
  if (index.is(Op::Sum)) {
    for (auto [term, scale] : llvm::zip(index->args, index->numbers))
      if (varies(term)) {
        terms.push_back(term);
        scales.push_back(scale);
      }
  } else if (varies(index)) {
    terms = {index};
    scales = {1};
  }
  Expr offsets = sumOf(index.pool(), terms, scales, 0);
  Lanes base = translate(index - offsets);
  if (!base.isUniform()) {
    offsets = index;
    base = translate(index.pool().index(0));
  }
  Lanes lanes = translate(offsets);
  Scope &home = homeOf(offsets);
  const Access *&known = home.accesses[{offsets, bytesOf(type)}];
  if (!known) {
    Access *access = &accesses.emplace_back(lanes, type);
    home.steps.push_back([access] { access->study(); });
    known = access;
  }
  return {base, known};
}

Lanes Interpreter::translateLoad(Expr e, Scope &home) {
  ExprPool &pool = e.pool();
  // No load faults, so a guard only has to clear the result.
  if (!guardOf(e).isTrue())
    return translate(
        pool.intern(Op::Select, e->type,
                    {guardOf(e), load(pool, e->type, e->value, indicesOf(e)),
                     pool.constant(e->type, 0)}));
  Place place = translateIndex(indicesOf(e)[0], e->type);
  Lanes result = allocate(e->type, place.access->size() > 1);
  home.steps.push_back([place, result, bytes = buffers(e->value)] {
    place.access->load(bytes, place.base.get(0), result);
  });
  return result;
}

Lanes Interpreter::translateLoop(Expr e, Scope &home) {
  size_t count = e.is(Op::Reduce) ? 1 : e->numbers[0];
  SmallVector<Lanes, 2> carried;
  for (Expr init : e->args.take_front(count)) {
    carried.push_back(allocate(init->type, varies(e)));
    Step start = copyStep(translate(init), carried.back());
    home.steps.push_back(std::move(start));
  }
  Lanes result = carried[e.is(Op::Reduce) ? 0 : e->value];
  Exprs loops(e->loopVars());
  if (llvm::any_of(loops, [](Expr var) { return extentOf(var)->value <= 0; }))
    return result;
  if (loops.empty())
    loops.push_back(e.pool().var(1));

  openLoops(loops);
  std::vector<Step> &body = scopes.back().steps;
  if (e.is(Op::Reduce)) {
    Expr combined = e.pool().intern(combinerOf(e), e->type, {e, termOf(e)});
    Lanes term = translate(termOf(e));
    body.push_back(computeStep(*combined, {result, term}, result));
  } else {
    for (auto [var, lanes] : llvm::zip(e->boundVars(), carried))
      bind(var, lanes);
    // An update may be another carried value, so all are set aside first.
    std::vector<Step> commits;
    for (auto [update, lanes] : llvm::zip(e->args.drop_front(count), carried)) {
      Lanes next = allocate(lanes.type, !lanes.isUniform());
      body.push_back(copyStep(translate(update), next));
      commits.push_back(copyStep(next, lanes));
    }
    llvm::append_range(body, commits);
  }
  closeLoops(loops.size(), home);
  return result;
}

bool Interpreter::run(ArrayRef<Expr> loops, Expr address, Expr value,
                      std::span<std::byte> output) {
  openLoops(loops);
  Place place = translateIndex(address, value->type);
  Lanes lanes = translate(value);
  if (lanes.count < blockSize) {
    Lanes spread = allocate(lanes.type, true);
    homeOf(value).steps.push_back(copyStep(lanes, spread));
    lanes = spread;
  }
  scopes.back().steps.push_back([place, lanes, output] {
    place.access->store(output, place.base.get(0), lanes);
  });
  closeLoops(loops.size(), scopes.front());
  runAll(scopes.front().steps);
  return !failed;
}

} // namespace

bool interpret(const Formula &formula, size_t blockRank, BufferBytes bytesOf,
               std::span<std::byte> output) {
  ArrayRef<Expr> vars = formula.vars;
  return Interpreter(vars.take_back(blockRank), bytesOf)
      .run(vars.drop_back(blockRank), formula.address, formula.value, output);
}

} // namespace kiln::fold
