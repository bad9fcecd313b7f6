#include "compiler/kernel/strips/Strips.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/contraction/Product.h"
#include "compiler/kernel/contraction/Scales.h"
#include "compiler/kernel/schedule/Loops.h"

namespace kiln {
namespace {

/// The last `count` rows of a tensor.
struct Ring {
  Ring(KernelBuilder &builder, const Store &store, int64_t rowSize,
       int64_t count)
      : original(store.buffer), rowSize(rowSize), count(count),
        buffer(builder.scratch(store.value->type,
                               builder.pool.index(rowSize * count))) {}

  Expr startOf(Expr row) const { return floorMod(row, count) * rowSize; }

  Stage writing(Stage stage, Expr row) const {
    stage.store = {buffer, startOf(row) + stage.store.address,
                   stage.store.value};
    return stage;
  }

  Stage reading(Stage stage) const {
    stage.store.value = rewrite(stage.store.value, Op::Load, [&](Expr read) {
      return read->value != original ? read
                                     : load(read.pool(), read->type, buffer,
                                            startOf(read[2]) + read[1]);
    });
    return stage;
  }

  BufferId original;
  int64_t rowSize, count;
  BufferId buffer;
};

void addRow(KernelBuilder &builder, const Stage &original) {
  Stage stage = mergeVars(
      foldScales(builder, orderReductions(builder, splitVars(original))));
  std::optional<Contraction> contraction =
      matchContraction(stage.store.value, stage.vars, builder.constants);
  if (!contraction || !contraction->batch.empty())
    return addLoops(builder, stage);
  Product product(builder, *contraction, stage.store);
  product.reserve(product.tileCount()->value, product.panelCount());
  Expr zero = builder.pool.index(0);
  Span tiles{zero, product.tileCount()}, panels{zero, product.panelCount()};
  product.packLeft(tiles, builder.pool.boolean(true));
  product.packRight(panels);
  product.multiply(tiles, panels);
  builder.facts.vectorLanes = product.tile().lanes;
  llvm::append_values(builder.facts.tileSizes, product.tile().rows,
                      product.tile().width());
}

double cyclesOf(const Target &target, const Stage &stage) {
  return costOf(stage.store.value) * estimateTrips(stage.vars) /
         (2 * target.vectorBytes);
}

} // namespace

void scheduleStrips(KernelBuilder &builder, const Strips &strips) {
  ExprPool &pool = builder.pool;
  builder.splitIntoUnits(
      strips.outer, cyclesOf(builder.target, strips.source) * strips.stride +
                        cyclesOf(builder.target, strips.window));
  Ring sources(builder, strips.source.store, strips.sourceRowSize,
               strips.height);
  auto fill = [&](Expr first, int64_t count) {
    Expr offset = pool.var(count);
    if (strips.border)
      addLoops(builder,
               {{offset}, {sources.buffer, first + offset, strips.border}});
  };
  builder.when(builder.isFirstUnit, [&] {
    fill(pool.index(0), strips.sourceRowSize * strips.height);
  });

  // A thread's earlier unit has left all but the last few rows.
  Expr row = strips.outer.back(), all = pool.index(strips.height);
  Expr isFresh = builder.isFirstUnit | equal(row, pool.index(0));
  Expr missing = builder.let(select(isFresh, all, pool.index(strips.stride)),
                             strips.stride, all);
  builder.forEach(missing, [&](Expr offset) {
    Expr index = row * strips.stride + strips.top + all - missing + offset;
    builder.when(
        isWithin(index, extentOf(strips.sourceRow)),
        [&] {
          builder.add(Let{strips.sourceRow, index});
          addRow(builder, sources.writing(strips.source, strips.sourceRow));
        },
        [&] { fill(sources.startOf(index), strips.sourceRowSize); });
  });

  Stage window = sources.reading(strips.window);
  if (strips.last) {
    Ring windows(builder, window.store, strips.windowRowSize, 1);
    addRow(builder, windows.writing(window, row));
    addRow(builder, windows.reading(*strips.last));
  } else {
    addRow(builder, window);
  }
  builder.facts.family = "strips";
}

} // namespace kiln
