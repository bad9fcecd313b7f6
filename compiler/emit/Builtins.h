#ifndef KILN_COMPILER_EMIT_BUILTINS_H
#define KILN_COMPILER_EMIT_BUILTINS_H

#include "compiler/base/Program.h"

namespace kiln {

/// The piece for a function that LLVM's back ends call and that neither libc
/// nor libm has, such as `__truncsfbf2`.
std::optional<CodePiece> findBuiltin(const std::string &symbol);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_BUILTINS_H
