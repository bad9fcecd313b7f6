// The data that generated code shares with the launch runtime. C and C++.

#ifndef KILN_COMPILER_HOST_RUNTIME_LAYOUT_H
#define KILN_COMPILER_HOST_RUNTIME_LAYOUT_H

#include "compiler/host/runtime/Context.h"

/// The state of one call of an entry point, on that call's stack.
struct KilnCall {
  /// Where the planned buffers start, aligned to 64.
  char *workspace;
  /// Words through which generated code hands values to the runtime.
  uint64_t *frame;
  const kiln_context *context;
  int64_t threads;
  char *scratch;
  size_t scratchBytes;
  struct KilnBlock *heap;
};

/// The size of a workspace of any alignment that holds `bytes` aligned to 64.
static inline size_t kilnWithSlack(size_t bytes) {
  return bytes ? bytes + 63 : 0;
}

/// A launch table is 64-bit words:
///
///     table   = the index of `symbols`, the frame words in use,
///               launch..., symbols
///     launch  = the count of operands, the status of the kernel's failure 1,
///               operand...
///     operand = a KilnBase | n << KilnBaseBits, an offset
///     symbols = addresses, less that of the table
///
/// An operand is its base, plus its offset, plus `frame[n - 1]` unless n is 0.
/// The offset of a symbol is instead its place among `symbols`.
enum KilnBase { KilnBaseZero, KilnBaseWorkspace, KilnBaseSymbol };
enum { KilnBaseBits = 2 };

/// A launch's operands, in order. If it needs scratch, its last slot is that of
/// the first range.
enum KilnOperand {
  KilnOperandKernel,
  KilnOperandUnits,
  KilnOperandTasks,
  KilnOperandScratch,
  KilnOperandSlots,
};

#endif // KILN_COMPILER_HOST_RUNTIME_LAYOUT_H
