// Winograd's minimal filtering along one axis, for three taps.

#ifndef KILN_COMPILER_KERNEL_WINOGRAD_TRANSFORMS_H
#define KILN_COMPILER_KERNEL_WINOGRAD_TRANSFORMS_H

#include "compiler/expr/Expr.h"

namespace kiln {

/// `outputs` results come from `outputs + 2` products, each of a polynomial's
/// values at one point: zero, then plus and minus each of a few, then infinity.
class Transforms {
public:
  /// 2 or 4.
  explicit Transforms(int64_t outputs);

  int64_t inputs() const { return outputs + 2; }
  Exprs ofInputs(ArrayRef<Expr> pixels) const;
  /// For each product, the factors of the three taps.
  SmallVector<double, 18> tapFactors() const;
  Exprs ofProducts(ArrayRef<Expr> products) const;

  int64_t outputs;

private:
  SmallVector<double, 2> points;
};

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_WINOGRAD_TRANSFORMS_H
