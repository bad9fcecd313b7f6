// Math functions as branch-free arithmetic. Each is right whether a MulAdd
// rounds once or twice, and relies on the order of its operations being kept.

#include "compiler/expr/Build.h"
#include "compiler/expr/Coefficients.h"
#include "compiler/expr/Math.h"

#include <cmath>
#include <numbers>

namespace kiln {
namespace {

using namespace coefficients;
using std::numbers::ln2;
using std::numbers::log2e;
using std::numbers::pi;

//===--- Floats and their bits --------------------------------------------===//

bool isSingle(Expr x) { return x->type == Scalar::F32; }
int fractionBits(Expr x) { return isSingle(x) ? 23 : 52; }
int exponentBias(Expr x) { return isSingle(x) ? 127 : 1023; }

Expr widen(Expr x) { return cast(Op::FloatCast, Scalar::F64, x); }
Expr narrow(Expr x) { return cast(Op::FloatCast, Scalar::F32, x); }

Expr toBits(Expr x) {
  return cast(Op::Bitcast, isSingle(x) ? Scalar::I32 : Scalar::I64, x);
}

Expr fromBits(Expr bits) {
  return cast(Op::Bitcast,
              bits->type == Scalar::I32 ? Scalar::F32 : Scalar::F64, bits);
}

Expr shift(Op op, Expr bits, int count) {
  return apply(op, bits, literal(bits, count));
}

Expr sizeOf(Expr x) { return apply(Op::Abs, x); }
Expr signBit(Expr x) { return toBits(x) & toBits(literal(x, -0.0)); }
Expr flipSign(Expr x, Expr sign) { return fromBits(toBits(x) ^ sign); }

/// These let NaN through, and are one instruction for each bound on x86.
Expr clampBelow(Expr x, double low) {
  return select(less(x, literal(x, low)), literal(x, low), x);
}
Expr clampAbove(Expr x, double high) {
  return select(less(literal(x, high), x), literal(x, high), x);
}
Expr clamp(Expr x, double low, double high) {
  return clampAbove(clampBelow(x, low), high);
}

/// For an `x` that is not negative. Loses NaN, but spares the units that
/// multiply.
Expr clampBitsAbove(Expr x, double high) {
  return fromBits(minOf(toBits(x), toBits(literal(x, high))));
}

/// Adding this to a small number rounds it to an integer, which the low bits of
/// the sum then hold.
double rounder(Expr x) { return std::ldexp(1.5, fractionBits(x)); }

/// The float whose exponent field is the low bits of `sum`.
Expr lowBitsAsExponent(Expr sum) {
  return fromBits(shift(Op::Shl, toBits(sum), fractionBits(sum)));
}

/// a * b + c.
Expr addScaled(Expr a, double b, Expr c) { return mulAdd(a, literal(a, b), c); }

/// c[0] + c[1] x + c[2] x^2 + ...
Expr polynomial(Expr x, ArrayRef<double> c) {
  Expr sum = literal(x, c.back());
  for (double coefficient : llvm::reverse(c.drop_back()))
    sum = mulAdd(sum, x, literal(x, coefficient));
  return sum;
}

/// 1 + c[0] x + c[1] x^2 + ...
Expr onePlusPolynomial(Expr x, ArrayRef<double> c) {
  return mulAdd(polynomial(x, c), x, literal(x, 1));
}

//===--- Exponentials -----------------------------------------------------===//

ArrayRef<double> expCoefficients(Scalar accuracy) {
  return accuracy == Scalar::F32 ? ArrayRef(kExpF32) : ArrayRef(kExpF64);
}

/// exp(scale * x), for an argument within log(2) / 2 of zero.
Expr expNearZero(Expr x, double scale, Scalar accuracy) {
  SmallVector<double, 12> scaled{scale};
  double power = scale;
  for (double coefficient : expCoefficients(accuracy))
    scaled.push_back(coefficient * (power *= scale));
  return onePlusPolynomial(x, scaled);
}

/// x - n * multiple * log(2). The constant is split so that the product of its
/// head with any exponent is exact.
Expr subtractLn2(Expr x, Expr n, int multiple) {
  constexpr double kLn2RoundingError = 2.3190468138462996e-17;
  int bits = isSingle(x) ? 16 : 42;
  double head = std::ldexp(std::floor(std::ldexp(ln2, bits)), -bits);
  double tail = ln2 - head + kLn2RoundingError;
  return addScaled(n, -multiple * tail, addScaled(n, -multiple * head, x));
}

/// The square of exp(x / 2), whose exponent always fits: overflow and denormal
/// results then come from one multiplication. At the lower bound the power of
/// two is exactly 0, so that masked scores meet no slow underflow.
Expr expandExp(Expr x) {
  int bias = exponentBias(x);
  double offset = rounder(x) + bias;
  x = clampBelow(x, -2 * ln2 * bias);
  Expr sum = clampBitsAbove(addScaled(x, log2e / 2, literal(x, offset)),
                            offset + bias);
  Expr rest = subtractLn2(x, sum - offset, 2);
  Expr root = expNearZero(rest, 0.5, x->type) * lowBitsAsExponent(sum);
  return root * root;
}

/// Scales in two steps, which keeps the powers of two exact.
Expr exp2To(Scalar accuracy, Expr x) {
  int bias = exponentBias(x);
  double offset = rounder(x) + 2 * bias;
  x = clamp(x, -2 * bias, bias + 2);
  Expr sum = x + offset;
  Expr first = shift(Op::Shl, toBits(sum), fractionBits(x) - 1) &
               toBits(literal(x, INFINITY));
  Expr second = toBits(lowBitsAsExponent(sum)) - first;
  return expNearZero(x - (sum - offset), ln2, accuracy) * fromBits(first) *
         fromBits(second);
}

Expr expandExp2(Expr x) { return exp2To(x->type, x); }

/// Computes half of the result, since 2^128 is not an F32.
Expr expandExpm1(Expr x) {
  double offset = rounder(x) + exponentBias(x) - 1;
  Expr bounded = clamp(x, -20, 89);
  Expr sum = addScaled(bounded, log2e, literal(x, offset));
  Expr rest = subtractLn2(bounded, sum - offset, 1);
  Expr nearZero = mulAdd(polynomial(rest, kExpF32), rest * rest, rest);
  Expr scale = lowBitsAsExponent(sum);
  Expr half = mulAdd(nearZero, scale, scale - 0.5);
  return select(less(sizeOf(x), literal(x, 0x1p-25)), x, half + half);
}

/// With |x| = n log(2) / 2 + r and c = r coth(r), exp(2|x|) is
/// 2^n (c + r) / (c - r). That makes tanh|x| = (m + r) / (m + c), where
/// m = (2^n - 1) (c + r) / 2, which never exceeds 1 and does reach it.
Expr expandTanh(Expr x) {
  double offset = rounder(x) + exponentBias(x) - 1;
  Expr sign = signBit(x);
  Expr size = clampAbove(flipSign(x, sign), 20);
  Expr sum = addScaled(size, 2 * log2e, literal(x, offset));
  Expr r = addScaled(sum - offset, -ln2 / 2, size);
  Expr c = onePlusPolynomial(r * r, isSingle(x) ? ArrayRef(kCothF32)
                                                : ArrayRef(kCothF64));
  Expr scale = lowBitsAsExponent(sum) - 0.5;
  return flipSign(mulAdd(scale, c + r, r) / mulAdd(scale, c + r, c), sign);
}

//===--- Logarithms -------------------------------------------------------===//

/// x = 2^exponent * (1 + fraction), with the last factor within sqrt(2) of 1.
/// The fraction is always finite. If the logarithm is not, the exponent is it.
struct LogParts {
  Expr exponent, fraction;
};

LogParts splitForLog(Expr x) {
  int width = fractionBits(x);
  Expr zero = literal(x, 0);
  Expr isDenormal = less(x, literal(x, std::ldexp(1, 1 - exponentBias(x))));
  Expr bits =
      select(isDenormal, toBits(x * 0x1p64) - (Bits(64) << width), toBits(x));
  Expr least = toBits(literal(x, std::numbers::sqrt2 / 2));
  Expr above = bits - least;
  Expr fraction = fromBits((above & ((Bits(1) << width) - 1)) + least) - 1;
  Expr exponent =
      cast(Op::SignedToFloat, x->type,
           cast(Op::Truncate, Scalar::I32, shift(Op::ShrS, above, width)));
  Expr notPositive =
      select(equal(x, zero), literal(x, -INFINITY), literal(x, NAN));
  exponent = select(less(x, literal(x, INFINITY)), exponent, x);
  return {select(less(zero, x), exponent, notPositive), fraction};
}

/// log(1 + f), for the fraction of LogParts.
Expr logNearOne(Expr f) {
  if (isSingle(f))
    return mulAdd(polynomial(f, kLogF32), f * f, f);
  // This is 2 atanh(s), and 2s = f - sf keeps the leading term exact.
  Expr s = f / (f + 2), z = s * s;
  return mulAdd(s, mulAdd(polynomial(z, kAtanhF64), z, apply(Op::Neg, f)), f);
}

Expr expandLog(Expr x) {
  auto [exponent, fraction] = splitForLog(x);
  return addScaled(exponent, ln2, logNearOne(fraction));
}

Expr expandLog2(Expr x) {
  auto [exponent, fraction] = splitForLog(x);
  return addScaled(logNearOne(fraction), log2e, exponent);
}

/// Of an F32, in F64.
Expr wideLog2(Expr x) {
  auto [exponent, fraction] = splitForLog(x);
  return addScaled(logNearOne(widen(fraction)), log2e, widen(exponent));
}

/// In F64, so that powers of ten give integers.
Expr expandLog10(Expr x) {
  return narrow(wideLog2(x) * (ln2 / std::numbers::ln10));
}

/// Adds back, to first order, what rounding 1 + x lost.
Expr expandLog1p(Expr x) {
  Expr sum = x + 1;
  Expr lost = x - (sum - 1);
  // Also false for the NaN that an infinite x leaves.
  Expr isInexact = less(literal(x, 0), sizeOf(lost));
  Expr log = expandLog(sum);
  return select(equal(sum, literal(x, 1)), x,
                select(isInexact, log + lost / sum, log));
}

/// In F64, where the product keeps its accuracy and exact powers stay exact.
Expr expandPow(Expr x, Expr y) {
  Expr zero = literal(x, 0), one = literal(x, 1);
  Expr size = sizeOf(x);
  // 1 to any power and anything to the power 0 are 1, even if the other is NaN.
  Expr isOne =
      equal(y, zero) | equal(x, one) | (equal(size, one) & equal(y, y));
  Expr power = narrow(exp2To(Scalar::F32, widen(y) * wideLog2(size)));
  power = select(isOne, one, power);

  // From 2^24 on, every F32 is an even integer.
  Expr bounded = clampBitsAbove(sizeOf(y), 0x1p24);
  Expr whole = cast(Op::FloatToSigned, Scalar::I32, bounded);
  Expr isInteger = equal(cast(Op::SignedToFloat, x->type, whole), bounded);
  Expr isUndefined = less(x, zero) & less(literal(x, -INFINITY), x);
  return select(isInteger,
                flipSign(power, toBits(x) & shift(Op::Shl, whole, 31)),
                select(isUndefined, literal(x, NAN), power));
}

Expr expandCbrt(Expr x) {
  return flipSign(narrow(exp2To(Scalar::F32, wideLog2(sizeOf(x)) * (1.0 / 3))),
                  signBit(x));
}

//===--- Error functions --------------------------------------------------===//

/// One odd rational function. Its denominator is written in terms of its
/// numerator, whose rounding errors then mostly cancel. Past the fitted
/// interval it grows in proportion to x, into the final clamp.
Expr expandErf(Expr x) {
  ArrayRef<double> c = kErf;
  Expr z = clampBitsAbove(x * x, 3.92 * 3.92);
  Expr p = onePlusPolynomial(z, c.take_front(4));
  Expr line = polynomial(z, {0.5 / std::numbers::inv_sqrtpi, 0.21});
  Expr q = mulAdd(p, line, z * polynomial(z, c.drop_front(4)));
  return clamp(x * p / q, -1, 1);
}

/// In F64, where x^2 is exact.
Expr expandErfc(Expr x) {
  ArrayRef<double> c = kErfc;
  Expr size = widen(clampAbove(sizeOf(x), 10.1));
  Expr tail = narrow(exp2To(Scalar::F32, size * size * -log2e) *
                     onePlusPolynomial(size, c.take_front(4)) /
                     onePlusPolynomial(size, c.drop_front(4)));
  return select(less(x, literal(x, 0)), 2 - tail, tail);
}

//===--- Trigonometry -----------------------------------------------------===//

/// sin(x + pi * halfTurns) of an F32, in F64. x / pi is found modulo 2 to some
/// 60 binary places, however large x is.
Expr wideSin(Expr x, double halfTurns) {
  Expr wide = widen(x), size = sizeOf(wide);
  auto piece = [&](int i) {
    Expr chosen = literal(wide, kInversePi[0].pieces[i]);
    for (const InversePiWindow &window : ArrayRef(kInversePi).drop_front())
      chosen = select(less(size, literal(wide, window.from)), chosen,
                      literal(wide, window.pieces[i]));
    return chosen;
  };
  auto shifted = [&](Expr e, double by) { return by == 0 ? e : e + by; };
  Expr head = wide * piece(0), middle = wide * piece(1);
  Expr sum = shifted(head + middle, halfTurns) + rounder(wide);
  Expr nearest = shifted(sum - rounder(wide), -halfTurns);
  Expr rest = mulAdd(wide, piece(2), head - nearest + middle);
  return flipSign(rest * polynomial(rest * rest, kSinPi),
                  shift(Op::Shl, toBits(sum), 63));
}

Expr expandSin(Expr x) { return narrow(wideSin(x, 0)); }
Expr expandCos(Expr x) { return narrow(wideSin(x, 0.5)); }
Expr expandTan(Expr x) { return narrow(wideSin(x, 0) / wideSin(x, 0.5)); }

/// The angle with the tangent `t`, or with the cotangent `t` if `isSteep`.
Expr angleInQuadrant(Expr t, Expr isSteep) {
  Expr z = t * t;
  Expr angle = mulAdd(polynomial(z, kAtan) * z, t, t);
  return select(isSteep, pi / 2 - angle, angle);
}

Expr expandAtan(Expr x) {
  Expr size = sizeOf(x), isSteep = less(literal(x, 1), size);
  return flipSign(angleInQuadrant(select(isSteep, 1 / size, size), isSteep),
                  signBit(x));
}

Expr expandAtan2(Expr y, Expr x) {
  Expr zero = literal(x, 0), rise = sizeOf(y), run = sizeOf(x);
  Expr isSteep = less(run, rise);
  Expr t = select(isSteep, run, rise) / select(isSteep, rise, run);
  // Two zeros or two infinities have an angle, though no quotient.
  t = select(equal(rise, run), select(equal(x, zero), zero, literal(x, 1)), t);
  Expr angle = angleInQuadrant(t, isSteep);
  return flipSign(select(less(toBits(x), toBits(zero)), pi - angle, angle),
                  signBit(y));
}

Expr otherLeg(Expr x) { return apply(Op::Sqrt, (1 - x) * (1 + x)); }
Expr expandAsin(Expr x) { return expandAtan2(x, otherLeg(x)); }
Expr expandAcos(Expr x) { return expandAtan2(otherLeg(x), x); }

//===--- Hyperbolic functions ---------------------------------------------===//

// These follow their definitions, with F64's spare digits to cancel.

/// An odd function that is close to x near 0, from its F64 value at |x|.
Expr oddFrom(Expr x, Expr wide) {
  return select(less(sizeOf(x), literal(x, 0x1p-13)), x,
                apply(Op::CopySign, narrow(wide), x));
}

Expr expandSinh(Expr x) {
  Expr power = expandExp(widen(sizeOf(x)));
  return oddFrom(x, power * 0.5 - 0.5 / power);
}

Expr expandCosh(Expr x) {
  Expr power = expandExp(widen(sizeOf(x)));
  return narrow(power * 0.5 + 0.5 / power);
}

Expr expandAsinh(Expr x) {
  Expr size = widen(sizeOf(x));
  return oddFrom(x, expandLog(size + apply(Op::Sqrt, size * size + 1)));
}

Expr expandAcosh(Expr x) {
  Expr size = widen(sizeOf(x));
  // Negative, and so without a root, for every x below 1.
  Expr square = (widen(x) - 1) * (size + 1);
  return narrow(expandLog(size + apply(Op::Sqrt, square)));
}

Expr expandAtanh(Expr x) {
  Expr size = widen(sizeOf(x));
  return oddFrom(x, expandLog((1 + size) / (1 - size)) * 0.5);
}

//===--- The table --------------------------------------------------------===//

struct Expansion {
  MathFunction function;
  bool takesF64;
  Expr (*expand)(ArrayRef<Expr> args);
};

template <Expr (*Expand)(Expr)> Expr unary(ArrayRef<Expr> args) {
  return Expand(args[0]);
}

template <Expr (*Expand)(Expr, Expr)> Expr binary(ArrayRef<Expr> args) {
  return Expand(args[0], args[1]);
}

constexpr Expansion kExpansions[] = {
    {MathFunction::Acos, false, unary<expandAcos>},
    {MathFunction::Acosh, false, unary<expandAcosh>},
    {MathFunction::Asin, false, unary<expandAsin>},
    {MathFunction::Asinh, false, unary<expandAsinh>},
    {MathFunction::Atan, false, unary<expandAtan>},
    {MathFunction::Atan2, false, binary<expandAtan2>},
    {MathFunction::Atanh, false, unary<expandAtanh>},
    {MathFunction::Cbrt, false, unary<expandCbrt>},
    {MathFunction::Cos, false, unary<expandCos>},
    {MathFunction::Cosh, false, unary<expandCosh>},
    {MathFunction::Erf, false, unary<expandErf>},
    {MathFunction::Erfc, false, unary<expandErfc>},
    {MathFunction::Exp, true, unary<expandExp>},
    {MathFunction::Exp2, true, unary<expandExp2>},
    {MathFunction::Expm1, false, unary<expandExpm1>},
    {MathFunction::Log, true, unary<expandLog>},
    {MathFunction::Log10, false, unary<expandLog10>},
    {MathFunction::Log1p, true, unary<expandLog1p>},
    {MathFunction::Log2, true, unary<expandLog2>},
    {MathFunction::Pow, false, binary<expandPow>},
    {MathFunction::Sin, false, unary<expandSin>},
    {MathFunction::Sinh, false, unary<expandSinh>},
    {MathFunction::Tan, false, unary<expandTan>},
    {MathFunction::Tanh, true, unary<expandTanh>},
};

const Expansion *findExpansion(Expr call) {
  for (const Expansion &expansion : kExpansions)
    if (expansion.function == MathFunction(call->value) &&
        (isSingle(call) || expansion.takesF64))
      return &expansion;
  return nullptr;
}

} // namespace

bool hasExpansion(Expr call) { return findExpansion(call) != nullptr; }

Expr expandMath(Expr call) {
  const Expansion *expansion = findExpansion(call);
  return expansion ? expansion->expand(call->args) : Expr();
}

} // namespace kiln
