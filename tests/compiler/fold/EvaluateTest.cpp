// Holds the evaluator to a plain evaluation, one point at a time.

#include "compiler/fold/Evaluate.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Compute.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Math.h"

#include "llvm/ADT/DenseMap.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

namespace kiln {
namespace {

using enum Scalar;
using Bytes = std::vector<std::byte>;
using Bindings = llvm::SmallDenseMap<Expr, Bits, 16>;

constexpr Scalar kTypes[] = {I1, I8, I16, I32, I64, F16, BF16, F32, F64};

Bits elementOf(const Bytes &bytes, Scalar type, uint64_t index) {
  uint64_t raw = 0;
  if (index < bytes.size() / bytesOf(type))
    std::memcpy(&raw, &bytes[index * bytesOf(type)], bytesOf(type));
  return normalize(type, raw);
}

void forEachPoint(ArrayRef<Expr> vars, Bindings bindings,
                  llvm::function_ref<void(Bindings &)> visit) {
  if (vars.empty())
    return visit(bindings);
  for (int64_t i = 0; i < extentOf(vars[0])->value; ++i) {
    bindings[vars[0]] = i;
    forEachPoint(vars.drop_front(), bindings, visit);
  }
}

class EvaluateTest : public testing::Test {
protected:
  /// Loads from a new buffer of `size` random elements.
  Expr input(Scalar type, int64_t size, Expr index, Expr guard = {}) {
    Bytes &bytes = buffers.emplace_back(size * bytesOf(type));
    for (size_t at = 0; at < bytes.size(); at += bytesOf(type)) {
      Bits bits = randomBits(type);
      std::memcpy(&bytes[at], &bits, bytesOf(type));
    }
    return load(pool, type, buffers.size() - 1, index, guard);
  }

  Bits randomBits(Scalar type) {
    const double special[] = {0, -0.0, 1, -1, 0.5, 2.5, INFINITY, NAN};
    if (random() % 4 == 0)
      return random();
    if (!isFloat(type))
      return int(random() % 41) - 20;
    return fromDouble(type, random() % 8 ? int(random() % 2001) / 37.0 - 27
                                         : special[random() % 8]);
  }

  Bits plainLoop(Expr e, const Bindings &outer) {
    size_t count = e.is(Op::Reduce) ? 1 : e->numbers[0];
    SmallVector<Bits> carried;
    for (Expr init : e->args.take_front(count))
      carried.push_back(plain(init, outer));
    forEachPoint(e->loopVars(), outer, [&](Bindings &inner) {
      if (e.is(Op::Reduce)) {
        carried[0] = compute({combinerOf(e), e->type, 0, e->args},
                             {carried[0], plain(termOf(e), inner)});
        return;
      }
      for (size_t i = 0; i < count; ++i)
        inner[e->boundVars()[i]] = carried[i];
      for (size_t i = 0; i < count; ++i)
        carried[i] = plain(e[count + i], inner);
    });
    return carried[e.is(Op::Reduce) ? 0 : e->value];
  }

  Bits plain(Expr e, const Bindings &bindings) {
    if (e.is(Op::Const) || e.is(Op::Var))
      return e.is(Op::Const) ? e->value : bindings.at(e);
    if (e->isLoop())
      return plainLoop(e, bindings);
    SmallVector<Bits> operands;
    for (Expr operand : e->args)
      operands.push_back(plain(operand, bindings));
    if (e.is(Op::Load))
      return operands[0] ? elementOf(buffers[e->value], e->type, operands[1])
                         : 0;
    return e.is(Op::Check) ? operands[0] : compute(*e, operands);
  }

  bool run(const Formula &formula, Bytes &output) {
    return evaluate(
        formula, [&](int64_t i) { return std::span(buffers[i]); }, output);
  }

  /// Also checks that the bytes between the points stay as they were.
  void check(Exprs vars, Expr address, Expr value) {
    Scalar type = value->type;
    Bytes actual((address->range.high + 3) * bytesOf(type), std::byte(0x5a));
    Bytes expected = actual;
    ASSERT_TRUE(run({vars, address, value}, actual));
    forEachPoint(vars, Bindings(), [&](Bindings &point) {
      Bits at = plain(address, point), bits = plain(value, point);
      Bits found = elementOf(actual, type, at);
      if (isFloat(type) && std::isnan(toDouble(type, bits)) &&
          std::isnan(toDouble(type, found)))
        bits = found;
      bits &= type == I1 ? 1 : -1;
      std::memcpy(&expected[at * bytesOf(type)], &bits, bytesOf(type));
    });
    size_t at = std::ranges::mismatch(actual, expected).in1 - actual.begin();
    ASSERT_EQ(at, actual.size())
        << "op " << int(value->op) << " to " << nameOf(type) << " gives "
        << elementOf(actual, type, at / bytesOf(type)) << ", not "
        << elementOf(expected, type, at / bytesOf(type));
  }

