#ifndef KILN_COMPILER_HOST_STATUSES_H
#define KILN_COMPILER_HOST_STATUSES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/IR/Module.h"

namespace kiln::host {

/// Numbers the ways in which a program's calls can fail.
class Statuses {
public:
  Statuses();

  /// The status of the first of `messages`; those of the others follow it.
  int32_t firstOf(mlir::ArrayAttr messages);

  /// Defines `const char *name(kiln_status)`, which gives each one's message.
  void defineLookup(llvm::Module &module, const std::string &name) const;

private:
  std::vector<std::string> texts;
  llvm::DenseMap<mlir::Attribute, int32_t> known;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_STATUSES_H
