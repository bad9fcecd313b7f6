#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/graph/Readers.h"
#include "compiler/graph/Steps.h"
#include "compiler/kernel/contraction/Contraction.h"
#include "compiler/kernel/strips/Strips.h"

namespace kiln {
namespace {

/// A shorter row fills too few register tiles.
constexpr double kMinRowPixels = 24;

/// A deeper contraction is bound by arithmetic, and has schedules of its own.
constexpr double kMaxDepth = 256;

/// With fewer elements in a row, a map spends its time on starting each.
constexpr int64_t kMinMapRow = 64;

class Joiner {
public:
  Joiner(TensorGraph &graph, const Target &target)
      : graph(graph), pool(graph.pool), readers(graph),
        cacheBytes(target.l2Bytes) {}

  void join(Tensor &source);

private:
  /// Whether it is a contraction that does well a row at a time.
  bool suits(const Tensor &tensor, ArrayRef<Expr> outer);
  /// The one load of `tensor` in `reader`, or null.
  Expr soleLoadOf(const Tensor &tensor, const Tensor &reader);
  /// The indices of `read` in the first `count` dimensions that vary in memory.
  Exprs leadingIndicesOf(Expr read, size_t count);
  /// Where `indices` lie in their row, which those first dimensions pick.
  Expr inRow(const Tensor &tensor, Exprs indices, size_t count);
  /// The stage for one row, where `outer` takes the place of `own`.
  Stage rowStageOf(const Tensor &tensor, ArrayRef<Expr> own,
                   ArrayRef<Expr> outer, Expr read, bool isKept);
  bool findWindow(Strips &strips, Expr read, const Tensor &window);
  Tensor *findLast(Strips &strips, const Tensor &window);

