#ifndef KILN_COMPILER_HOST_RUNTIME_H
#define KILN_COMPILER_HOST_RUNTIME_H

#include "compiler/base/Program.h"
#include "compiler/base/Target.h"

namespace kiln {

/// The hidden `kiln_rt_` functions of runtime/Launch.c.
CodePiece runtimePiece(Architecture architecture);

/// The text of runtime/Context.h, with which every header starts.
std::string_view contextDeclarations();

/// Moves the functions in `bitcode`, which kiln wrote itself, into `module`.
void linkBitcode(llvm::Module &module, std::string_view bitcode);

} // namespace kiln

#endif // KILN_COMPILER_HOST_RUNTIME_H
