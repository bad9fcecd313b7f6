#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Steps.h"
#include "compiler/kernel/contraction/Contraction.h"

namespace kiln {
namespace {

using Order = SmallVector<unsigned, 4>;

/// A window runs well along rows of this many vectors, and needs no other
/// layout.
constexpr double kLongRow = 4;

/// What is read no more often than this is not worth a copy.
constexpr double kFewReads = 2;

bool isFreeToLayOut(const Tensor &tensor) {
  return tensor.role == Role::Stored && !tensor.escapes;
}

/// `order`, sorted by `rank`. Equals keep their order.
Order sortedBy(const Order &order, llvm::function_ref<int(unsigned)> rank) {
  Order sorted = order;
  llvm::sort(sorted, [&](unsigned a, unsigned b) {
    return std::pair(rank(a), llvm::find(order, a)) <
           std::pair(rank(b), llvm::find(order, b));
  });
  return sorted;
}

/// Whether the two differ only in dimensions of extent 1.
bool areAlike(const Tensor &tensor, Order a, Order b) {
  for (Order *order : {&a, &b})
    llvm::erase_if(*order, [&](unsigned dim) {
      return extentOf(tensor.vars[dim]).isConst(1);
    });
  return a == b;
}

class Chooser {
public:
  Chooser(TensorGraph &graph, const Target &target)
      : graph(graph), target(target) {}

  void run();

private:
  void visit(Tensor &tensor);
  void inherit(Tensor &tensor);
  Expr withDepthInnermost(Expr load, Expr weights, const Tensor &user);
  Expr pastPadding(Expr load);
  /// If `read` loads a pad, a tensor whose border can take the pad's place.
  Tensor *borderedSourceOf(Expr read);
  Tensor &copyOf(const Tensor &source, const Tensor &user);
  bool isWorthACopy(Expr read) {
    return estimateTrips(read->freeVars) >
           kFewReads * graph.sourceOf(read).elements();
  }

  TensorGraph &graph;
  const Target &target;
  std::vector<TensorId> order;
};

/// Follows the largest tensor that is read.
void Chooser::inherit(Tensor &tensor) {
  Expr largest;
  for (Expr load : collect(tensor.value, Op::Load))
    if (graph.sourceOf(load).role != Role::Constant &&
        (!largest ||
         graph.sourceOf(load).elements() > graph.sourceOf(largest).elements()))
      largest = load;
  if (!largest)
    return;
  const Tensor &source = graph.sourceOf(largest);
  const Order &theirs = source.layout.order;
  if (areAlike(source, theirs,
               sortedBy(theirs, [](unsigned dim) { return dim; })))
    return;
  tensor.layout.order = sortedBy(tensor.layout.order, [&](unsigned dim) {
    int place = theirs.size();
    while (place > 0 &&
           !indicesOf(largest)[theirs[place - 1]].uses(tensor.vars[dim]))
      --place;
    return place;
  });
}

Tensor &Chooser::copyOf(const Tensor &source, const Tensor &user) {
  Tensor &copy = graph.addFor(user, source.type, source.shape());
  copy.value = graph.readThroughViews(
      load(graph.pool, source.type, source.id, copy.indices()));
  inherit(copy);
  order.push_back(copy.id);
  return copy;
}

Tensor *Chooser::borderedSourceOf(Expr read) {
  Tensor &padded = graph.sourceOf(read);
  if (!padded.padding || !isFreeToLayOut(padded) ||
      !padded.padding->value.is(Op::Const))
    return nullptr;
  Padding &padding = *padded.padding;
  Tensor &source = graph[padding.source];
  for (auto [var, before, after] :
       llvm::zip(source.vars, padding.before, padding.after))
    if (before + after > 0 && !isStatic(var))
      return nullptr;
  Expr border = source.layout.border;
  if (isFreeToLayOut(source) && (!border || border == padding.value))
    return &source;
  if (!isWorthACopy(read))
    return nullptr;
  padding.source = copyOf(source, padded).id;
  return &graph[padding.source];
}

Expr Chooser::pastPadding(Expr read) {
  Tensor &padded = graph.sourceOf(read);
  Tensor *source = borderedSourceOf(read);
  if (!source)
    return read;
  Layout &layout = source->layout;
  layout.border = padded.padding->value;
  Exprs indices(indicesOf(read));
  for (auto [dim, index] : llvm::enumerate(indices)) {
    layout.before[dim] =
        std::max(layout.before[dim], padded.padding->before[dim]);
    layout.after[dim] = std::max(layout.after[dim], padded.padding->after[dim]);
    index = index - padded.padding->before[dim];
  }
  return load(graph.pool, read->type, source->id, indices, guardOf(read));
}

/// The dimensions that only the weights' variables index go innermost: the
/// depth of a matmul, and the channels of a convolution.
Expr Chooser::withDepthInnermost(Expr read, Expr weights, const Tensor &user) {
  Tensor &source = graph.sourceOf(read);
  Order wanted = sortedBy(source.layout.order, [&](unsigned dim) {
    ArrayRef<Expr> vars = indicesOf(read)[dim]->freeVars;
    return !vars.empty() &&
           llvm::all_of(vars, [&](Expr var) { return weights.uses(var); });
  });
  if (source.role == Role::Constant ||
      areAlike(source, wanted, source.layout.order))
    return read;
  if (isFreeToLayOut(source)) {
    source.layout.order = wanted;
    return read;
  }
  // What is read once can be packed as it is read.
  if (!isWorthACopy(read))
    return read;
  Tensor &copy = copyOf(source, user);
  copy.layout.order = wanted;
  return load(graph.pool, read->type, copy.id, indicesOf(read), guardOf(read));
}

void Chooser::visit(Tensor &tensor) {
  SmallVector<Expr> loops = collect(tensor.value, Op::Reduce);
  Expr weights;
  std::optional<Contraction> contraction;
  if (loops.size() == 1) {
    auto mapReads = [&](llvm::function_ref<Expr(Expr)> map) {
      tensor.value = rewrite(tensor.value, Op::Load, [&](Expr read) {
        return read.usesAny(loops[0]->loopVars()) ? map(read) : read;
      });
    };
    mapReads([&](Expr read) { return pastPadding(read); });
    Exprs vars = tensor.loopVars();
    weights = weightsOf(loops[0], graph.constants);
    contraction = matchContraction(tensor.value, vars, graph.constants);
    bool hasLongRows =
        vars.empty() || estimateTrips(vars.back()) * bytesOf(tensor.type) >=
                            kLongRow * target.vectorBytes;
    if (weights && (contraction ? contraction->right == weights : !hasLongRows))
      mapReads(
          [&](Expr read) { return withDepthInnermost(read, weights, tensor); });
  }
  if (!isFreeToLayOut(tensor))
    return;
  if (!contraction)
    return inherit(tensor);
  // Columns go innermost, with the groups that they belong to.
  size_t lastColumn = llvm::find(tensor.vars, contraction->columns.back()) -
                      tensor.vars.begin();
  if (contraction->right == weights)
    tensor.layout.order = sortedBy(tensor.layout.order, [&](unsigned dim) {
      return dim <= lastColumn && weights.uses(tensor.vars[dim]);
    });
}

void Chooser::run() {
  for (TensorId id : graph.order) {
    if (graph[id].role == Role::Stored)
      visit(graph[id]);
    order.push_back(id);
  }
  graph.order = std::move(order);
}

} // namespace

void chooseLayouts(TensorGraph &graph, const Target &target) {
  Chooser(graph, target).run();
}

} // namespace kiln
