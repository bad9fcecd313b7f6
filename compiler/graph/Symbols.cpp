#include "compiler/graph/Symbols.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/ScalarOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace kiln {
namespace {

/// How far arithmetic is followed back before a value is taken as it is.
constexpr unsigned kMaxDepth = 24;

/// A size is walked as a tree, so a deeper one becomes a symbol of its own.
constexpr uint32_t kMaxSizeDepth = 5;

/// Whether `materialize` can compute it.
bool isSizeArithmetic(Expr e) {
  return llvm::all_of(postOrder(e), [](Expr node) {
    if (node.is(Op::Symbol))
      return node->numbers[0] != 0;
    return node->type == Scalar::I64 &&
           llvm::is_contained({Op::Const, Op::Sum, Op::Product, Op::FloorDiv,
                               Op::FloorMod, Op::MinS, Op::MaxS},
                              node->op);
  });
}

} // namespace

Expr Symbols::symbolFor(Origin origin, Scalar type, bool isExtent) {
  auto [entry, isNew] =
      numbers.try_emplace({origin.value, origin.dim}, origins.size());
  if (isNew)
    origins.push_back(origin);
  return pool.symbol(type, entry->second, isExtent);
}

Expr Symbols::compute(Operation *op, unsigned depth) {
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    std::optional<int64_t> index = dim.getConstantIndex();
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    return index && type && *index >= 0 && *index < type.getRank()
               ? extent(dim.getSource(), *index)
               : Expr();
  }
  Exprs operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(depth < kMaxDepth ? scalar(operand, depth + 1)
                                                 : Expr()))
      return {};
  Expr result = liftScalarOp(pool, op, operands);
  return result && result->depth <= kMaxSizeDepth &&
                 (result.is(Op::Const) || isSizeArithmetic(result))
             ? result
             : Expr();
}

Expr Symbols::scalar(Value value, unsigned depth) {
  std::optional<Scalar> type = scalarOf(value.getType());
  if (!type)
    return {};
  if (Expr known = scalars.lookup(value))
    return known;
  Operation *op = value.getDefiningOp();
  Expr result = op ? compute(op, depth) : Expr();
  return scalars[value] =
             result ? result : symbolFor({value, -1}, *type, false);
}

Expr Symbols::size(OpFoldResult value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return pool.index(std::max<int64_t>(*constant, 0));
  Expr e = scalar(llvm::cast<Value>(value));
  return e->range.low >= 0 && isSizeArithmetic(e)
             ? e
             : symbolFor({llvm::cast<Value>(value), -1}, Scalar::I64, true);
}

Expr Symbols::extent(Value tensor, unsigned dim) {
  auto type = llvm::cast<RankedTensorType>(tensor.getType());
  if (!type.isDynamicDim(dim))
    return pool.index(type.getDimSize(dim));
  if (auto known = shapes.find(tensor); known != shapes.end())
    return known->second[dim];
  return symbolFor({tensor, dim}, Scalar::I64, true);
}

Value Symbols::materialize(OpBuilder &builder, Location location, Expr e) {
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, location, value);
  };
  if (e.is(Op::Symbol)) {
    auto [value, dim] = origins[e->value];
    return dim < 0 ? value
                   : tensor::DimOp::create(builder, location, value, dim);
  }
  SmallVector<Value> args;
  for (Expr arg : e->args)
    args.push_back(materialize(builder, location, arg));
  auto times = [&](Value a, Value b) {
    return builder.createOrFold<arith::MulIOp>(location, a, b);
  };
  Value result = number(e.is(Op::Product) ? 1 : e->value);
  switch (e->op) {
  case Op::Const:
    return result;
  case Op::Sum:
    for (auto [arg, scale] : llvm::zip(args, e->numbers))
      result = builder.createOrFold<arith::AddIOp>(
          location, times(arg, number(scale)), result);
    return result;
  case Op::Mul:
    return times(args[0], args[1]);
  case Op::Product:
    for (Value arg : args)
      result = times(arg, result);
    return result;
  case Op::MinS:
    return arith::MinSIOp::create(builder, location, args[0], args[1]);
  case Op::MaxS:
    return arith::MaxSIOp::create(builder, location, args[0], args[1]);
  default: {
    Value divisor =
        builder.createOrFold<arith::MaxSIOp>(location, args[1], number(1));
    Value quotient =
        e[0]->range.low >= 0
            ? builder.createOrFold<arith::DivSIOp>(location, args[0], divisor)
            : builder.createOrFold<arith::FloorDivSIOp>(location, args[0],
                                                        divisor);
    return e.is(Op::FloorDiv)
               ? quotient
               : arith::SubIOp::create(builder, location, args[0],
                                       times(quotient, divisor));
  }
  }
}

} // namespace kiln
