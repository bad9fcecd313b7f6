#ifndef KILN_COMPILER_HOST_HEADER_H
#define KILN_COMPILER_HOST_HEADER_H

#include "compiler/base/Options.h"
#include "compiler/base/Program.h"

namespace kiln {

/// The C header of a compiled program, as docs/c-abi.md describes it.
std::string writeHeader(const Program &program, const CompileOptions &options,
                        const CodeFacts &facts);

} // namespace kiln

#endif // KILN_COMPILER_HOST_HEADER_H
