#ifndef KILN_COMPILER_KERNEL_CODEGEN_INSTRUCTIONS_H
#define KILN_COMPILER_KERNEL_CODEGEN_INSTRUCTIONS_H

#include "compiler/base/Target.h"
#include "compiler/expr/Expr.h"

#include "llvm/IR/IRBuilder.h"

namespace kiln {

/// The LLVM type of `lanes` such values. Half floats are held as integers.
llvm::Type *llvmTypeOf(llvm::LLVMContext &context, Scalar type, unsigned lanes);

/// 1 for a scalar.
unsigned lanesOf(llvm::Value *value);

/// Emits the one operation at the top of `e`, which is computable, Math or Dot.
/// The operands all have the same lanes, except that a Select's condition may
/// be a scalar.
llvm::Value *emitOperation(llvm::IRBuilder<> &builder, const Target &target,
                           Expr e, ArrayRef<llvm::Value *> operands);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CODEGEN_INSTRUCTIONS_H
