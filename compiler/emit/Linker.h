#ifndef KILN_COMPILER_EMIT_LINKER_H
#define KILN_COMPILER_EMIT_LINKER_H

#include "compiler/emit/CallGraph.h"
#include "compiler/emit/DataLayout.h"
#include "compiler/emit/Image.h"

namespace kiln {

/// Joins the pieces of a call graph into sections. Equal constants appear once,
/// and each outside function is called through a stub that jumps by the GOT,
/// since a lazily bound call would take kilobytes of stack.
Image link(const CallGraph &graph, const DataLayout &data,
           Architecture architecture);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_LINKER_H