  Expr rowMajor(ArrayRef<Expr> vars) {
    return linearize(pool, vars, extentsOf(vars));
  }
  void check(Exprs vars, Expr value) { check(vars, rowMajor(vars), value); }

  /// With operands that all vary, and with each in turn the same in all lanes.
  void checkOp(Op op, Scalar type, ArrayRef<Scalar> from, int64_t value = 0) {
    Expr i = pool.var(301);
    for (size_t uniform = 0; uniform <= from.size(); ++uniform) {
      Exprs operands;
      for (Scalar operand : from)
        operands.push_back(input(
            operand, 301, operands.size() == uniform ? pool.index(7) : i));
      check({i}, build(op, type, operands, value));
    }
  }

  ExprPool pool;
  std::vector<Bytes> buffers;
  std::mt19937_64 random{1};
};

TEST_F(EvaluateTest, ComputesEveryArithmeticOp) {
  auto between = [](Op first, Op last) {
    return llvm::enum_seq_inclusive(first, last,
                                    llvm::force_iteration_on_noniterable_enum);
  };
  for (Scalar type : kTypes) {
    checkOp(Op::Select, type, {I1, type, type});
    if (isHalf(type))
      continue;
    for (Op op : between(Op::Add, Op::Mul))
      checkOp(op, type, {type, type});
    checkOp(Op::Abs, type, type);
    for (int predicate : isFloat(type) ? llvm::seq(0, 16) : llvm::seq(32, 42))
      checkOp(Op::Compare, I1, {type, type}, predicate);
    for (Op op : isFloat(type) ? between(Op::Div, Op::MulAdd)
                               : between(Op::DivS, Op::MaxU)) {
      size_t arity = op >= Op::Fma                          ? 3
                     : op >= Op::Neg && op <= Op::RoundEven ? 1
                                                            : 2;
      checkOp(op, type, SmallVector<Scalar>(arity, type));
    }
  }
  for (Op op : between(Op::Product, Op::FloorMod))
    checkOp(op, I64, {I64, I64});
}

TEST_F(EvaluateTest, ComputesEveryCast) {
  for (Scalar from : kTypes)
    for (Scalar to : kTypes) {
      SmallVector<Op> ops;
      if (isFloat(from) && isFloat(to))
        ops = {Op::FloatCast};
      else if (isFloat(from))
        ops = {Op::FloatToSigned, Op::FloatToUnsigned};
      else if (isFloat(to))
        ops = {Op::SignedToFloat, Op::UnsignedToFloat};
      else if (from < to)
        ops = {Op::SignExtend, Op::ZeroExtend};
      else
        ops = {Op::Truncate};
      if (bitsOf(from) == bitsOf(to))
        ops.push_back(Op::Bitcast);
      for (Op op : ops)
        checkOp(op, to, from);
    }
}

TEST_F(EvaluateTest, RoundsAroundEveryHalf) {
  Expr i = pool.var(1 << 16), nudge = pool.var(5);
  for (Scalar half : {F16, BF16}) {
    Expr wide = cast(Op::FloatCast, F32,
                     cast(Op::Bitcast, half, cast(Op::Truncate, I16, i)));
    check({i}, wide);
    Expr nearTie = cast(Op::Bitcast, I32, wide) +
                   cast(Op::Truncate, I32, nudge - 2) +
                   (half == F16 ? 0x1000 : 0x8000);
    check({i, nudge},
          cast(Op::FloatCast, half, cast(Op::Bitcast, F32, nearTie)));
    // Ties between denormal halves.
    check({i},
          cast(Op::FloatCast, half, cast(Op::SignedToFloat, F32, i) * 0x1p-27));
  }
}

TEST_F(EvaluateTest, PermutesAndBroadcasts) {
  const int64_t extents[] = {1, 2, 3, 4, 8, 9, 16, 31, 64, 67, 200};
  for (int trial = 0; trial < 150; ++trial) {
    Exprs vars;
    for (int rank = random() % 5; rank--;)
      if (int64_t extent = extents[random() % std::size(extents)];
          estimateTrips(vars) * extent < 30000)
        vars.push_back(pool.var(extent));
    Exprs read = vars;
    llvm::shuffle(read.begin(), read.end(), random);
    if (!read.empty() && random() % 4 == 0)
      read.pop_back();
    int64_t size = estimateTrips(read);
    Expr index = random() % 4 ? rowMajor(read) : size - 1 - rowMajor(read);
    check(vars, rowMajor(vars) * (random() % 5 ? 1 : 2) + 1,
          input(kTypes[random() % 9], size, index));
  }
}

TEST_F(EvaluateTest, PacksPanels) {
  for (int64_t width : {16, 24}) {
    const int64_t rows = 333, depth = 150;
    Expr n = pool.var(rows), k = pool.var(depth);
    check({n, k},
          floorDiv(n, width) * (depth * width) + k * width + floorMod(n, width),
          input(F32, rows * depth, n * depth + k) * input(F32, rows, n));

    Expr panel = pool.var(rows / width + 1), lane = pool.var(width);
    Expr row = panel * width + lane, inside = less(row, pool.index(rows));
    for (Expr index : {row * depth + k, k * rows + row})
      check({panel, k, lane},
            cast(Op::FloatCast, BF16, input(F32, rows * depth, index, inside)));
  }
}

TEST_F(EvaluateTest, PacksALastVectorThatStepsBack) {
  const int64_t depth = 70, lanes = 8, width = 3 * lanes;
  for (int64_t rows : {29, 761, 768}) {
    Expr panel = pool.var((rows + width - 1) / width), k = pool.var(depth);
    Expr vector = pool.var(3), lane = pool.var(lanes);
    Expr row =
        minOf(panel * width + vector * lanes, pool.index(rows - lanes)) + lane;
    check({panel, k, vector, lane}, input(F32, rows * depth, row * depth + k));
  }
}

TEST_F(EvaluateTest, PacksPairsAndQuads) {
  for (Scalar type : {I8, BF16, F32})
    for (int64_t group : {2, 4}) {
      Expr panel = pool.var(3), k = pool.var(40), lane = pool.var(16);
      Expr member = pool.var(group);
      check({panel, k, lane, member},
            input(type, 48 * 40 * group, rowMajor({panel, lane, k, member})));
    }
}

TEST_F(EvaluateTest, TransformsFilters) {
  Expr point = pool.var(16), in = pool.var(37), out = pool.var(48);
  Expr first = input(F32, 48 * 37 * 9, (out * 37 + in) * 9);
  Expr sum = pool.real(F32, 0);
  for (int tap = 0; tap < 9; ++tap)
    sum = mulAdd(load(pool, F32, first->value, indicesOf(first)[0] + tap),
                 input(F32, 16, point), sum);
  check({point, in, out}, sum);
}

TEST_F(EvaluateTest, LoadsZeroOutsideABuffer) {
  Expr i = pool.var(70), j = pool.var(90);
  check({i, j}, input(F32, 4000, i * 90 + j - 100));
  check({i, j}, input(I16, 0, j));
  check({i, j}, input(F32, 1000, input(I64, 70, i) * 90 + j));
  check({i, j}, input(I8, 20, input(I64, 6300, i * 90 + j)));
}

TEST_F(EvaluateTest, ReducesInOrder) {
  Expr i = pool.var(19), j = pool.var(23), k = pool.var(11);
  Expr zero = pool.real(F32, 0);
  Expr x = cast(Op::SignedToFloat, F32, input(I32, 209, i * 11 + k)) / 7;
  Expr y = cast(Op::SignedToFloat, F32, input(I8, 253, k * 23 + j));
  check({i, j}, reduce(Op::Add, zero, x * y, k));
  check({}, reduce(Op::Add, zero, x * y, {i, j, k}));
  check({i}, reduce(Op::Mul, pool.index(1), i + 2, k));
  // The same variable, free and then bound twice over.
  Expr greatest = reduce(Op::Maximum, x, x, k);
  check({i, k}, x / reduce(Op::Add, zero, x - greatest, k));
}

TEST_F(EvaluateTest, CarriesSeveralValues) {
  Expr i = pool.var(50);
  for (int64_t trips : {0, 1, 9}) {
    Expr k = pool.var(trips), a = pool.carried(I32), b = pool.carried(I32);
    Expr x = input(I32, 450, i * 9 + k), one = pool.constant(I32, 1);
    for (int64_t result : {0, 1})
      check({i}, pool.intern(Op::Fold, I32, {one, one, b, a * 3 + x, a, b, k},
                             result, {2}));
  }
}

TEST_F(EvaluateTest, FailsWhereACheckDoes) {
  Bytes output(8 * 5003);
  Expr i = pool.var(5003);
  auto checked = [&](Expr holds) { return build(Op::Check, I64, {i, holds}); };
  Expr square = floorMod(i * i, 4);
  check({i}, checked(less(square, pool.index(2))));
  EXPECT_FALSE(run({{i}, i, checked(less(i, pool.index(5002)))}, output));
}

TEST_F(EvaluateTest, LeavesLibmAlone) {
  Bytes output(8);
  Expr call = callMath(MathFunction::Sin, pool.real(F64, 1));
  EXPECT_FALSE(canEvaluate(call));
  EXPECT_FALSE(run({{}, pool.index(0), call}, output));
}

} // namespace
} // namespace kiln
