#ifndef KILN_COMPILER_EMIT_REPORT_H
#define KILN_COMPILER_EMIT_REPORT_H

#include "compiler/base/Compilation.h"
#include "compiler/emit/Image.h"
#include "compiler/emit/StackUse.h"

namespace kiln {

/// An object whose pieces are linked and measured.
struct LinkedObject {
  const CallGraph &graph;
  const StackUse &stack;
  const Image &image;
  const CodeFacts &facts;
};

/// The JSON that docs/report.md describes. `first` is the compilation for the
/// first of `targets`. Without `object`, it lists that one's kernels
/// unmeasured.
std::string writeReport(const Compilation &first,
                        llvm::ArrayRef<ResolvedTarget> targets,
                        const LinkedObject *object);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_REPORT_H
