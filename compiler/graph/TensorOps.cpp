#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/graph/Definitions.h"
#include "compiler/graph/ScalarOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kiln {
namespace {

/// Each element of a concatenation tests every part, unless a static kernel is
/// cut at their edges. The host copies more parts than this.
constexpr size_t kMaxParts = 8, kMaxStaticParts = 32;

class TensorOps {
public:
  TensorOps(TensorGraph &graph, TensorLookup tensorOf, Operation *op)
      : graph(graph), pool(graph.pool), tensorOf(tensorOf),
        type(llvm::cast<RankedTensorType>(op->getResult(0).getType())) {}

  Definitions define(tensor::EmptyOp op);
  Definitions define(tensor::CastOp op);
  Definitions define(tensor::CollapseShapeOp op);
  Definitions define(tensor::ExpandShapeOp op);
  Definitions define(tensor::ExtractSliceOp op);
  Definitions define(tensor::InsertSliceOp op);
  Definitions define(tensor::PadOp op);
  Definitions define(tensor::ConcatOp op);

private:
  /// The result's, where its type's static extents overrule those given.
  Domain domainOf(Exprs shape) {
    for (auto [extent, size] : llvm::zip_equal(shape, type.getShape()))
      if (ShapedType::isStatic(size))
        extent = pool.index(size);
    return {pool, shape};
  }
  Exprs sizesOf(ArrayRef<OpFoldResult> sizes) {
    return Exprs(llvm::map_range(
        sizes, [&](OpFoldResult size) { return graph.symbols.size(size); }));
  }
  Expr indexOf(OpFoldResult index) {
    std::optional<int64_t> constant = getConstantIntValue(index);
    return constant ? pool.index(*constant)
                    : graph.symbols.scalar(llvm::cast<Value>(index));
  }
  Expr read(Value tensor, ArrayRef<Expr> indices, Expr guard = {}) {
    return load(pool, tensorOf(tensor)->type, tensorOf(tensor)->id, indices,
                guard);
  }
  /// `tensor` at `indices` where those lie inside it, and `outside` elsewhere.
  Expr readInside(Value tensor, ArrayRef<Expr> indices, Expr outside,
                  Expr guard = {});

  TensorGraph &graph;
  ExprPool &pool;
  TensorLookup tensorOf;
  RankedTensorType type;
};

Expr TensorOps::readInside(Value tensor, ArrayRef<Expr> indices, Expr outside,
                           Expr guard) {
  Expr inside = guard ? guard : pool.boolean(true);
  for (auto [index, extent] : llvm::zip(indices, tensorOf(tensor)->shape()))
    inside = inside & isWithin(index, extent);
  return select(inside, read(tensor, indices, inside), outside);
}

Definitions TensorOps::define(tensor::EmptyOp op) {
  return {{domainOf(sizesOf(op.getMixedSizes())).vars,
           pool.constant(*scalarOf(type.getElementType()), 0)}};
}

Definitions TensorOps::define(tensor::CastOp op) {
  Domain domain = domainOf(tensorOf(op.getSource())->shape());
  return {{domain.vars, read(op.getSource(), domain.indices)}};
}

Definitions TensorOps::define(tensor::CollapseShapeOp op) {
  Exprs from = tensorOf(op.getSrc())->shape(), shape;
  SmallVector<ReassociationIndices, 4> groups = op.getReassociationIndices();
  auto partOf = [&](const ReassociationIndices &group) {
    return ArrayRef(from).slice(group.front(), group.size());
  };
  for (const ReassociationIndices &group : groups)
    shape.push_back(productOf(pool, partOf(group)));
  Domain domain = domainOf(shape);
  Exprs indices;
  for (auto [group, index] : llvm::zip(groups, domain.indices))
    indices.append(delinearize(index, partOf(group)));
  indices.resize(from.size(), pool.index(0));
  return {{domain.vars, read(op.getSrc(), indices)}};
}

Definitions TensorOps::define(tensor::ExpandShapeOp op) {
  Domain domain = domainOf(sizesOf(op.getMixedOutputShape()));
  Exprs shape = extentsOf(domain.vars), indices;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    indices.push_back(linearize(
        pool, ArrayRef(domain.indices).slice(group.front(), group.size()),
        ArrayRef(shape).slice(group.front(), group.size())));
  return {{domain.vars, read(op.getSrc(), indices)}};
}

Definitions TensorOps::define(tensor::ExtractSliceOp op) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Exprs sizes = sizesOf(op.getMixedSizes()), shape, indices;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (!dropped[dim])
      shape.push_back(size);
  Domain domain = domainOf(shape);
  const Expr *next = domain.indices.begin();
  for (auto [dim, offset, stride] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides()))
    indices.push_back(dropped[dim]
                          ? indexOf(offset)
                          : indexOf(offset) + *next++ * indexOf(stride));
  return {{domain.vars, read(op.getSource(), indices)}};
}