  TensorGraph &graph;
  ExprPool &pool;
  Readers readers;
  double cacheBytes;
};

size_t dimOf(const Tensor &tensor, Expr var) {
  return llvm::find(tensor.vars, var) - tensor.vars.begin();
}

/// In elements, for the last of the first `count` dimensions.
int64_t rowSizeOf(const Tensor &tensor, size_t count) {
  Expr row = tensor.loopVars()[count - 1];
  return strideOf(tensor.positionOf(row.pool(), tensor.indices()), row)->value;
}

bool isStaticPast(ArrayRef<Expr> vars, size_t count) {
  return count < vars.size() &&
         llvm::all_of(vars.drop_front(count - 1), isStatic);
}

bool Joiner::suits(const Tensor &tensor, ArrayRef<Expr> outer) {
  Exprs vars = tensor.loopVars();
  llvm::erase_if(vars, [&](Expr var) { return is_contained(outer, var); });
  std::optional<Contraction> c =
      matchContraction(tensor.value, vars, graph.constants);
  return c && c->batch.empty() && graph.constants.isConstant(c->right) &&
         !c->right.usesAny(outer) && llvm::all_of(vars, isStatic) &&
         estimateTrips(c->rows) >= kMinRowPixels &&
         estimateTrips(c->depth) <= kMaxDepth &&
         estimateTrips(c->right->freeVars) * bytesOf(c->right->type) <=
             cacheBytes / 4;
}

Expr Joiner::soleLoadOf(const Tensor &tensor, const Tensor &reader) {
  SmallVector<Expr> reads = collect(reader.value, Op::Load);
  llvm::erase_if(reads, [&](Expr read) { return read->value != tensor.id; });
  return reads.size() == 1 && guardOf(reads[0]).isTrue() ? reads[0] : Expr();
}

Exprs Joiner::leadingIndicesOf(Expr read, size_t count) {
  const Tensor &tensor = graph.sourceOf(read);
  Exprs indices = tensor.loopVars();
  indices.truncate(std::min(count, indices.size()));
  for (Expr &index : indices)
    index = indicesOf(read)[dimOf(tensor, index)];
  return indices;
}

Expr Joiner::inRow(const Tensor &tensor, Exprs indices, size_t count) {
  size_t row = dimOf(tensor, tensor.loopVars()[count - 1]);
  for (unsigned dim : tensor.layout.order) {
    indices[dim] = pool.index(-tensor.layout.before[dim]);
    if (dim == row)
      break;
  }
  return tensor.positionOf(pool, indices);
}

Stage Joiner::rowStageOf(const Tensor &tensor, ArrayRef<Expr> own,
                         ArrayRef<Expr> outer, Expr read, bool isKept) {
  size_t count = own.size();
  Stage stage = graph.stageOf(tensor);
  llvm::erase_if(stage.vars, [&](Expr var) { return is_contained(own, var); });
  if (!isKept)
    stage.store.address = inRow(tensor, tensor.indices(), count);
  if (read)
    stage.store.value = replace(
        stage.store.value, graph.lowerLoad(read),
        load(pool, read->type, read->value,
             {inRow(graph.sourceOf(read), Exprs(indicesOf(read)), count),
              leadingIndicesOf(read, count).back()}));
  stage.store = mapStores(stage.store, Substitution(own, outer))[0];
  return stage;
}

/// Some of the window's variables must pick the source's image, and one its
/// rows.
bool Joiner::findWindow(Strips &strips, Expr read, const Tensor &window) {
  Exprs own = window.loopVars(), vars = own;
  Exprs indices = leadingIndicesOf(read, vars.size());
  auto placeOf = [&](Expr var) {
    auto picks = [&](Expr index) { return index.uses(var); };
    return std::pair(llvm::find_if(indices, picks), llvm::find(own, var));
  };
  llvm::sort(vars, [&](Expr a, Expr b) { return placeOf(a) < placeOf(b); });
  auto [index, row] =
      std::mismatch(indices.begin(), indices.end(), vars.begin());
  if (index == indices.end() || !constantOf(strideOf(*index, *row)))
    return false;
  strips.outer.assign(vars.begin(), row + 1);
  strips.stride = strideOf(*index, *row)->value;
  Expr taps = *index - *row * strips.stride;
  if (taps.usesAny(vars) || !taps->range.within(-kMaxDepth, kMaxDepth))
    return false;
  strips.top = taps->range.low;
  strips.height = taps->range.high - taps->range.low + 1;

  const Tensor &source = graph.sourceOf(read);
  size_t count = strips.outer.size(),
         rowDim = dimOf(source, source.loopVars()[count - 1]);
  for (unsigned dim : source.layout.order) {
    if (dim == rowDim)
      break;
    if (source.layout.before[dim] + source.layout.after[dim] > 0)
      return false;
  }
  return strips.stride > 0 && strips.stride <= strips.height &&
         isStaticPast(source.loopVars(), count) && isStaticPast(vars, count) &&
         double(rowSizeOf(source, count)) * bytesOf(source.type) *
                 strips.height <=
             cacheBytes / 2;
}

Tensor *Joiner::findLast(Strips &strips, const Tensor &window) {
  Tensor *last = window.layout.border ? nullptr : readers.soleReaderOf(window);
  Expr read = last ? soleLoadOf(window, *last) : Expr();
  if (!read || !std::equal(strips.outer.begin(), strips.outer.end(),
                           window.loopVars().begin()))
    return nullptr;
  Exprs own = leadingIndicesOf(read, strips.outer.size());
  for (auto [index, var] : llvm::zip_equal(own, strips.outer))
    if (!is_contained(last->vars, index) || extentOf(index) != extentOf(var) ||
        llvm::count(own, index) > 1)
      return nullptr;
  if (!suits(*last, own))
    return nullptr;
  strips.last = rowStageOf(*last, own, strips.outer, read, /*isKept=*/true);
  strips.windowRowSize = rowSizeOf(window, own.size());
  return last;
}

void Joiner::join(Tensor &source) {
  Tensor *window = readers.soleReaderOf(source);
  Expr read = window && window->value->containsLoop()
                  ? soleLoadOf(source, *window)
                  : Expr();
  Strips strips{.border = source.layout.border};
  if (!read ||
      matchContraction(window->value, window->loopVars(), graph.constants) ||
      !findWindow(strips, read, *window))
    return;
  Exprs own = source.loopVars(), outer = strips.outer;
  own.truncate(outer.size());
  strips.sourceRowSize = rowSizeOf(source, own.size());
  double imageBytes =
      estimateTrips(own.back()) * strips.sourceRowSize * bytesOf(source.type);
  bool gains =
      source.value->containsLoop()
          ? imageBytes > cacheBytes / 2 && suits(source, own)
          : source.elements() * bytesOf(source.type) > cacheBytes / 2 &&
                strips.sourceRowSize >= kMinMapRow;
  if (!gains)
    return;
  outer.back() = strips.sourceRow = own.back();
  strips.source = rowStageOf(source, own, outer, {}, /*isKept=*/false);
  Tensor *last = findLast(strips, *window);
  strips.window =
      rowStageOf(*window, strips.outer, strips.outer, read, /*isKept=*/!last);
  SmallVector<TensorId, 2> parts{source.id};
  if (last)
    parts.push_back(window->id);
  graph.join(last ? *last : *window, {parts, [strips](KernelBuilder &builder) {
                                        scheduleStrips(builder, strips);
                                      }});
}

} // namespace

void joinStrips(TensorGraph &graph, const Target &target) {
  Joiner joiner(graph, target);
  for (TensorId id : graph.order)
    joiner.join(graph[id]);
}

} // namespace kiln
