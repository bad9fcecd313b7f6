#ifndef KILN_COMPILER_KERNEL_CODEGEN_EMITTER_H
#define KILN_COMPILER_KERNEL_CODEGEN_EMITTER_H

#include "compiler/base/Program.h"
#include "compiler/base/Target.h"
#include "compiler/kernel/ir/Routine.h"

namespace kiln {

/// The routine as a piece of the program, described but not yet named.
CodePiece makePiece(Routine routine, const Target &target);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CODEGEN_EMITTER_H
