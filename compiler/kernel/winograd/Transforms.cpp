#include "compiler/kernel/winograd/Transforms.h"

#include "compiler/expr/Build.h"

#include <cmath>

namespace kiln {
namespace {

/// Takes `pixels` for the powers of x, and gives x^shift times the product of
/// x^2 - root^2 over `roots`.
Expr evenPolynomial(ArrayRef<Expr> pixels, ArrayRef<double> roots,
                    size_t shift) {
  SmallVector<double, 3> factors{1};
  for (double root : roots) {
    factors.insert(factors.begin(), 0);
    for (size_t i = 0; i + 1 < factors.size(); ++i)
      factors[i] -= root * root * factors[i + 1];
  }
  Expr sum = pixels[shift + 2 * roots.size()];
  for (size_t i = 0; i < roots.size(); ++i)
    sum = sum + pixels[shift + 2 * i] * factors[i];
  return sum;
}

} // namespace

// Points near each other's reciprocals keep the error a few times smaller than
// 1 and 2 do, and these two have powers that f32 holds exactly.
Transforms::Transforms(int64_t outputs)
    : outputs(outputs),
      points(outputs == 2 ? SmallVector<double, 2>{1}
                          : SmallVector<double, 2>{0.625, 1.5}) {}

Exprs Transforms::ofInputs(ArrayRef<Expr> pixels) const {
  Exprs values{evenPolynomial(pixels, points, 0)};
  for (double point : points) {
    SmallVector<double, 2> others = points;
    llvm::erase(others, point);
    Expr even = evenPolynomial(pixels, others, 2);
    Expr odd = evenPolynomial(pixels, others, 1);
    values.append({even + odd * point, even - odd * point});
  }
  values.push_back(evenPolynomial(pixels, points, 1));
  return values;
}

SmallVector<double, 18> Transforms::tapFactors() const {
  SmallVector<double, 5> all{0};
  for (double point : points)
    all.append({point, -point});
  SmallVector<double, 18> factors;
  for (double point : all) {
    double scale = 1;
    for (double other : all)
      scale *= other == point ? 1 : point - other;
    factors.append({1 / scale, point / scale, point * point / scale});
  }
  factors.append({0, 0, 1});
  return factors;
}

Exprs Transforms::ofProducts(ArrayRef<Expr> products) const {
  Exprs results(outputs);
  results.front() = products.front();
  results.back() = products.back();
  for (auto [i, point] : llvm::enumerate(points)) {
    Expr plus = products[1 + 2 * i], minus = products[2 + 2 * i];
    double power = 1;
    for (auto [degree, result] : llvm::enumerate(results)) {
      Expr term = (degree % 2 ? plus - minus : plus + minus) * power;
      result = result ? term + result : term;
      power *= point;
    }
  }
  return results;
}

} // namespace kiln