/// Into a tensor with contents, the host inserts in place.
Definitions TensorOps::define(tensor::InsertSliceOp op) {
  Operation *destination = op.getDest().getDefiningOp();
  if (!destination ||
      !(isa<tensor::EmptyOp, linalg::FillOp>(destination) ||
        matchPattern(destination, m_Constant())) ||
      !llvm::all_of(op.getStaticStrides(), [](int64_t s) { return s > 0; }))
    return {};
  Domain domain = domainOf(tensorOf(op.getDest())->shape());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Expr zero = pool.index(0), isHit = pool.boolean(true);
  Exprs indices;
  for (auto [dim, index, offset, stride] : llvm::enumerate(
           domain.indices, op.getMixedOffsets(), op.getStaticStrides())) {
    Expr distance = index - indexOf(offset);
    isHit = isHit &
            equal(dropped[dim] ? distance : floorMod(distance, stride), zero);
    if (!dropped[dim])
      indices.push_back(floorDiv(distance, stride));
  }
  Definition result{domain.vars,
                    readInside(op.getSource(), indices,
                               read(op.getDest(), domain.indices), isHit)};
  if (dropped.none() && !op.hasUnitStride() && op.getOffsets().empty())
    result.spread = {tensorOf(op.getSource())->id, tensorOf(op.getDest())->id,
                     SmallVector<int64_t, 4>(op.getStaticOffsets()),
                     SmallVector<int64_t, 4>(op.getStaticStrides())};
  return {result};
}

Definitions TensorOps::define(tensor::PadOp op) {
  Tensor &source = *tensorOf(op.getSource());
  Exprs shape = source.shape(), before, indices;
  Padding padding{source.id};
  bool isStatic = true;
  for (auto [extent, low, high] :
       llvm::zip(shape, op.getMixedLowPad(), op.getMixedHighPad())) {
    Expr after = indexOf(high);
    extent = extent + before.emplace_back(indexOf(low)) + after;
    // Sizes that the host computes may be negative, and so cut.
    if (extent->range.low < 0)
      extent = maxOf(extent, pool.index(0));
    padding.before.push_back(constantOf(before.back()).value_or(-1));
    padding.after.push_back(constantOf(after).value_or(-1));
    isStatic &= padding.before.back() >= 0 && padding.after.back() >= 0;
  }
  Domain domain = domainOf(shape);
  Exprs yields = liftBody(graph, tensorOf, *op.getBody(), domain.indices, {});
  // The body is evaluated inside too, where it may not be meant to run.
  if (yields.empty() || yields[0]->contains(Op::Check) ||
      (yields[0]->contains(Op::Load) && !yields[0]->freeVars.empty()))
    return {};
  for (auto [index, low] : llvm::zip(domain.indices, before))
    indices.push_back(index - low);
  padding.value = yields[0];
  return {{domain.vars, readInside(op.getSource(), indices, yields[0]),
           isStatic ? std::optional(padding) : std::nullopt}};
}

Definitions TensorOps::define(tensor::ConcatOp op) {
  if (op.getInputs().size() >
      (type.hasStaticShape() ? kMaxStaticParts : kMaxParts))
    return {};
  Exprs shape = tensorOf(op.getInputs()[0])->shape();
  Expr end = pool.index(0);
  for (Value part : op.getInputs())
    end = end + extentOf(tensorOf(part)->vars[op.getDim()]);
  shape[op.getDim()] = end;
  Domain domain = domainOf(shape);
  Expr value;
  for (Value part : llvm::reverse(op.getInputs())) {
    Expr extent = extentOf(tensorOf(part)->vars[op.getDim()]);
    Exprs indices = domain.indices;
    Expr &index = indices[op.getDim()];
    end = end - extent;
    index = index - end;
    Expr element = read(part, indices, isWithin(index, extent));
    value = value ? select(less(index, extent), element, value) : element;
  }
  return {{domain.vars, value}};
}

} // namespace

Definitions defineTensorOp(TensorGraph &graph, TensorLookup tensorOf,
                           Operation *op) {
  return llvm::TypeSwitch<Operation *, Definitions>(op)
      .Case<tensor::EmptyOp, tensor::CastOp, tensor::CollapseShapeOp,
            tensor::ExpandShapeOp, tensor::ExtractSliceOp,
            tensor::InsertSliceOp, tensor::PadOp, tensor::ConcatOp>(
          [&](auto known) {
            bool hasOperands =
                llvm::all_of(op->getOperands(), [&](Value operand) {
                  return !isa<ShapedType>(operand.getType()) ||
                         tensorOf(operand);
                });
            return hasOperands ? TensorOps(graph, tensorOf, op).define(known)
                               : Definitions();
          })
      .Default(Definitions());
}

} // namespace kiln
