#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Readers.h"
#include "compiler/graph/Steps.h"
#include "compiler/kernel/attention/Attention.h"

namespace kiln {
namespace {

class Joiner {
public:
  explicit Joiner(TensorGraph &graph) : graph(graph), readers(graph) {}

  void run();

private:
  bool isOnlyReadBy(const Tensor &tensor, const Tensor &reader) const {
    return !tensor.layout.border && readers.soleReaderOf(tensor) == &reader;
  }
  /// If all that `value` reads of `tensor` is one row for each point of
  /// `outer`, gives that row and makes those loads take the column and the last
  /// of `outer`.
  std::optional<RowStep> takeRow(const Tensor &tensor, Expr &value,
                                 ArrayRef<Expr> outer);
  Expr lower(Expr e, const Attention &attention);
  std::optional<Attention> match(const Tensor &output);

  TensorGraph &graph;
  Readers readers;
};

std::optional<RowStep> Joiner::takeRow(const Tensor &tensor, Expr &value,
                                       ArrayRef<Expr> outer) {
  auto isColumn = [&](Expr index) {
    return llvm::any_of(index->freeVars,
                        [&](Expr var) { return !is_contained(outer, var); });
  };
  Exprs row;
  Expr column;
  bool isOneRow = true;
  value = rewrite(value, Op::Load, [&](Expr read) {
    if (read->value != tensor.id)
      return read;
    Exprs indices(indicesOf(read));
    if (llvm::count_if(indices, isColumn) != 1 || !guardOf(read).isTrue() ||
        llvm::any_of(indices, [](Expr e) { return e->contains(Op::Load); })) {
      isOneRow = false;
      return read;
    }
    auto *place = llvm::find_if(indices, isColumn);
    column = tensor.vars[place - indices.begin()];
    Expr index = std::exchange(*place, column);
    isOneRow &= row.empty() || row == indices;
    row = indices;
    return load(graph.pool, read->type, tensor.id, {index, outer.back()});
  });
  if (!isOneRow || !column)
    return std::nullopt;
  return RowStep{tensor.id, column, substitute(tensor.value, tensor.vars, row)};
}

Expr Joiner::lower(Expr e, const Attention &attention) {
  return rewrite(e, Op::Load, [&](Expr read) {
    bool isRow = read->value == attention.scores.buffer ||
                 read->value == attention.weights.buffer;
    return isRow ? read : graph.lowerLoad(read);
  });
}

std::optional<Attention> Joiner::match(const Tensor &output) {
  ConstantTable &constants = graph.constants;
  Stage stage =
      splitVars({output.loopVars(),
                 {output.id, output.positionOf(graph.pool, output.indices()),
                  output.value}});
  std::optional<Contraction> second =
      matchContraction(stage.store.value, stage.vars, constants);
  if (!second || second->depth.size() != 1 || second->rows.empty() ||
      constants.isConstant(second->right))
    return std::nullopt;
  SmallVector<Expr> factors = collect(second->left, Op::Load);
  if (factors.size() != 1 || !llvm::all_of(second->rows, [&](Expr var) {
        return second->left.uses(var);
      }))
    return std::nullopt;
  const Tensor &weights = graph.sourceOf(factors[0]);
  if (!isOnlyReadBy(weights, output) || !weights.value->containsLoop())
    return std::nullopt;
  SmallVector<Expr> reads = collect(weights.value, Op::Load);
  const auto *read = llvm::find_if(reads, [&](Expr e) {
    const Tensor &source = graph.sourceOf(e);
    return isOnlyReadBy(source, weights) &&
           source.elements() >= weights.elements() &&
           matchContraction(source.value, source.loopVars(), constants)
               .has_value();
  });
  if (read == reads.end())
    return std::nullopt;

  Attention attention{.output = stage.store,
                      .batch = second->batch,
                      .row = second->rows.back()};
  Exprs outer = second->batch;
  outer.append(second->rows);
  attention.batch.assign(outer.begin(), outer.end() - 1);
  std::optional<RowStep> weightsRow =
      takeRow(weights, attention.output.value, outer);
  std::optional<RowStep> scoresRow =
      weightsRow ? takeRow(graph.sourceOf(*read), weightsRow->value, outer)
                 : std::nullopt;
  if (!scoresRow || estimateTrips(outer) * estimateTrips(scoresRow->column) >
                        2 * graph.sourceOf(*read).elements())
    return std::nullopt;
  attention.scores = *scoresRow;
  attention.weights = *weightsRow;
  for (Expr *e : {&attention.scores.value, &attention.weights.value,
                  &attention.output.value})
    *e = lower(*e, attention);

  Exprs columns = second->columns;
  columns.insert(columns.begin(), attention.row);
  second = matchContraction(attention.output.value, columns, constants);
  std::optional<Contraction> first =
      matchContraction(attention.scores.value,
                       {attention.row, attention.scores.column}, constants);
  auto isByRows = [&](const std::optional<Contraction> &c) {
    return c && c->batch.empty() && c->rows == Exprs{attention.row};
  };
  if (!isByRows(first) || !isByRows(second) ||
      llvm::any_of(collect(second->right, Op::Load),
                   [&](Expr e) { return e->value == weights.id; }))
    return std::nullopt;
  attention.first = *first;
  attention.second = *second;
  return attention;
}

void Joiner::run() {
  for (TensorId id : graph.order) {
    Tensor &output = graph[id];
    if (output.role != Role::Stored || !output.value->containsLoop())
      continue;
    if (std::optional<Attention> found = match(output))
      graph.join(output, {{found->scores.buffer, found->weights.buffer},
                          [found](KernelBuilder &builder) {
                            scheduleAttention(builder, *found);
                          }});
  }
}

} // namespace

void joinAttention(TensorGraph &graph) { Joiner(graph).run(); }

} // namespace kiln
