#ifndef KILN_COMPILER_EMIT_LISTING_H
#define KILN_COMPILER_EMIT_LISTING_H

#include "compiler/emit/Variant.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln {

/// The module, and then the description of each kernel as a comment.
std::string listMlir(mlir::ModuleOp module, const Program &program);

/// The code of all variants as one LLVM module or one assembly file, in which
/// data pieces are only declared. It builds each piece again.
std::string listCode(const std::deque<Variant> &variants, EmitKind kind,
                     CodeGenerators &generators);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_LISTING_H
