#include "compiler/expr/Build.h"

#include "compiler/expr/Compute.h"
#include "compiler/expr/Index.h"

#include <cmath>

namespace kiln {
namespace {

bool isCommutative(Op op) {
  return llvm::is_contained({Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor,
                             Op::MinS, Op::MaxS, Op::MinU, Op::MaxU,
                             Op::Minimum, Op::Maximum, Op::MinNum, Op::MaxNum},
                            op);
}

bool widensFloat(Expr e) { return e.is(Op::FloatCast) && isWidening(e); }

Expr simplifyIndex(Op op, ArrayRef<Expr> args, int64_t value,
                   ArrayRef<int64_t> numbers) {
  ExprPool &pool = args[0].pool();
  auto isPlainDivision = [&] {
    return args[0]->range.low >= 0 && args[1]->range.low >= 0 &&
           (args[1]->range.low > 0 || !args[1]->contains(Op::Load));
  };
  switch (op) {
  case Op::Sum:
    return sumOf(pool, args, numbers, value);
  case Op::Add:
    return sumOf(pool, args, {1, 1}, 0);
  case Op::Sub:
    return sumOf(pool, args, {1, -1}, 0);
  case Op::Mul:
  case Op::Product:
    return productOf(pool, args);
  case Op::FloorDiv:
    return floorDiv(args[0], args[1]);
  case Op::FloorMod:
    return floorMod(args[0], args[1]);
  case Op::DivS:
  case Op::DivU:
    return isPlainDivision() ? floorDiv(args[0], args[1]) : Expr();
  case Op::RemS:
  case Op::RemU:
    return isPlainDivision() ? floorMod(args[0], args[1]) : Expr();
  case Op::MinS:
  case Op::MaxS:
    for (unsigned low : {0, 1})
      if (provablyAtMost(args[low], args[1 - low]))
        return args[op == Op::MinS ? low : 1 - low];
    return {};
  case Op::Abs:
    return args[0]->range.low >= 0 ? args[0] : Expr();
  case Op::SignExtend:
    if (args[0].is(Op::Truncate) && args[0][0]->type == Scalar::I64) {
      unsigned bits = bitsOf(args[0]->type);
      if (args[0][0]->range.within(llvm::minIntN(bits), llvm::maxIntN(bits)))
        return args[0][0];
    }
    return {};
  default:
    return {};
  }
}

Expr compareIndices(Predicate predicate, Expr a, Expr b) {
  ExprPool &pool = a.pool();
  if (llvm::CmpInst::isUnsigned(predicate) && a->range.low >= 0 &&
      b->range.low >= 0)
    return compare(llvm::ICmpInst::getSignedPredicate(predicate), a, b);
  auto provablyLess = [](Expr x, Expr y) {
    return x->range.high < Range().high && provablyAtMost(x + 1, y);
  };
  switch (predicate) {
  case Predicate::ICMP_SGT:
    return less(b, a);
  case Predicate::ICMP_SGE:
    return atMost(b, a);
  case Predicate::ICMP_SLT:
    if (provablyLess(a, b))
      return pool.boolean(true);
    return provablyAtMost(b, a) ? pool.boolean(false) : Expr();
  case Predicate::ICMP_SLE:
    if (provablyAtMost(a, b))
      return pool.boolean(true);
    return provablyLess(b, a) ? pool.boolean(false) : Expr();
  case Predicate::ICMP_EQ:
  case Predicate::ICMP_NE:
    if (a == b || provablyLess(a, b) || provablyLess(b, a))
      return pool.boolean((a == b) == (predicate == Predicate::ICMP_EQ));
    return {};
  default:
    return {};
  }
}

Expr simplifyCompare(Predicate predicate, Expr a, Expr b) {
  if (a->type == Scalar::I64)
    return compareIndices(predicate, a, b);
  // Front ends widen a value to compare it with an f64 literal.
  if (widensFloat(a) && !isHalf(a[0]->type) && b.is(Op::Const)) {
    Expr narrow = cast(Op::FloatCast, a[0]->type, b);
    if (cast(Op::FloatCast, b->type, narrow) == b)
      return compare(predicate, a[0], narrow);
  }
  return {};
}

Expr simplifySelect(Expr condition, Expr a, Expr b) {
  if (condition.is(Op::Const))
    return condition.isTrue() ? a : b;
  if (a == b || (a.is(Op::Load) && guardOf(a) == condition && b.isConst(0)))
    return a;
  if (a.is(Op::Select) && a[0] == condition)
    return select(condition, a[1], b);
  if (a->type == Scalar::I1 && a.isTrue() && b.isConst(0))
    return condition;
  return {};
}

Expr simplifyCast(Op op, Scalar type, Expr x) {
  if (x->type == type)
    return x;
  bool isExtension = x.is(Op::SignExtend) || x.is(Op::ZeroExtend);
  if (op == Op::Truncate && isExtension && x[0]->type == type)
    return x[0];
  if ((op == Op::FloatCast && widensFloat(x)) ||
      (op == x->op && (op == Op::Bitcast || isExtension)))
    return cast(op, type, x[0]);
  return {};
}

/// `b` is the constant, if there is one.
Expr simplifyBinary(Op op, Expr a, Expr b) {
  ExprPool &pool = a.pool();
  if (a == b && (op == Op::And || op == Op::Or))
    return a;
  if (!b.is(Op::Const))
    return {};
  if (isFloat(a->type)) {
    bool isNeutral = op == Op::Sub   ? b.isConst(0)
                     : op == Op::Div ? b == literal(b, 1)
                                     : (op == Op::Add || op == Op::Mul) &&
                                           b == identityOf(pool, op, a->type);
    return isNeutral ? a : Expr();
  }
  if (b == identityOf(pool, op, a->type) || (op == Op::Sub && b.isConst(0)))
    return a;
  if (((op == Op::And || op == Op::Mul) && b.isConst(0)) ||
      (op == Op::Or && b.isConst(-1)))
    return b;
  return {};
}

Expr simplifyReduce(Op combiner, ArrayRef<Expr> args) {
  ArrayRef<Expr> vars = args.drop_front(2);
  if (vars.empty())
    return apply(combiner, args[0], args[1]);
  bool isEmpty =
      llvm::any_of(vars, [](Expr var) { return extentOf(var).isConst(0); });
  return isEmpty ? args[0] : Expr();
}

Expr simplify(Op op, Scalar type, ArrayRef<Expr> args, int64_t value,
              ArrayRef<int64_t> numbers) {
  ExprPool &pool = args[0].pool();
  if (isComputable(op) &&
      llvm::all_of(args, [](Expr arg) { return arg.is(Op::Const); })) {
    SmallVector<Bits> bits;
    for (Expr arg : args)
      bits.push_back(arg->value);
    return pool.constant(type, compute({op, type, value, args, numbers}, bits));
  }
  if (type == Scalar::I64)
    if (Expr simpler = simplifyIndex(op, args, value, numbers))
      return simpler;
  if (op >= Op::SignExtend && op <= Op::Bitcast)
    return simplifyCast(op, type, args[0]);
  switch (op) {
  case Op::Compare:
    return simplifyCompare(Predicate(value), args[0], args[1]);
  case Op::Select:
    return simplifySelect(args[0], args[1], args[2]);
  case Op::Load:
    return args[0].isConst(0) ? pool.constant(type, 0) : Expr();
  case Op::Check:
    return args[1].isTrue() ? args[0] : Expr();
  case Op::Reduce:
    return simplifyReduce(Op(value), args);
  default:
    return isComputable(op) && args.size() == 2
               ? simplifyBinary(op, args[0], args[1])
               : Expr();
  }
}

} // namespace

Expr build(Op op, Scalar type, ArrayRef<Expr> args, int64_t value,
           ArrayRef<int64_t> numbers) {
  if (isCommutative(op) && args[0].is(Op::Const) && !args[1].is(Op::Const))
    return build(op, type, {args[1], args[0]});
  if (Expr simpler = simplify(op, type, args, value, numbers))
    return simpler;
  return args[0].pool().intern(op, type, args, value, numbers);
}

Expr less(Expr a, Expr b) {
  return compare(isFloat(a->type) ? Predicate::FCMP_OLT : Predicate::ICMP_SLT,
                 a, b);
}

Expr atMost(Expr a, Expr b) {
  return compare(isFloat(a->type) ? Predicate::FCMP_OLE : Predicate::ICMP_SLE,
                 a, b);
}

Expr equal(Expr a, Expr b) {
  return compare(isFloat(a->type) ? Predicate::FCMP_OEQ : Predicate::ICMP_EQ, a,
                 b);
}

Expr load(ExprPool &pool, Scalar type, int64_t buffer, ArrayRef<Expr> indices,
          Expr guard) {
  Exprs args{guard ? guard : pool.boolean(true)};
  llvm::append_range(args, indices);
  return build(Op::Load, type, args, buffer);
}

Expr reduce(Op combiner, Expr init, Expr term, ArrayRef<Expr> vars) {
  Exprs args{init, term};
  llvm::append_range(args, vars);
  return build(Op::Reduce, init->type, args, int64_t(combiner));
}

Expr identityOf(ExprPool &pool, Op combiner, Scalar type) {
  auto number = [&](double value) {
    return isFloat(type) ? pool.real(type, value)
                         : pool.constant(type, Bits(value));
  };
  switch (combiner) {
  case Op::Add:
    return number(-0.0);
  case Op::Mul:
    return number(1);
  case Op::Or:
  case Op::Xor:
  case Op::MaxU:
    return number(0);
  case Op::And:
  case Op::MinU:
    return number(-1);
  case Op::MinS:
    return pool.constant(type, llvm::maxIntN(bitsOf(type)));
  case Op::MaxS:
    return pool.constant(type, llvm::minIntN(bitsOf(type)));
  case Op::Minimum:
    return number(INFINITY);
  case Op::Maximum:
    return number(-INFINITY);
  case Op::MinNum:
  case Op::MaxNum:
    return number(NAN);
  default:
    return {};
  }
}

} // namespace kiln
