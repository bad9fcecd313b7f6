#include "compiler/kernel/schedule/KernelBuilder.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/kernel/codegen/Emitter.h"

#include <cmath>

namespace kiln {
namespace {

/// Less work than this is not worth handing to another thread.
constexpr double kTaskCycles = 12000;

} // namespace

void KernelBuilder::splitIntoUnits(ArrayRef<Expr> vars, double cycles) {
  Exprs extents = extentsOf(vars);
  unit = pool.var(productOf(pool, extents));
  unitCycles = std::max(cycles, 1.0);
  for (auto [var, value] : llvm::zip(vars, delinearize(unit, extents)))
    add(Let{var, value});
}

Expr KernelBuilder::let(Expr value, int64_t low, Expr high) {
  if (value.is(Op::Const) || value.is(Op::Var))
    return value;
  Expr var = pool.var(high - (low - 1));
  add(Let{var, value - low});
  return var + low;
}

void KernelBuilder::prefetch(BufferId buffer, Expr byte) {
  add(Let{
      pool.carried(Scalar::I1),
      build(Op::Prefetch, Scalar::I1, {pool.boolean(false), byte}, buffer)});
}

Block KernelBuilder::collect(llvm::function_ref<void()> emit) {
  Block block;
  Block *outer = std::exchange(current, &block);
  if (emit)
    emit();
  current = outer;
  return block;
}

void KernelBuilder::forEach(Expr count, llvm::function_ref<void(Expr)> body) {
  if (count.isConst(1))
    return body(pool.index(0));
  Expr var = pool.var(count);
  add(For{var, collect([&] { body(var); })});
}

void KernelBuilder::when(Expr condition, llvm::function_ref<void()> then,
                         llvm::function_ref<void()> otherwise) {
  if (!condition.is(Op::Const))
    add(If{condition, collect(then), collect(otherwise)});
  else if (auto side = condition.isTrue() ? then : otherwise)
    side();
}

BufferId KernelBuilder::scratch(Scalar type, Expr count) {
  Expr bytes = count * bytesOf(type);
  scratchSizes.push_back(ceilDiv(bytes, kCacheLine) * kCacheLine);
  return -BufferId(scratchSizes.size());
}

void KernelBuilder::remark(std::string kind, std::string message) {
  remarks.push_back({std::move(kind), 0, std::move(message)});
}

Kernel KernelBuilder::finish(BufferId output) {
  Kernel kernel{.units = extentOf(unit), .remarks = std::move(remarks)};
  auto unitsPerTask = int64_t(std::ceil(kTaskCycles / unitCycles));
  kernel.tasks = maxOf(floorDiv(kernel.units, unitsPerTask), pool.index(1));

  Routine routine{.body = std::move(body), .strictFp = options.strictFp};
  Renumbering copy(*routine.pool);
  routine.unit = copy(unit);
  routine.isFirstUnit = copy(isFirstUnit);
  renumber(routine.body, copy);
  kernel.scratchBytes = pool.index(0);
  for (auto [i, size] : llvm::enumerate(scratchSizes)) {
    routine.scratch.push_back(
        {copy.buffer(-BufferId(i) - 1), copy(kernel.scratchBytes)});
    kernel.scratchBytes = kernel.scratchBytes + size;
  }
  for (auto [number, buffer] : llvm::enumerate(copy.buffers))
    if (buffer >= 0 && buffer != output) {
      kernel.inputs.push_back({buffer});
      routine.parameters.push_back({BufferId(number)});
    }
  for (Expr symbol : copy.symbols) {
    kernel.inputs.push_back({.value = symbol});
    routine.parameters.push_back({.value = copy(symbol)});
  }
  routine.parameters.push_back({copy.buffer(output)});
  kernel.messages = copy.messages;

  kernel.piece = makePiece(std::move(routine), target);
  facts.description = kernel.piece.identity;
  kernel.piece.facts = std::move(facts);
  return kernel;
}

} // namespace kiln
