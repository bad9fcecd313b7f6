#ifndef KILN_COMPILER_EXPR_PRINT_H
#define KILN_COMPILER_EXPR_PRINT_H

#include "compiler/expr/Expr.h"

#include "llvm/ADT/DenseMap.h"

#include <string>

namespace kiln {

/// Writes expressions as text that tells any two apart, and that does not
/// depend on their pool. Variables are numbered as they appear.
class Printer {
public:
  /// Returns a name for `e`, having added lines that define its new parts.
  std::string operator()(Expr e);

  /// `i3 < 16`, for a loop variable.
  std::string declare(Expr var);

  void line(const std::string &content);

  unsigned indent = 0;
  std::string text;

private:
  std::string polynomial(Expr e);
  std::string operation(Expr e);

  llvm::DenseMap<Expr, std::string> names;
  unsigned varCount = 0, valueCount = 0;
};

} // namespace kiln

#endif // KILN_COMPILER_EXPR_PRINT_H
