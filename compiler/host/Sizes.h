#ifndef KILN_COMPILER_HOST_SIZES_H
#define KILN_COMPILER_HOST_SIZES_H

#include "mlir/IR/Builders.h"

#include <map>

namespace kiln::host {

/// Buffers and scratch start at multiples of this.
inline constexpr int64_t kAlignment = 64;

/// Sums and maxima of byte counts that are known only at run time. It emits an
/// op only where it cannot tell the answer, and each such op once, so the
/// repeated layers of a model add no code.
class Sizes {
public:
  /// The coefficient of each term. A term is a number of a non-negative value,
  /// or `kUnit`.
  using Sum = std::map<unsigned, int64_t>;

  /// Emits with `builder`, which must outlive this.
  Sizes(mlir::OpBuilder &builder, mlir::Location loc)
      : builder(builder), loc(loc) {}

  /// `bytes` times `factors`, aligned. A negative factor counts as 0.
  Sum product(int64_t bytes, llvm::ArrayRef<mlir::Value> factors);
  Sum add(Sum left, const Sum &right);
  Sum max(llvm::ArrayRef<Sum> sums);

  mlir::Value valueOf(const Sum &sum);
  /// As `valueOf`, but more than any memory if a product was out of range.
  mlir::Value checkedValueOf(const Sum &sum);
  static std::optional<int64_t> constantOf(const Sum &sum);

private:
  static constexpr unsigned kUnit = 0;

  mlir::Value constant(int64_t number);
  unsigned termOf(mlir::Value value);
  mlir::Value clamped(unsigned factor);

  mlir::OpBuilder &builder;
  mlir::Location loc;
  llvm::SmallVector<mlir::Value> terms = {mlir::Value()};
  llvm::DenseMap<mlir::Value, unsigned> numbers;
  std::map<std::vector<unsigned>, unsigned> monomials;
  /// The largest coefficient that each product of factors has had.
  std::map<std::vector<unsigned>, int64_t> largest;
  std::map<Sum, Sum> aligned;
  std::map<std::pair<Sum, Sum>, Sum> maxima;
  std::map<Sum, mlir::Value> values;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_SIZES_H
