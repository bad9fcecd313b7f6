#ifndef KILN_COMPILER_EXPR_RENUMBERING_H
#define KILN_COMPILER_EXPR_RENUMBERING_H

#include "compiler/expr/Expr.h"

#include "llvm/ADT/DenseMap.h"

namespace kiln {

/// Copies expressions into another pool, and numbers their buffers, symbols and
/// messages in order of appearance. So equal work on other tensors comes out
/// equal.
class Renumbering {
public:
  explicit Renumbering(ExprPool &pool) : pool(pool) {}

  Expr operator()(Expr e);
  int64_t buffer(int64_t original) { return numberIn(buffers, original); }

  /// The originals, by their new numbers.
  SmallVector<int64_t> buffers;
  SmallVector<Expr> symbols;
  SmallVector<int64_t> messages;

private:
  template <typename T>
  static int64_t numberIn(SmallVector<T> &originals, T original) {
    size_t number = llvm::find(originals, original) - originals.begin();
    if (number == originals.size())
      originals.push_back(original);
    return number;
  }

  Expr copy(Expr e);

  ExprPool &pool;
  llvm::DenseMap<Expr, Expr> copies;
};

} // namespace kiln

#endif // KILN_COMPILER_EXPR_RENUMBERING_H
