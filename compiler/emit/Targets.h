#ifndef KILN_COMPILER_EMIT_TARGETS_H
#define KILN_COMPILER_EMIT_TARGETS_H

#include "compiler/base/Diagnostic.h"
#include "compiler/base/Options.h"
#include "compiler/base/Target.h"

#include <optional>
#include <set>

namespace llvm {
class Target;
} // namespace llvm

namespace kiln {

/// A target, and how the options arrived at it.
struct ResolvedTarget : Target {
  /// The CPU as the options spell it.
  std::string name;
  /// What `--features` changed, sorted, such as `+avx2,-fma`.
  std::string changes;
  /// Every feature that the code may use.
  std::set<std::string, std::less<>> enabled;
};

/// One target for each of the options' CPUs, or nothing after adding an error.
std::optional<std::vector<ResolvedTarget>>
resolveTargets(const CompileOptions &options, std::vector<Diagnostic> &errors);

/// A target for each CPU that the options may name.
std::vector<ResolvedTarget> knownTargets();

/// The target that every CPU of `target`'s architecture can run.
ResolvedTarget baselineOf(const Target &target);

/// LLVM's back end for an architecture. Thread-safe.
const llvm::Target &backEndOf(Architecture architecture);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_TARGETS_H
