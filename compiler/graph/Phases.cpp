// Front ends write a transposed convolution as a plain one over an input that
// is spread out with zeros. Each phase of the result meets only some of the
// taps with anything but zero, so it is a smaller convolution of the input
// itself.

#include "compiler/graph/Phases.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Definitions.h"
#include "compiler/kernel/contraction/Contraction.h"

#include <cmath>

namespace kiln {
namespace {

/// Zero times anything else would not be zero.
bool areFinite(TensorGraph &graph, Expr weights) {
  if (!isFloat(weights->type))
    return true;
  Expr lowered = graph.lower(weights);
  Expr isFinite = less(apply(Op::Abs, lowered), literal(lowered, INFINITY));
  Expr all =
      reduce(Op::And, graph.pool.boolean(true), isFinite, isFinite->freeVars);
  return graph.constants.valuesOf(all, {})[0] != 0;
}

class Splitter {
public:
  Splitter(TensorGraph &graph, const Tensor &tensor, Expr read)
      : graph(graph), pool(graph.pool), tensor(tensor),
        spread(*graph.sourceOf(read).spread), source(graph[spread.source]),
        indices(indicesOf(read)), taps(tensor.value->loopVars()),
        padding{source.id, pool.constant(source.type, 0)},
        isTap(pool.boolean(true)) {}

  /// Restates dimension `dim` of the read. False if it is no window.
  bool split(size_t dim);
  /// Whether the windows' variables appear nowhere else that they should not.
  bool isSeparate(Expr weights) const;
  /// Adds the padded input and the phases. Returns the tensor's value, as a
  /// view.
  Expr finish(Expr weights, std::vector<TensorId> &order);

private:
  TensorGraph &graph;
  ExprPool &pool;
  const Tensor &tensor;
  const Spread &spread;
  const Tensor &source;
  Exprs indices, taps;
  Padding padding;
  /// False for a tap that only rounds up a phase's count.
  Expr isTap;
  /// The old pixel and tap variables, in the new ones.
  Exprs from, to;
  /// For each pixel variable that is split, its position and its phase.
  llvm::SmallDenseMap<Expr, std::pair<Expr, Expr>> parts;
};

bool Splitter::split(size_t dim) {
  int64_t stride = spread.strides[dim], offset = spread.offsets[dim];
  Expr &index = indices[dim];
  padding.before.push_back(0);
  padding.after.push_back(0);
  if (stride == 1 && offset == 0 &&
      provablyAtMost(index + 1, extentOf(source.vars[dim])))
    return true;
  if (index->freeVars.size() != 2)
    return false;
  bool isTapFirst = is_contained(taps, index->freeVars[0]);
  Expr pixel = index->freeVars[isTapFirst], tap = index->freeVars[!isTapFirst];
  std::optional<int64_t> count = constantOf(extentOf(pixel));
  std::optional<int64_t> size = constantOf(extentOf(source.vars[dim]));
  std::optional<int64_t> shift = constantOf(index - pixel - tap);
  if (!shift || !count || !size || !is_contained(taps, tap) ||
      !is_contained(tensor.vars, pixel) || is_contained(from, pixel) ||
      is_contained(from, tap))
    return false;

  offset -= *shift;
  Expr position = pool.var(llvm::divideCeil(*count, stride)),
       phase = pool.var(stride);
  Domain step(pool, ceilDiv(extentOf(tap), stride));
  Expr firstTap = floorMod(offset - phase, stride);
  parts[pixel] = {position, phase};
  from.append({pixel, tap});
  to.append({position * stride + phase, step.indices[0] * stride + firstTap});
  isTap = isTap & less(to.back(), extentOf(tap));
  if (auto *place = llvm::find(taps, tap); step.indices[0].isConst(0))
    taps.erase(place);
  else
    *place = step.vars[0];
  index = position + step.indices[0] + ceilDiv(phase - offset, stride);
  padding.before.back() = std::max<int64_t>(-index->range.low, 0);
  padding.after.back() = std::max<int64_t>(index->range.high + 1 - *size, 0);
  index = index + padding.before.back();
  return true;
}

bool Splitter::isSeparate(Expr weights) const {
  return llvm::none_of(indices,
                       [&](Expr index) { return index.usesAny(from); }) &&
         llvm::none_of(parts, [&](const auto &part) {
           Expr pixel = part.first;
           return weights.uses(pixel) || initOf(tensor.value).uses(pixel);
         });
}

Expr Splitter::finish(Expr weights, std::vector<TensorId> &order) {
  Exprs shape = source.shape();
  for (auto [extent, before, after] :
       llvm::zip(shape, padding.before, padding.after))
    extent = extent + (before + after);
  Tensor &padded = graph.addFor(tensor, tensor.type, shape);
  Exprs inside = padded.indices();
  Expr isInside = pool.boolean(true);
  for (auto [index, before, extent] :
       llvm::zip(inside, padding.before, source.shape())) {
    index = index - before;
    isInside = isInside & isWithin(index, extent);
  }
  padded.value = graph.readThroughViews(
      load(pool, source.type, source.id, inside, isInside));
  padded.padding = padding;

  Exprs vars, view;
  for (auto [var, index] : llvm::zip(tensor.vars, tensor.indices()))
    if (auto [position, phase] = parts.lookup(var); position) {
      vars.append({position, phase});
      view.append(
          {floorDiv(index, extentOf(phase)), floorMod(index, extentOf(phase))});
    } else {
      vars.push_back(var);
      view.push_back(index);
    }
  Substitution restate(from, to);
  weights =
      select(isTap, addGuard(restate(weights), isTap), literal(weights, 0));
  Tensor &phases = graph.addFor(tensor, tensor.type, extentsOf(vars));
  llvm::append_values(order, padded.id, phases.id);
  phases.value = substitute(
      reduce(Op::Add, initOf(tensor.value),
             load(pool, source.type, padded.id, indices, isTap) * weights,
             taps),
      vars, phases.indices());
  return load(pool, tensor.type, phases.id, view);
}

} // namespace

void splitPhases(TensorGraph &graph, Tensor &tensor,
                 std::vector<TensorId> &order) {
  Expr weights = weightsOf(tensor.value, graph.constants);
  if (!weights || weights->contains(Op::Check))
    return;
  Expr term = termOf(tensor.value), read = term[term[0] == weights];
  if (!read.is(Op::Load) || !guardOf(read).isTrue() ||
      !graph.sourceOf(read).spread)
    return;
  Splitter splitter(graph, tensor, read);
  for (size_t dim = 0; dim < indicesOf(read).size(); ++dim)
    if (!splitter.split(dim))
      return;
  if (splitter.isSeparate(weights) && areFinite(graph, weights))
    tensor.value = splitter.finish(weights, order);
}

} // namespace kiln
