#ifndef KILN_COMPILER_EXPR_EXPR_H
#define KILN_COMPILER_EXPR_EXPR_H

#include "compiler/expr/Scalar.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/Allocator.h"

#include <limits>

namespace kiln {

using llvm::ArrayRef;
using llvm::SmallVector;
using Predicate = llvm::CmpInst::Predicate;

enum class Op : uint8_t {
#define KILN_OP(Name, Text, Cost) Name,
#include "compiler/expr/Ops.def"
};

/// The values that an `I64` expression can take, both ends included.
struct Range {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();

  bool within(int64_t least, int64_t most) const {
    return least <= low && high <= most;
  }
  /// Far enough from the ends of `I64` that sums of it do not wrap.
  bool isBounded() const { return within(-(1LL << 61), 1LL << 61); }
};

struct Node;
class ExprPool;

/// A pure scalar expression. Equal expressions of one pool are the same node,
/// so `==` compares structure. Null where a comment allows it.
class Expr {
public:
  Expr() = default;
  explicit Expr(const Node *node) : node(node) {}

  const Node *operator->() const { return node; }
  const Node &operator*() const { return *node; }
  explicit operator bool() const { return node != nullptr; }
  bool operator==(const Expr &) const = default;
  /// Operand `i`.
  inline Expr operator[](size_t i) const;

  inline bool is(Op op) const;
  /// Whether this is the constant with these bits.
  inline bool isConst(Bits bits) const;
  bool isTrue() const { return isConst(-1); }
  /// Whether `var` is free in this.
  inline bool uses(Expr var) const;
  bool usesAny(ArrayRef<Expr> vars) const {
    return llvm::any_of(vars, [&](Expr var) { return uses(var); });
  }
  inline ExprPool &pool() const;

private:
  const Node *node = nullptr;
};

using Exprs = SmallVector<Expr, 4>;

/// What `value` and `args` hold, where it is not simply the operands:
///
///   Const     value: the bits
///   Var       value: a serial number; args: [extent] of a loop variable, which
///             runs from 0, or none for what a Fold carries
///   Symbol    value: which run-time scalar; numbers: [1] if it is an extent
///   Sum       value + the sum of numbers[i] * args[i]
///   Compare   value: the Predicate
///   Math      value: the MathFunction
///   Dot       value: the DotKind; args: [words, words, I32 or F32 sum]
///   Load      value: the buffer; args: [guard, indices...]; zero, touching no
///             memory, unless the guard holds
///   Keep      value: the buffer; args: [x, address]; is x, and stores it
///   Recall    value: the buffer; args: [address, the reduction that kept it]
///   Prefetch  value: the buffer; args: [x, address]; is x
///   Check     value: the message; args: [x, condition]; is x, or fails the
///   call Reduce    value: the Op that combines; args: [init, term, vars...]
///   Fold      a loop that carries numbers[0] values, of which this is number
///             `value`; args: [inits..., updates..., carried..., vars...]
struct Node {
  Op op;
  Scalar type;
  int64_t value = 0;
  ArrayRef<Expr> args;
  ArrayRef<int64_t> numbers;

  // The rest is derived.
  ExprPool *pool = nullptr;
  /// Counts up in order of creation, which orders operands canonically.
  uint32_t id = 0;
  uint32_t depth = 0;
  unsigned hash = 0;
  /// One bit for each Op in the expression, extents aside.
  uint64_t ops = 0;
  /// Ordered by id.
  ArrayRef<Expr> freeVars;
  Range range;
  /// An `I64` that does not wrap: it is bounded, or of the form of a size or a
  /// position in a tensor.
  bool isTame = false;

  bool contains(Op other) const { return ops >> unsigned(other) & 1; }
  bool isLoop() const { return op == Op::Reduce || op == Op::Fold; }
  bool containsLoop() const {
    return contains(Op::Reduce) || contains(Op::Fold);
  }
  /// The variables that a Reduce or Fold runs over, outermost first.
  ArrayRef<Expr> loopVars() const {
    return args.drop_front(op == Op::Reduce ? 2 : 3 * numbers[0]);
  }
  /// Those, and what a Fold carries. Empty for other nodes.
  ArrayRef<Expr> boundVars() const {
    if (!isLoop())
      return {};
    return args.drop_front(op == Op::Reduce ? 2 : 2 * numbers[0]);
  }
  /// The args that are evaluated.
  ArrayRef<Expr> operands() const {
    return op == Op::Var ? ArrayRef<Expr>()
                         : args.drop_back(boundVars().size());
  }
};

Expr Expr::operator[](size_t i) const { return node->args[i]; }
bool Expr::is(Op op) const { return node->op == op; }
bool Expr::isConst(Bits bits) const {
  return is(Op::Const) && node->value == bits;
}
bool Expr::uses(Expr var) const {
  return llvm::is_contained(node->freeVars, var);
}
ExprPool &Expr::pool() const { return *node->pool; }

inline Expr extentOf(Expr var) { return var[0]; }

/// Owns expressions. Making one is not thread-safe; reading one is.
class ExprPool {
public:
  ExprPool() = default;
  ExprPool(const ExprPool &) = delete;

  /// The node as given. Build.h's functions also simplify.
  Expr intern(Op op, Scalar type, ArrayRef<Expr> args, int64_t value = 0,
              ArrayRef<int64_t> numbers = {});

  Expr constant(Scalar type, Bits bits) {
    return intern(Op::Const, type, {}, normalize(type, bits));
  }
  Expr index(int64_t value) { return constant(Scalar::I64, value); }
  Expr boolean(bool value) { return constant(Scalar::I1, value); }
  Expr real(Scalar type, double value) {
    return constant(type, fromDouble(type, value));
  }
  Expr symbol(Scalar type, int64_t number, bool isExtent) {
    return intern(Op::Symbol, type, {}, number, {isExtent});
  }
  /// A new loop variable.
  Expr var(Expr extent) {
    return intern(Op::Var, Scalar::I64, extent, ++varCount);
  }
  Expr var(int64_t extent) { return var(index(extent)); }
  /// A new variable for a Fold to carry.
  Expr carried(Scalar type) { return intern(Op::Var, type, {}, ++varCount); }

  /// What `floorDiv` has made of each dividend and divisor.
  llvm::DenseMap<std::pair<const Node *, const Node *>, Expr> quotients;

private:
  struct NodeInfo : llvm::DenseMapInfo<const Node *> {
    static unsigned getHashValue(const Node *node) { return node->hash; }
    static bool isEqual(const Node *a, const Node *b);
  };

  llvm::BumpPtrAllocator memory;
  llvm::DenseSet<const Node *, NodeInfo> nodes;
  int64_t varCount = 0;
};

inline llvm::hash_code hash_value(Expr e) { // NOLINT(*-identifier-naming)
  return llvm::hash_value(&*e);
}

} // namespace kiln

template <> struct llvm::DenseMapInfo<kiln::Expr> {
  using Pointer = DenseMapInfo<const kiln::Node *>;
  static kiln::Expr getEmptyKey() { return kiln::Expr(Pointer::getEmptyKey()); }
  static kiln::Expr getTombstoneKey() {
    return kiln::Expr(Pointer::getTombstoneKey());
  }
  static unsigned getHashValue(kiln::Expr e) {
    return Pointer::getHashValue(e.operator->());
  }
  static bool isEqual(kiln::Expr a, kiln::Expr b) { return a == b; }
};

#endif // KILN_COMPILER_EXPR_EXPR_H
