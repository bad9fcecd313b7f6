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
  /// The parts before `output`, if they are such; or null.
  const Tensor *weightsOf(const Contraction &second, const Tensor &output);
  const Tensor *scoresOf(const Tensor &weights);
  /// Lowers the three values, and finds the contractions in them.
  bool complete(Attention &attention, Exprs columns);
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

const Tensor *Joiner::weightsOf(const Contraction &second,
                                const Tensor &output) {
  SmallVector<Expr> factors = collect(second.left, Op::Load);
  if (second.depth.size() != 1 || second.rows.empty() || factors.size() != 1 ||
      graph.constants.isConstant(second.right) ||
      !llvm::all_of(second.rows,
                    [&](Expr var) { return second.left.uses(var); }))
    return nullptr;
  const Tensor &weights = graph.sourceOf(factors[0]);
  bool isAlsoRight =
      llvm::any_of(collect(second.right, Op::Load),
                   [&](Expr read) { return read->value == weights.id; });
  return isOnlyReadBy(weights, output) && weights.value->containsLoop() &&
                 !isAlsoRight
             ? &weights
             : nullptr;
}

const Tensor *Joiner::scoresOf(const Tensor &weights) {
  for (Expr read : collect(weights.value, Op::Load))
    if (const Tensor &source = graph.sourceOf(read);
        isOnlyReadBy(source, weights) &&
        source.elements() >= weights.elements() &&
        matchContraction(source.value, source.loopVars(), graph.constants))
      return &source;
  return nullptr;
}

bool Joiner::complete(Attention &attention, Exprs columns) {
  for (Expr *e : {&attention.scores.value, &attention.weights.value,
                  &attention.output.value})
    *e = lower(*e, attention);
  auto matchByRows = [&](Expr value, Exprs vars, Contraction &found) {
    vars.insert(vars.begin(), attention.row);
    found =
        matchContraction(value, vars, graph.constants).value_or(Contraction());
    return found.batch.empty() && found.rows == Exprs{attention.row};
  };
  return matchByRows(attention.scores.value, {attention.scores.column},
                     attention.first) &&
         matchByRows(attention.output.value, std::move(columns),
                     attention.second);
}

std::optional<Attention> Joiner::match(const Tensor &output) {
  Stage stage =
      splitVars({output.loopVars(),
                 {output.id, output.positionOf(graph.pool, output.indices()),
                  output.value}});
  std::optional<Contraction> second =
      matchContraction(stage.store.value, stage.vars, graph.constants);
  const Tensor *weights = second ? weightsOf(*second, output) : nullptr;
  const Tensor *scores = weights ? scoresOf(*weights) : nullptr;
  if (!scores)
    return std::nullopt;

  Exprs outer = second->batch;
  outer.append(second->rows);
  std::optional<RowStep> weightsRow =
      takeRow(*weights, stage.store.value, outer);
  std::optional<RowStep> scoresRow =
      weightsRow ? takeRow(*scores, weightsRow->value, outer) : std::nullopt;
  if (!scoresRow || estimateTrips(outer) * estimateTrips(scoresRow->column) >
                        2 * scores->elements())
    return std::nullopt;
  Expr row = outer.pop_back_val();
  Attention attention{*scoresRow, *weightsRow, stage.store, {}, {}, outer, row};
  return complete(attention, second->columns) ? std::optional(attention)
                                              : std::nullopt;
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
