#ifndef KILN_COMPILER_BASE_COMPILATION_H
#define KILN_COMPILER_BASE_COMPILATION_H

#include "compiler/base/Constants.h"
#include "compiler/base/Options.h"
#include "compiler/base/Program.h"
#include "compiler/base/Target.h"

namespace kiln {

/// The last leanness to try before a limit refuses the program.
inline constexpr unsigned kMaxLeanness = 3;

/// What the passes of one attempt, for one target, share besides the IR.
struct Compilation {
  const CompileOptions &options;
  const Target &target;
  Constants &constants;
  /// 0 asks for the fastest code. Each step up gives some speed for less code
  /// and stack; the phases after import run again when a limit is passed.
  unsigned leanness = 0;
  Program program;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_COMPILATION_H
