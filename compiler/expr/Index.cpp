#include "compiler/expr/Index.h"

#include "compiler/expr/Build.h"

#include <numeric>

namespace kiln {
namespace {

/// What cost models take a dynamic extent to be.
constexpr double kTypicalExtent = 96;

/// A product of sums is multiplied out only up to this many terms and factors.
constexpr size_t kMaxExpansion = 32;

using Wide = __int128;

int64_t wrappingMul(int64_t a, int64_t b) { return uint64_t(a) * uint64_t(b); }
int64_t wrappingAdd(int64_t a, int64_t b) { return uint64_t(a) + uint64_t(b); }

bool productWraps(Expr a, Expr b) {
  return a.is(Op::Const) && b.is(Op::Const) &&
         Wide(a->value) * b->value != wrappingMul(a->value, b->value);
}

bool byId(Expr a, Expr b) { return a->id < b->id; }

Exprs factorsOf(Expr monomial) {
  return monomial.is(Op::Product) ? Exprs(monomial->args) : Exprs{monomial};
}

Expr monomialOf(ExprPool &pool, Exprs factors) {
  if (factors.size() <= 1)
    return factors.empty() ? pool.index(1) : factors[0];
  llvm::sort(factors, byId);
  return pool.intern(Op::Product, Scalar::I64, factors);
}

/// A constant plus scaled monomials, while it is being worked on.
struct Polynomial {
  struct Term {
    Expr monomial;
    int64_t scale;
  };

  explicit Polynomial(ExprPool &pool) : pool(pool) {}
  explicit Polynomial(Expr e) : pool(e.pool()) { add(e, 1); }

  void add(Expr e, int64_t scale) {
    if (e.is(Op::Const) || e.is(Op::Sum)) {
      constant = wrappingAdd(constant, wrappingMul(e->value, scale));
      for (auto [term, inner] : llvm::zip(e->args, e->numbers))
        add(term, wrappingMul(inner, scale));
    } else if (Term *term = find(e)) {
      term->scale = wrappingAdd(term->scale, scale);
    } else {
      terms.push_back({e, scale});
    }
  }

  Term *find(Expr monomial) {
    auto *it = llvm::find_if(
        terms, [&](const Term &term) { return term.monomial == monomial; });
    return it == terms.end() ? nullptr : it;
  }

  bool rejoinOnce();

  Expr finish() {
    while (rejoinOnce())
      ;
    llvm::erase_if(terms, [](const Term &term) { return term.scale == 0; });
    if (terms.empty())
      return pool.index(constant);
    if (terms.size() == 1 && constant == 0 && terms[0].scale == 1)
      return terms[0].monomial;
    llvm::sort(terms, [](const Term &a, const Term &b) {
      return byId(a.monomial, b.monomial);
    });
    Exprs args;
    SmallVector<int64_t> scales;
    for (const Term &term : terms) {
      args.push_back(term.monomial);
      scales.push_back(term.scale);
    }
    return pool.intern(Op::Sum, Scalar::I64, args, constant, scales);
  }

