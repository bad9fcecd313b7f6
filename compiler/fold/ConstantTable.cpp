#include "compiler/fold/ConstantTable.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Print.h"
#include "compiler/expr/Renumbering.h"
#include "compiler/expr/Rewrite.h"

#include <cstring>

namespace kiln {
namespace {

constexpr int64_t kFirstTable = 1LL << 32;

/// A longer chain of constants is evaluated as it grows, to spare the stack.
constexpr unsigned kMaxPendingDepth = 32;

Formula denseFormula(Expr e, ArrayRef<Expr> vars) {
  Exprs used(llvm::make_filter_range(vars, [&](Expr v) { return e.uses(v); }));
  return {used, linearize(e.pool(), used, extentsOf(used)), e};
}

int64_t pointsOf(const Formula &formula) {
  return tripsOf(formula.value.pool(), formula.vars)->value;
}

} // namespace

void ConstantTable::add(int64_t buffer, Constant::Ref constant) {
  constants[buffer] = std::move(constant);
}

int64_t ConstantTable::add(Constant::Ref constant) {
  int64_t buffer = kFirstTable + constants.size();
  add(buffer, std::move(constant));
  return buffer;
}

int64_t ConstantTable::addValues(Scalar type, ArrayRef<Bits> values) {
  std::string bytes;
  for (const Bits &value : values)
    bytes.append(reinterpret_cast<const char *>(&value), bytesOf(type));
  auto write = [bytes](std::span<std::byte> into) {
    std::memcpy(into.data(), bytes.data(), bytes.size());
    return true;
  };
  return add(
      std::make_shared<Constant>("values " + bytes, bytes.size(), 1, write));
}

bool ConstantTable::isConstant(Expr e) {
  if (e.is(Op::Var))
    return e->args.empty() || isStatic(e);
  if (auto known = verdicts.find(e); known != verdicts.end())
    return known->second;
  bool verdict = (!e.is(Op::Load) || constants.contains(e->value)) &&
                 canEvaluateNode(e) &&
                 llvm::all_of(e->args, [&](Expr x) { return isConstant(x); });
  return verdicts[e] = verdict;
}

int64_t ConstantTable::elementsReadBy(Expr e) const {
  llvm::SmallDenseSet<int64_t> seen;
  int64_t elements = 0;
  for (Expr load : collect(e, Op::Load))
    if (seen.insert(load->value).second)
      elements += find(load->value)->size / bytesOf(load->type);
  return elements;
}

Constant::Ref ConstantTable::define(Formula formula, int64_t elements) const {
  // In a pool of its own, a formula reads the same wherever it comes from.
  auto own = std::make_shared<ExprPool>();
  Renumbering copy(*own);
  Printer printer;
  for (Expr &var : formula.vars)
    printer.line(printer.declare(var = copy(var)));
  for (Expr *e : {&formula.address, &formula.value})
    printer.line(printer(*e = copy(*e)));
  uint64_t size = elements * bytesOf(formula.value->type);
  printer.line(std::to_string(size));

  std::vector<Constant::Ref> inputs;
  unsigned depth = 1;
  for (int64_t buffer : copy.buffers) {
    const Constant &input = *inputs.emplace_back(find(buffer));
    printer.line(input.symbol);
    depth = std::max(depth, input.depth + 1);
    if (input.depth > 0 && input.depth % kMaxPendingDepth == 0)
      input.bytes();
  }
  auto write = [own, formula, inputs](std::span<std::byte> into) {
    std::vector<Constant::Bytes> held;
    for (const Constant::Ref &input : inputs)
      held.push_back(input->bytes());
    auto bytesOf = [&](int64_t buffer) {
      return std::span(held[buffer].get(), inputs[buffer]->size);
    };
    return evaluate(formula, bytesOf, into);
  };
  return std::make_shared<Constant>(printer.text, size, depth, write);
}

Expr ConstantTable::tabulate(Expr e, ArrayRef<Expr> vars) {
  Formula formula = denseFormula(e, vars);
  return load(e.pool(), e->type, add(define(formula, pointsOf(formula))),
              formula.address);
}

std::vector<Bits> ConstantTable::valuesOf(Expr e, ArrayRef<Expr> vars) const {
  Formula formula = denseFormula(e, vars);
  std::vector<Bits> values(pointsOf(formula));
  Constant::Bytes bytes = define(formula, values.size())->bytes();
  for (size_t i = 0, width = bytesOf(e->type); bytes && i < values.size();
       ++i) {
    std::memcpy(&values[i], &bytes[i * width], width);
    values[i] = normalize(e->type, values[i]);
  }
  return values;
}

} // namespace kiln
