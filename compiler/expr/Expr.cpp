#include "compiler/expr/Expr.h"

#include "llvm/Support/MathExtras.h"

namespace kiln {
namespace {

static_assert(unsigned(Op::Fold) < 64, "Node::ops has one bit for each");

/// No tensor has more elements than this along a dimension.
constexpr int64_t kMaxExtent = 1LL << 40;

using Wide = __int128;

/// A result that could wrap has no known range.
Range fit(Wide low, Wide high) {
  Range all;
  if (low < all.low || high > all.high)
    return all;
  return {int64_t(low), int64_t(high)};
}

Range multiply(Range a, Range b) {
  auto [low, high] = std::minmax({Wide(a.low) * b.low, Wide(a.low) * b.high,
                                  Wide(a.high) * b.low, Wide(a.high) * b.high});
  return fit(low, high);
}

Range rangeOfSum(const Node &node) {
  Wide low = node.value, high = node.value;
  for (auto [term, scale] : llvm::zip(node.args, node.numbers)) {
    Range part = multiply(term->range, {scale, scale});
    if (!part.isBounded())
      return {};
    low += part.low;
    high += part.high;
  }
  return fit(low, high);
}

Range rangeOf(const Node &node) {
  auto arg = [&](unsigned i) { return node.args[i]->range; };
  switch (node.op) {
  case Op::Const:
    return {node.value, node.value};
  case Op::Var:
    if (node.args.empty())
      return {};
    return {0, std::clamp<int64_t>(arg(0).high, 1, kMaxExtent) - 1};
  case Op::Symbol:
    return node.numbers[0] ? Range{0, kMaxExtent} : Range{};
  case Op::Sum:
    return rangeOfSum(node);
  case Op::Product: {
    Range product{1, 1};
    for (Expr factor : node.args)
      product = multiply(product, factor->range);
    return product;
  }
  case Op::FloorDiv:
    if (node.args[1].is(Op::Const))
      return {llvm::divideFloorSigned(arg(0).low, arg(1).low),
              llvm::divideFloorSigned(arg(0).high, arg(1).low)};
    return {std::min<int64_t>(arg(0).low, 0),
            std::max<int64_t>(arg(0).high, 0)};
  case Op::FloorMod:
    return {0, std::max<int64_t>(arg(1).high, 1) - 1};
  case Op::MinS:
    return {std::min(arg(0).low, arg(1).low),
            std::min(arg(0).high, arg(1).high)};
  case Op::MaxS:
    return {std::max(arg(0).low, arg(1).low),
            std::max(arg(0).high, arg(1).high)};
  case Op::Select:
    return {std::min(arg(1).low, arg(2).low),
            std::max(arg(1).high, arg(2).high)};
  case Op::SignExtend: {
    unsigned bits = bitsOf(node.args[0]->type);
    return {llvm::minIntN(bits), llvm::maxIntN(bits)};
  }
  case Op::ZeroExtend:
    return {0, int64_t(llvm::maxUIntN(bitsOf(node.args[0]->type)))};
  default:
    return {};
  }
}

/// A program's own arithmetic, such as a hash of an index, may wrap on purpose.
bool isTame(const Node &node) {
  constexpr int64_t kMaxScale = 1LL << 31;
  constexpr size_t kMaxFactors = 5;
  auto isSmall = [](int64_t n) { return -kMaxScale <= n && n <= kMaxScale; };
  auto varies = [](Expr e) { return !e->freeVars.empty(); };
  if (node.range.isBounded())
    return true;
  if (!node.contains(Op::Symbol) ||
      !llvm::all_of(node.args, [](Expr e) { return e->isTame; }))
    return false;
  if (node.op == Op::Sum)
    return isSmall(node.value) && llvm::all_of(node.numbers, isSmall);
  if (node.op == Op::Product)
    return node.args.size() <= kMaxFactors &&
           llvm::count_if(node.args, varies) <= 1;
  return node.op == Op::FloorDiv;
}

Exprs freeVarsOf(const Node &node) {
  if (node.op == Op::Var)
    return {Expr(&node)};
  Exprs vars;
  for (Expr operand : node.operands())
    for (Expr var : operand->freeVars)
      if (!llvm::is_contained(vars, var) &&
          !llvm::is_contained(node.boundVars(), var))
        vars.push_back(var);
  // An init lies outside its loop, so the loop's variables may be free in it.
  if (node.isLoop())
    for (Expr init :
         node.args.take_front(node.op == Op::Reduce ? 1 : node.numbers[0]))
      for (Expr var : init->freeVars)
        if (!llvm::is_contained(vars, var))
          vars.push_back(var);
  llvm::sort(vars, [](Expr a, Expr b) { return a->id < b->id; });
  return vars;
}

} // namespace

bool ExprPool::NodeInfo::isEqual(const Node *a, const Node *b) {
  if (a == b)
    return true;
  for (const Node *marker : {getEmptyKey(), getTombstoneKey()})
    if (a == marker || b == marker)
      return false;
  return a->hash == b->hash && a->op == b->op && a->type == b->type &&
         a->value == b->value && a->args == b->args && a->numbers == b->numbers;
}

Expr ExprPool::intern(Op op, Scalar type, ArrayRef<Expr> args, int64_t value,
                      ArrayRef<int64_t> numbers) {
  Node key{op, type, value, args, numbers};
  uint64_t hash =
      value * 0x9E3779B97F4A7C15 + unsigned(op) * 16 + unsigned(type);
  for (Expr arg : args)
    hash = (hash ^ hash >> 29 ^ arg->id) * 0xBF58476D1CE4E5B9;
  for (int64_t number : numbers)
    hash = (hash ^ hash >> 29 ^ number) * 0xBF58476D1CE4E5B9;
  key.hash = hash ^ hash >> 32;
  if (auto found = nodes.find(&key); found != nodes.end())
    return Expr(*found);

  auto *node = new (memory) Node(key);
  node->args = args.copy(memory);
  node->numbers = numbers.copy(memory);
  node->pool = this;
  node->id = nodes.size();
  node->ops = uint64_t(1) << unsigned(op);
  for (Expr operand : node->operands()) {
    node->ops |= operand->ops;
    node->depth = std::max(node->depth, operand->depth + 1);
  }
  node->freeVars = ArrayRef<Expr>(freeVarsOf(*node)).copy(memory);
  if (type == Scalar::I64) {
    node->range = rangeOf(*node);
    node->isTame = isTame(*node);
  }
  nodes.insert(node);
  return Expr(node);
}

} // namespace kiln
