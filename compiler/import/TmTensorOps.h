#ifndef KILN_COMPILER_IMPORT_TMTENSOROPS_H
#define KILN_COMPILER_IMPORT_TMTENSOROPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/import/TmTensorDialect.h.inc"

#define GET_OP_CLASSES
#include "compiler/import/TmTensorOps.h.inc"

#endif // KILN_COMPILER_IMPORT_TMTENSOROPS_H
