#ifndef KILN_COMPILER_KERNEL_SCHEDULE_KERNELBUILDER_H
#define KILN_COMPILER_KERNEL_SCHEDULE_KERNELBUILDER_H

#include "compiler/base/Compilation.h"
#include "compiler/fold/ConstantTable.h"
#include "compiler/kernel/ir/Routine.h"

#include "llvm/ADT/StringMap.h"

namespace kiln {

/// A kernel, and what a launch of it needs in the terms of its caller.
struct Kernel {
  /// Not yet named.
  CodePiece piece;
  /// Buffers and symbols, in slot order. The output's slot follows them.
  std::vector<Argument> inputs;
  SmallVector<int64_t> messages;
  Expr units, tasks, scratchBytes;
  /// Their lines are left to the caller.
  std::vector<Remark> remarks;
};

/// The microkernels that a program's kernels call, by symbol.
using Microkernels = std::map<std::string, CodePiece>;

/// Collects the statements of one kernel, which writes one buffer.
class KernelBuilder {
public:
  KernelBuilder(ExprPool &pool, ConstantTable &constants,
                Microkernels &microkernels, const Compilation &compilation)
      : pool(pool), constants(constants), microkernels(microkernels),
        target(compilation.target), options(compilation.options),
        leanness(compilation.leanness), isFirstUnit(pool.carried(Scalar::I1)) {}

  /// Makes each point of `vars` a unit of about `cycles`, and binds them. Comes
  /// before any statement. A thread runs a range of units, in order.
  void splitIntoUnits(ArrayRef<Expr> vars, double cycles);

  void add(Statement statement) { current->push_back(std::move(statement)); }
  /// A stand-in for `value`, which is evaluated here and lies in [low, high].
  Expr let(Expr value, int64_t low, Expr high);
  void prefetch(BufferId buffer, Expr byte);
  void forEach(Expr count, llvm::function_ref<void(Expr)> body);
  void when(Expr condition, llvm::function_ref<void()> then,
            llvm::function_ref<void()> otherwise = nullptr);

  /// Memory of the thread's own, which lasts from one of its units to the next.
  /// `count` uses no variable.
  BufferId scratch(Scalar type, Expr count);

  void remark(std::string kind, std::string message);

  Kernel finish(BufferId output);

  ExprPool &pool;
  ConstantTable &constants;
  Microkernels &microkernels;
  const Target &target;
  const CompileOptions &options;
  const unsigned leanness;
  /// True in the first unit that a thread runs.
  const Expr isFirstUnit;
  /// The number of the current unit.
  Expr unit;
  KernelFacts facts;

private:
  Block collect(llvm::function_ref<void()> emit);

  Block body;
  Block *current = &body;
  double unitCycles = 0;
  /// The size of each scratch buffer. Their numbers count down from -1.
  Exprs scratchSizes;
  std::vector<Remark> remarks;
};

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_KERNELBUILDER_H