  ExprPool &pool;
  SmallVector<Term, 8> terms;
  int64_t constant = 0;
};

/// Undoes a split, as `(x / d) * d + x % d` is `x`. So too, in the middle of a
/// longer split, `(x / d % e) * d + x % d` is `x % (d * e)`.
bool Polynomial::rejoinOnce() {
  if (terms.size() < 2)
    return false;
  for (Term &low : terms) {
    if (low.scale == 0 || !low.monomial->contains(Op::FloorMod))
      continue;
    Exprs factors = factorsOf(low.monomial);
    for (auto [i, mod] : llvm::enumerate(factors)) {
      if (!mod.is(Op::FloorMod))
        continue;
      Exprs others = factors;
      others.erase(others.begin() + i);
      Expr rest = monomialOf(pool, others) * low.scale;
      Expr quotient = floorDiv(mod[0], mod[1]);
      auto tryHigh = [&, &mod = mod](Expr high, auto makeWhole) {
        Polynomial wanted(high * mod[1] * rest);
        if (wanted.terms.size() != 1 || wanted.constant != 0)
          return false;
        Term *term = find(wanted.terms[0].monomial);
        if (!term || term == &low || term->scale != wanted.terms[0].scale)
          return false;
        term->scale = low.scale = 0;
        add(makeWhole() * rest, 1);
        return true;
      };
      if (tryHigh(quotient, [&mod = mod] { return mod[0]; }))
        return true;
      for (const Term &other : terms)
        for (Expr high : factorsOf(other.monomial))
          if (high.is(Op::FloorMod) && high[0] == quotient &&
              !productWraps(mod[1], high[1]) && tryHigh(high, [&, &mod = mod] {
                return floorMod(mod[0], mod[1] * high[1]);
              }))
            return true;
    }
  }
  return false;
}

Expr multiply(Expr a, Expr b) {
  ExprPool &pool = a.pool();
  if (a.is(Op::Const))
    std::swap(a, b);
  if (b.is(Op::Const))
    return sumOf(pool, a, b->value, 0);
  Polynomial left(a), right(b), result(pool);
  if (left.terms.size() * right.terms.size() > kMaxExpansion)
    return pool.intern(Op::Mul, Scalar::I64, {a, b});
  result.add(a, right.constant);
  for (auto [y, yScale] : right.terms) {
    result.add(y, wrappingMul(yScale, left.constant));
    for (auto [x, xScale] : left.terms) {
      Exprs factors = factorsOf(x);
      factors.append(factorsOf(y));
      if (factors.size() > kMaxExpansion)
        return pool.intern(Op::Mul, Scalar::I64, {a, b});
      result.add(monomialOf(pool, factors), wrappingMul(xScale, yScale));
    }
  }
  return result.finish();
}

/// `monomial` without the factors of `divisor`; null if it lacks one.
Expr cancel(Expr monomial, ArrayRef<Expr> divisor) {
  Exprs factors = factorsOf(monomial);
  for (Expr factor : divisor) {
    auto *it = llvm::find(factors, factor);
    if (it == factors.end())
      return {};
    factors.erase(it);
  }
  return monomialOf(monomial.pool(), factors);
}

/// `x` as `quotient * divisor + rest`, where `rest` has no term that the
/// divisor divides.
struct Division {
  Expr quotient, rest;
};

Division divideTerms(Expr x, Expr divisor) {
  Polynomial d(divisor), whole(x), quotient(x.pool()), rest(x.pool());
  bool isConstant = d.terms.empty();
  if (!isConstant &&
      (d.terms.size() > 1 || d.constant != 0 || d.terms[0].scale < 0))
    return {x.pool().index(0), x};
  int64_t scale = isConstant ? d.constant : d.terms[0].scale;
  Exprs factors = isConstant ? Exprs() : factorsOf(d.terms[0].monomial);
  for (auto [monomial, termScale] : whole.terms) {
    Expr reduced = termScale % scale ? Expr() : cancel(monomial, factors);
    if (reduced)
      quotient.add(reduced, termScale / scale);
    else
      rest.add(monomial, termScale);
  }
  if (isConstant)
    quotient.constant += llvm::divideFloorSigned(whole.constant, scale);
  rest.constant +=
      isConstant ? llvm::mod(whole.constant, scale) : whole.constant;
  return {quotient.finish(), rest.finish()};
}

bool isBelow(Expr x, Expr limit) {
  return provablyAtMost(x.pool().index(0), x) && provablyAtMost(x + 1, limit);
}

/// Finds a factor of the divisor that parts `x` into digits, as 8 does in
/// `(8 * i + lane) / 32`, so that the low digit drops out of the quotient.
std::optional<std::pair<int64_t, Division>> splitDigits(Expr x, Expr divisor) {
  if (!x.is(Op::Sum) || !divisor.is(Op::Const))
    return std::nullopt;
  for (int64_t scale : x->numbers) {
    int64_t base = std::gcd(scale % divisor->value, divisor->value);
    if (base <= 1 || base == divisor->value)
      continue;
    Division digits = divideTerms(x, x.pool().index(base));
    if (digits.rest->range.within(0, base - 1))
      return std::pair(base, digits);
  }
  return std::nullopt;
}

/// `a / b` if that is exact by their form; otherwise null.
Expr exactQuotient(Expr a, Expr b) {
  Division division = divideTerms(a, b);
  return division.rest.isConst(0) ? division.quotient : Expr();
}

/// The greatest value of a factor in terms of extents, or the factor itself.
Expr symbolicHigh(Expr factor) {
  if (factor.is(Op::Var) && !factor->args.empty())
    return extentOf(factor) - 1;
  if (factor.is(Op::FloorMod) && factor[1]->range.low >= 0)
    return factor[1] - 1;
  return factor;
}

bool isNonNegative(Expr monomial) {
  return llvm::all_of(factorsOf(monomial),
                      [](Expr factor) { return factor->range.low >= 0; });
}

Expr divide(Expr x, Expr divisor) {
  if (divisor->range.high <= 1)
    return x;
  if (!x->isTame)
    return x.pool().intern(Op::FloorDiv, Scalar::I64, {x, divisor});
  auto [quotient, rest] = divideTerms(x, divisor);
  if (rest.isConst(0) || isBelow(rest, divisor))
    return quotient;
  if (auto digits = splitDigits(rest, divisor))
    return quotient +
           floorDiv(digits->second.quotient, divisor->value / digits->first);
  if (rest.is(Op::FloorDiv) && !productWraps(rest[1], divisor))
    return quotient + floorDiv(rest[0], rest[1] * divisor);
  if (rest.is(Op::FloorMod))
    if (Expr period = exactQuotient(rest[1], divisor))
      return quotient + floorMod(floorDiv(rest[0], divisor), period);
  Expr node = x.pool().intern(Op::FloorDiv, Scalar::I64, {rest, divisor});
  bool isFixed = node->range.low == node->range.high;
  return quotient + (isFixed ? x.pool().index(node->range.low) : node);
}

} // namespace

Expr sumOf(ExprPool &pool, ArrayRef<Expr> terms, ArrayRef<int64_t> scales,
           int64_t constant) {
  Polynomial sum(pool);
  sum.constant = constant;
  for (auto [term, scale] : llvm::zip(terms, scales))
    sum.add(term, scale);
  return sum.finish();
}

Expr productOf(ExprPool &pool, ArrayRef<Expr> factors) {
  return std::accumulate(factors.begin(), factors.end(), pool.index(1),
                         multiply);
}

Expr floorDiv(Expr x, Expr divisor) {
  // Each sum asks again for the quotients of the remainders in it.
  std::pair key(&*x, &*divisor);
  if (Expr known = x.pool().quotients.lookup(key))
    return known;
  Expr quotient = divide(x, divisor);
  return x.pool().quotients[key] = quotient;
}

Expr floorMod(Expr x, Expr divisor) {
  if (divisor->range.high <= 1)
    return x.pool().index(0);
  if (!x->isTame)
    return x.pool().intern(Op::FloorMod, Scalar::I64, {x, divisor});
  Expr rest = divideTerms(x, divisor).rest;
  if (rest.isConst(0) || isBelow(rest, divisor))
    return rest;
  if (auto digits = splitDigits(rest, divisor)) {
    auto [base, parts] = *digits;
    return floorMod(parts.quotient, divisor->value / base) * base + parts.rest;
  }
  if (rest.is(Op::FloorMod) && exactQuotient(rest[1], divisor))
    return floorMod(rest[0], divisor);
  if (divisor.is(Op::Const))
    if (std::optional<int64_t> fixed = constantOf(floorDiv(rest, divisor)))
      return rest - *fixed * divisor->value;
  return x.pool().intern(Op::FloorMod, Scalar::I64, {rest, divisor});
}

Expr ceilDiv(Expr x, Expr divisor) {
  return floorDiv(x + divisor - 1, divisor);
}

bool provablyAtMost(Expr a, Expr b) {
  if (a == b || a->range.high <= b->range.low)
    return true;
  if (a->range.low > b->range.high || !a->isTame || !b->isTame)
    return false;
  // Raise each positive term of a - b to its bound, so that extents cancel.
  Polynomial difference(a - b), raised(a.pool());
  raised.constant = difference.constant;
  for (auto [monomial, scale] : difference.terms) {
    Exprs factors = factorsOf(monomial);
    if (scale > 0 && isNonNegative(monomial))
      llvm::transform(factors, factors.begin(), symbolicHigh);
    raised.add(productOf(a.pool(), factors), scale);
  }
  Wide high = raised.constant;
  for (auto [monomial, scale] : raised.terms) {
    if (scale > 0)
      high += Wide(scale) * monomial->range.high;
    else if (!isNonNegative(monomial) || monomial->range.low > 0)
      high += Wide(scale) * monomial->range.low;
  }
  return high <= 0;
}

std::optional<int64_t> constantOf(Expr e) {
  return e && e.is(Op::Const) ? std::optional(e->value) : std::nullopt;
}

int64_t offsetOf(Expr e) {
  return e.is(Op::Const) || e.is(Op::Sum) ? e->value : 0;
}

Expr strideOf(Expr e, Expr var) {
  Polynomial stride(e.pool());
  for (auto [monomial, scale] : Polynomial(e).terms) {
    if (!monomial.uses(var))
      continue;
    Expr rest = cancel(monomial, var);
    if (!rest || rest.uses(var))
      return {};
    stride.add(rest, scale);
  }
  return stride.finish();
}

Expr linearize(ExprPool &pool, ArrayRef<Expr> indices, ArrayRef<Expr> shape) {
  Expr position = pool.index(0);
  for (auto [index, extent] : llvm::zip_equal(indices, shape))
    position = position * extent + index;
  return position;
}

Exprs delinearize(Expr position, ArrayRef<Expr> shape) {
  Exprs indices(shape.size(), position.pool().index(0));
  const auto *outermost =
      llvm::find_if(shape, [](Expr extent) { return !extent.isConst(1); });
  for (size_t i = shape.size(); i-- > 0;) {
    if (&shape[i] == outermost) {
      indices[i] = position;
      break;
    }
    indices[i] = floorMod(position, shape[i]);
    position = floorDiv(position, shape[i]);
  }
  return indices;
}

Exprs extentsOf(ArrayRef<Expr> vars) {
  Exprs extents;
  for (Expr var : vars)
    extents.push_back(extentOf(var));
  return extents;
}

double estimate(Expr size) {
  switch (size->op) {
  case Op::Const:
    return size->value;
  case Op::Sum: {
    double sum = size->value;
    for (auto [term, scale] : llvm::zip(size->args, size->numbers))
      sum += scale * estimate(term);
    return std::max(sum, 1.0);
  }
  case Op::Product: {
    double product = 1;
    for (Expr factor : size->args)
      product *= estimate(factor);
    return product;
  }
  case Op::FloorDiv:
    return std::max(estimate(size[0]) / estimate(size[1]), 1.0);
  default:
    // A small bound is that of a tile, which is mostly full.
    return size->range.high <= 1 << 20 ? size->range.high : kTypicalExtent;
  }
}

double estimateTrips(ArrayRef<Expr> vars) {
  double trips = 1;
  for (Expr var : vars)
    trips *= estimate(extentOf(var));
  return trips;
}

} // namespace kiln
