#ifndef KILN_COMPILER_KERNEL_IR_ROUTINE_H
#define KILN_COMPILER_KERNEL_IR_ROUTINE_H

#include "compiler/kernel/ir/Statement.h"

#include <memory>

namespace kiln {

/// What a Dot does with the two 32-bit words in each lane.
enum class DotKind : uint8_t {
  /// Sums two products of signed 16-bit integers.
  Int16Pairs,
  /// Sums four products of bytes. On x86 those of the first word are unsigned.
  Int8Quads,
  /// Sums two products of bf16, and flushes denormals.
  Bf16Pairs,
};

/// A finished kernel or microkernel, which names nothing outside itself.
struct Routine {
  std::unique_ptr<ExprPool> pool = std::make_unique<ExprPool>();
  /// In slot or argument order: buffers, whose `value` is null, and symbols.
  std::vector<Argument> parameters;
  /// The buffers that lie in the scratch memory, each with its offset.
  std::vector<Argument> scratch;
  /// A kernel runs `body` for each `unit` of its range, and `isFirstUnit` is
  /// true the first time. Both are null in a microkernel.
  Expr unit, isFirstUnit;
  Block body;
  bool strictFp = false;
};

/// Text that is equal just for routines with equal code.
std::string describe(const Routine &routine);

/// A copy in a pool of its own.
Routine clone(const Routine &original);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_IR_ROUTINE_H
