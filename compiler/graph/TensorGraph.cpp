#include "compiler/graph/TensorGraph.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

namespace kiln {

Exprs Tensor::shape() const { return extentsOf(vars); }

double Tensor::elements() const { return estimateTrips(vars); }

Exprs Tensor::indices() const {
  return Exprs(llvm::map_range(vars, [](Expr var) {
    return extentOf(var).isConst(1) ? var.pool().index(0) : var;
  }));
}

Exprs Tensor::loopVars() const {
  Exprs loops;
  for (unsigned dim : layout.order)
    if (!extentOf(vars[dim]).isConst(1))
      loops.push_back(vars[dim]);
  return loops;
}

Expr Tensor::inlinedAt(Expr load) const {
  Expr element = substitute(value, vars, indicesOf(load));
  // A check on an index must outlive the index.
  for (Expr check : collect(indicesOf(load), Op::Check))
    if (!llvm::is_contained(collect(element, Op::Check), check))
      element = build(Op::Check, type, {element, check[1]}, check->value);
  return select(guardOf(load), addGuard(element, guardOf(load)),
                load.pool().constant(type, 0));
}

Expr Tensor::storageSize(ExprPool &pool) const {
  Expr size = pool.index(1);
  for (auto [var, before, after] : llvm::zip(vars, layout.before, layout.after))
    size = size * (extentOf(var) + (before + after));
  return size;
}

Expr Tensor::positionOf(ExprPool &pool, ArrayRef<Expr> indices) const {
  Expr position = pool.index(0);
  for (unsigned dim : layout.order)
    position = position * (extentOf(vars[dim]) +
                           (layout.before[dim] + layout.after[dim])) +
               indices[dim] + layout.before[dim];
  return position;
}

Tensor &TensorGraph::add(Scalar type, ArrayRef<Expr> shape) {
  Tensor &tensor = tensors.emplace_back(Tensor{TensorId(tensors.size()), type});
  for (auto [dim, extent] : llvm::enumerate(shape)) {
    tensor.vars.push_back(pool.var(extent));
    tensor.layout.order.push_back(dim);
  }
  tensor.layout.before.resize(shape.size());
  tensor.layout.after.resize(shape.size());
  return tensor;
}

Tensor &TensorGraph::addFor(const Tensor &user, Scalar type,
                            ArrayRef<Expr> shape) {
  Tensor &tensor = add(type, shape);
  tensor.anchor = user.anchor;
  tensor.lines = user.lines;
  return tensor;
}

Expr TensorGraph::readThroughViews(Expr e) {
  return rewrite(e, Op::Load, [&](Expr load) {
    return sourceOf(load).isView ? sourceOf(load).inlinedAt(load) : load;
  });
}

Expr TensorGraph::lowerLoad(Expr x) {
  return load(pool, x->type, x->value,
              sourceOf(x).positionOf(pool, indicesOf(x)), guardOf(x));
}

Expr TensorGraph::lower(Expr e) {
  return rewrite(e, Op::Load, [&](Expr x) { return lowerLoad(x); });
}

void TensorGraph::join(Tensor &output, Joint joint) {
  for (TensorId part : joint.parts) {
    tensors[part].role = Role::Inlined;
    output.lines.append(tensors[part].lines);
  }
  joints[output.id] = std::move(joint);
}

Stage TensorGraph::stageOf(const Tensor &tensor) {
  return {tensor.loopVars(),
          {tensor.id, tensor.positionOf(pool, tensor.indices()),
           lower(tensor.value)}};
}

} // namespace kiln
