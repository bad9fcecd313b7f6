#ifndef KILN_COMPILER_FOLD_CONSTANTTABLE_H
#define KILN_COMPILER_FOLD_CONSTANTTABLE_H

#include "compiler/fold/Constant.h"
#include "compiler/fold/Evaluate.h"

#include "llvm/ADT/DenseMap.h"

namespace kiln {

/// Knows which of the buffers that one pool's loads name are constants, and
/// makes new ones.
class ConstantTable {
public:
  void add(int64_t buffer, Constant::Ref constant);
  /// Under a new buffer number, which is too large to be any other's.
  int64_t add(Constant::Ref constant);
  /// A new buffer that holds these values.
  int64_t addValues(Scalar type, ArrayRef<Bits> values);
  /// Null for a buffer that is not constant.
  Constant::Ref find(int64_t buffer) const { return constants.lookup(buffer); }

  /// Whether `e` follows from constants and loop variables of static extent.
  bool isConstant(Expr e);

  /// The number of elements in the constants that `e` reads.
  int64_t elementsReadBy(Expr e) const;

  /// The result of `formula`, whose value is constant; zero wherever it does
  /// not store. Nothing is evaluated yet.
  Constant::Ref define(Formula formula, int64_t elements) const;

  /// A load that stands for the constant `e`, from a new table. `vars` holds
  /// the free variables of `e` in the table's order, and perhaps others.
  Expr tabulate(Expr e, ArrayRef<Expr> vars);

  /// Every value that the constant `e` takes, row-major in `vars` as above.
  std::vector<Bits> valuesOf(Expr e, ArrayRef<Expr> vars) const;

private:
  llvm::DenseMap<int64_t, Constant::Ref> constants;
  llvm::DenseMap<Expr, bool> verdicts;
};

} // namespace kiln

#endif // KILN_COMPILER_FOLD_CONSTANTTABLE_H
