#ifndef KILN_COMPILER_EMIT_DISPATCH_H
#define KILN_COMPILER_EMIT_DISPATCH_H

#include "compiler/emit/Variant.h"

namespace kiln {

/// The piece that defines `int symbol(void)`: whether the running CPU supports
/// any of `targets`, which must outlive it. It is for their baseline.
CodePiece makeCpuCheck(const std::string &symbol,
                       llvm::ArrayRef<ResolvedTarget> targets);

/// The piece, for the baseline, that gives each entry point of `first` a global
/// symbol. That jumps to the code for the last of `targets` that the CPU runs.
CodePiece makeDispatch(const Variant &first, llvm::ArrayRef<Entry> entries,
                       llvm::ArrayRef<ResolvedTarget> targets);

/// What ends the symbols of one target's code, where there are several.
inline std::string suffixOf(const ResolvedTarget &target) {
  return "." + target.name;
}

} // namespace kiln

#endif // KILN_COMPILER_EMIT_DISPATCH_H
