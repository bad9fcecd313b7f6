#ifndef KILN_COMPILER_EMIT_LIMITS_H
#define KILN_COMPILER_EMIT_LIMITS_H

#include "compiler/emit/Image.h"
#include "compiler/emit/StackUse.h"

namespace kiln {

/// A limit that an object does not keep.
struct Excess {
  /// How many times the limit it needs. Infinite where nothing can help.
  double ratio = 0;
  Diagnostic error;
};

/// Checks the final machine code, and returns the worst excess if there is one.
/// `entries` gives the lines of the module's functions.
std::optional<Excess> checkLimits(const CompileOptions &options,
                                  const CallGraph &graph, const StackUse &stack,
                                  const Image &image,
                                  llvm::ArrayRef<Entry> entries);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_LIMITS_H
