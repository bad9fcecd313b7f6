// Makes expressions, folding constants and applying identities that keep every
// bit of the result.

#ifndef KILN_COMPILER_EXPR_BUILD_H
#define KILN_COMPILER_EXPR_BUILD_H

#include "compiler/expr/Expr.h"

#include <concepts>

namespace kiln {

Expr build(Op op, Scalar type, ArrayRef<Expr> args, int64_t value = 0,
           ArrayRef<int64_t> numbers = {});

/// `like` with other args, in their pool.
inline Expr rebuild(Expr like, ArrayRef<Expr> args) {
  return build(like->op, like->type, args, like->value, like->numbers);
}

/// An operation whose result has the type of its first operand.
template <typename... Rest> Expr apply(Op op, Expr first, Rest... rest) {
  return build(op, first->type, {first, rest...});
}

/// The number `value` in the type of `like`.
template <typename Number> Expr literal(Expr like, Number value) {
  return isFloat(like->type) ? like.pool().real(like->type, double(value))
                             : like.pool().constant(like->type, Bits(value));
}

template <typename T>
concept Arithmetic = std::integral<T> || std::floating_point<T>;

#define KILN_OPERATOR(Symbol, Name)                                            \
  inline Expr operator Symbol(Expr a, Expr b) { return apply(Name, a, b); }    \
  Expr operator Symbol(Expr a, Arithmetic auto b) {                            \
    return a Symbol literal(a, b);                                             \
  }                                                                            \
  Expr operator Symbol(Arithmetic auto a, Expr b) {                            \
    return literal(b, a) Symbol b;                                             \
  }
KILN_OPERATOR(+, Op::Add)
KILN_OPERATOR(-, Op::Sub)
KILN_OPERATOR(*, Op::Mul)
KILN_OPERATOR(/, Op::Div)
KILN_OPERATOR(&, Op::And)
KILN_OPERATOR(|, Op::Or)
KILN_OPERATOR(^, Op::Xor)
#undef KILN_OPERATOR

inline Expr operator~(Expr x) { return x ^ -1; }

inline Expr compare(Predicate predicate, Expr a, Expr b) {
  return build(Op::Compare, Scalar::I1, {a, b}, predicate);
}

/// These three are signed for integers, and false if a float is NaN.
Expr less(Expr a, Expr b);
Expr atMost(Expr a, Expr b);
Expr equal(Expr a, Expr b);

inline Expr isWithin(Expr index, Expr extent) {
  return atMost(index.pool().index(0), index) & less(index, extent);
}

inline Expr select(Expr condition, Expr a, Expr b) {
  return build(Op::Select, a->type, {condition, a, b});
}
inline Expr minOf(Expr a, Expr b) { return apply(Op::MinS, a, b); }
inline Expr maxOf(Expr a, Expr b) { return apply(Op::MaxS, a, b); }
inline Expr mulAdd(Expr a, Expr b, Expr c) {
  return apply(Op::MulAdd, a, b, c);
}
inline Expr cast(Op op, Scalar type, Expr x) { return build(op, type, x); }

/// A null guard is true.
Expr load(ExprPool &pool, Scalar type, int64_t buffer, ArrayRef<Expr> indices,
          Expr guard = {});
inline Expr guardOf(Expr load) { return load[0]; }
inline ArrayRef<Expr> indicesOf(Expr load) { return load->args.drop_front(); }

Expr reduce(Op combiner, Expr init, Expr term, ArrayRef<Expr> vars);
inline Op combinerOf(Expr reduction) { return Op(reduction->value); }
inline Expr initOf(Expr reduction) { return reduction[0]; }
inline Expr termOf(Expr reduction) { return reduction[1]; }

/// Whether `e` is a Reduce that adds its terms to zero.
inline bool isPlainSum(Expr e) {
  return e.is(Op::Reduce) && combinerOf(e) == Op::Add && initOf(e).isConst(0);
}

/// Whether the result of a Reduce changes with the order of its terms.
inline bool dependsOnOrder(Expr reduction) {
  return isFloat(reduction->type) &&
         (combinerOf(reduction) == Op::Add || combinerOf(reduction) == Op::Mul);
}

/// A Fold that carries one value.
inline Expr foldOne(Expr init, Expr carried, Expr update, ArrayRef<Expr> vars) {
  Exprs args{init, update, carried};
  llvm::append_range(args, vars);
  return build(Op::Fold, init->type, args, 0, {1});
}

/// Whether `e` is a cast that loses nothing and takes more room.
inline bool isWidening(Expr e) {
  bool isExact = e.is(Op::SignExtend) || e.is(Op::ZeroExtend) ||
                 e.is(Op::FloatCast) || e.is(Op::SignedToFloat) ||
                 e.is(Op::UnsignedToFloat);
  return isExact && bitsOf(e->type) > bitsOf(e[0]->type);
}

/// The value that `combiner` leaves its other operand alone with. Null if the
/// operation is not one that a Reduce can combine with.
Expr identityOf(ExprPool &pool, Op combiner, Scalar type);

} // namespace kiln

#endif // KILN_COMPILER_EXPR_BUILD_H
