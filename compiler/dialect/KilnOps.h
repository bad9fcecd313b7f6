#ifndef KILN_COMPILER_DIALECT_KILNOPS_H
#define KILN_COMPILER_DIALECT_KILNOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/dialect/KilnDialect.h.inc"

#define GET_OP_CLASSES
#include "compiler/dialect/KilnOps.h.inc"

#endif // KILN_COMPILER_DIALECT_KILNOPS_H
