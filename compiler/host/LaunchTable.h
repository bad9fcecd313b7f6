#ifndef KILN_COMPILER_HOST_LAUNCHTABLE_H
#define KILN_COMPILER_HOST_LAUNCHTABLE_H

#include "compiler/dialect/KilnOps.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Module.h"

namespace kiln::host {

/// Launches as data, in the form that runtime/Layout.h describes. However many
/// they are, they cost LLVM one call and one array.
class LaunchTable {
public:
  /// The kernel's failure 1 becomes `firstStatus`.
  void add(LaunchOp launch, int32_t firstStatus);

  /// What the caller stores in the frame, in order: scalars, and buffers that
  /// stand for their addresses. Stale once those values are erased.
  auto frameValues() const { return llvm::make_first_range(frame); }

  /// The words of frame that running the table takes.
  uint64_t frameWords() const { return frame.size() + mostOperands; }

  /// Defines the table in place of `declaration`.
  void define(llvm::GlobalVariable &declaration) const;

private:
  void addSymbol(mlir::StringAttr name, bool isFunction);
  void addOperand(uint64_t base, mlir::Value number);
  void addOperand(mlir::Value value);

  std::vector<uint64_t> launches;
  llvm::MapVector<mlir::Value, unsigned> frame;
  /// Whether each is a function.
  llvm::MapVector<mlir::StringAttr, bool> symbols;
  uint64_t mostOperands = 0;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_LAUNCHTABLE_H
