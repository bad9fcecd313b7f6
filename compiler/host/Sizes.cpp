#include "compiler/host/Sizes.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// A longer sum becomes one term, so that no operation takes long.
constexpr size_t kMostTerms = 8;
/// Past this a product is out of range. Sums of smaller ones do not overflow.
constexpr double kMostBytes = 0x1p44;
constexpr int64_t kMoreThanAnyMemory = int64_t(1) << 62;

bool covers(const Sizes::Sum &large, const Sizes::Sum &small) {
  return llvm::all_of(small, [&](auto term) {
    auto found = large.find(term.first);
    return found != large.end() && found->second >= term.second;
  });
}

} // namespace

Value Sizes::constant(int64_t number) {
  return arith::ConstantIndexOp::create(builder, loc, number);
}

unsigned Sizes::termOf(Value value) {
  auto [entry, isNew] = numbers.try_emplace(value, terms.size());
  if (isNew)
    terms.push_back(value);
  return entry->second;
}

Value Sizes::clamped(unsigned factor) {
  unsigned &term = monomials[{factor}];
  if (!term)
    term = termOf(
        builder.createOrFold<arith::MaxSIOp>(loc, terms[factor], constant(0)));
  return terms[term];
}

Sizes::Sum Sizes::product(int64_t bytes, ArrayRef<Value> factors) {
  std::vector<unsigned> key;
  for (Value factor : factors)
    if (std::optional<int64_t> number = getConstantIntValue(factor))
      bytes = int64_t(std::min<uint64_t>(
          llvm::SaturatingMultiply<uint64_t>(bytes, std::max(*number, 0L)),
          2 * kMostBytes));
    else
      key.push_back(termOf(factor));
  if (!bytes)
    return {};
  llvm::sort(key);
  largest[key] = std::max(largest[key], bytes);
  if (key.empty())
    return {{kUnit, llvm::alignTo(bytes, kAlignment)}};

  if (!monomials.contains(key)) {
    Value product = clamped(key[0]);
    for (unsigned factor : llvm::drop_begin(key))
      product = arith::MulIOp::create(builder, loc, product, clamped(factor));
    monomials[key] = termOf(product);
  }
  Sum exact = {{monomials[key], bytes}};
  if (bytes % kAlignment == 0)
    return exact;
  Sum &padded = aligned[exact];
  if (padded.empty()) {
    Value most = valueOf(add(exact, {{kUnit, kAlignment - 1}}));
    padded = {{termOf(arith::AndIOp::create(builder, loc, most,
                                            constant(-kAlignment))),
               1}};
  }
  return padded;
}

Sizes::Sum Sizes::add(Sum left, const Sum &right) {
  for (auto [term, coefficient] : right)
    left[term] += coefficient;
  if (left.size() > kMostTerms)
    return {{termOf(valueOf(left)), 1}};
  return left;
}

Sizes::Sum Sizes::max(ArrayRef<Sum> sums) {
  std::vector<Sum> rivals = {Sum()};
  auto mergeLastTwo = [&] {
    Sum right = std::move(rivals.back());
    rivals.pop_back();
    Sum &known = maxima[{rivals.back(), right}];
    if (known.empty()) {
      Value left = valueOf(rivals.back());
      known = {
          {termOf(arith::MaxUIOp::create(builder, loc, left, valueOf(right))),
           1}};
    }
    rivals.back() = known;
  };
  for (const Sum &sum : sums) {
    if (llvm::any_of(rivals,
                     [&](const Sum &rival) { return covers(rival, sum); }))
      continue;
    llvm::erase_if(rivals,
                   [&](const Sum &rival) { return covers(sum, rival); });
    rivals.push_back(sum);
    if (rivals.size() > kMostTerms)
      mergeLastTwo();
  }
  llvm::sort(rivals);
  while (rivals.size() > 1)
    mergeLastTwo();
  return rivals.front();
}

Value Sizes::valueOf(const Sum &sum) {
  if (auto found = values.find(sum); found != values.end())
    return found->second;
  if (std::optional<int64_t> number = constantOf(sum))
    return values[sum] = constant(*number);
  auto [term, coefficient] = *sum.begin();
  if (sum.size() == 1)
    return values[sum] = builder.createOrFold<arith::MulIOp>(
               loc, terms[term], constant(coefficient));
  // The constant comes last, where a launch table can take it over.
  Value rest = valueOf(Sum(std::next(sum.begin()), sum.end()));
  return values[sum] = arith::AddIOp::create(builder, loc, rest,
                                             valueOf({{term, coefficient}}));
}

Value Sizes::checkedValueOf(const Sum &sum) {
  Value total = valueOf(sum);
  FloatType real = builder.getF64Type();
  auto realConstant = [&](double number) -> Value {
    return arith::ConstantFloatOp::create(builder, loc, real, APFloat(number));
  };
  for (auto &[factors, bytes] : largest) {
    Value product = realConstant(double(bytes));
    for (unsigned factor : factors) {
      Value wide = arith::IndexCastOp::create(
          builder, loc, builder.getI64Type(), clamped(factor));
      product = arith::MulFOp::create(
          builder, loc, product,
          arith::SIToFPOp::create(builder, loc, real, wide));
    }
    Value isHuge = builder.createOrFold<arith::CmpFOp>(
        loc, arith::CmpFPredicate::OGT, product, realConstant(kMostBytes));
    total = builder.createOrFold<arith::SelectOp>(
        loc, isHuge, constant(kMoreThanAnyMemory), total);
  }
  return total;
}

std::optional<int64_t> Sizes::constantOf(const Sum &sum) {
  if (sum.empty())
    return 0;
  if (sum.size() == 1 && sum.contains(kUnit))
    return sum.at(kUnit);
  return std::nullopt;
}

} // namespace kiln::host
