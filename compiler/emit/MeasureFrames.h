#ifndef KILN_COMPILER_EMIT_MEASUREFRAMES_H
#define KILN_COMPILER_EMIT_MEASUREFRAMES_H

#include "compiler/emit/MachineCode.h"

namespace llvm {
class Pass;
} // namespace llvm

namespace kiln {

/// A machine pass, to run last, that appends each function's frame to `frames`.
/// The functions must have the `noredzone` attribute.
llvm::Pass *createMeasureFramesPass(std::vector<Frame> &frames);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_MEASUREFRAMES_H
