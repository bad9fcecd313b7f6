#ifndef KILN_COMPILER_HOST_CFUNCTION_H
#define KILN_COMPILER_HOST_CFUNCTION_H

#include "compiler/host/LowerToLlvm.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringSet.h"

namespace kiln::host {

/// A function with a C signature on its way to LLVM IR, alone in a module.
///
/// An address is a pointer there, and a scalar has the C type that carries it.
/// Wherever the body returns, the function returns the status 0.
class CFunction {
public:
  /// Takes the blocks of `body`. `leading` parameters go before its arguments.
  /// `attributes` is null or holds those of each argument.
  CFunction(mlir::Region &body, mlir::TypeRange leading,
            mlir::ArrayAttr attributes, mlir::Type result);

  mlir::LLVM::LLVMFuncOp op() const { return function; }
  mlir::Type pointerType() const;

  /// These emit where the builder stands.
  mlir::OpBuilder builder;
  mlir::Value constant(mlir::Type type, int64_t number);
  mlir::Value addressOf(llvm::StringRef symbol);
  mlir::Value offsetBy(mlir::Value pointer, mlir::Value bytes);
  /// A scalar in its C type, or the address of a dense buffer.
  mlir::Value toC(mlir::Value value);
  /// `result` may be null.
  mlir::Value call(llvm::StringRef callee, mlir::Type result,
                   mlir::ValueRange arguments);
  /// Returns `status` from the function, even out of a loop, unless it is 0.
  void check(mlir::Value status);
  /// Returns `status` unless `condition` holds.
  void require(mlir::Value condition, int32_t status);

  /// Replaces an op that gives an address.
  void replaceByPointer(mlir::Operation *op, mlir::Value pointer);

  /// Asserts must be gone, and so must kiln's ops but views and data. The
  /// function is `name` in the module, and has one `ret`. Null after an error.
  std::unique_ptr<llvm::Module> translate(LlvmLowering &lowering,
                                          const std::string &name);

private:
  mlir::Value castTo(mlir::Type type, mlir::Value value);
  mlir::Value fromC(mlir::Value value, mlir::Type type);
  mlir::Value pointerTo(mlir::Value buffer);
  void describe(mlir::Operation *op);
  void lowerCall(mlir::func::CallOp external);

  mlir::Location loc;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::LLVM::LLVMFuncOp function;
  llvm::StringSet<> declared;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_CFUNCTION_H
