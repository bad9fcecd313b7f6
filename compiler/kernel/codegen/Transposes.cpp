// The part of Values that makes strided accesses together, by shuffling
// registers.

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/codegen/Values.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace kiln {
namespace {

/// A mask that applies `pattern`, over two groups of four, to each such pair.
SmallVector<int> inGroupsOfFour(unsigned lanes, std::array<int, 4> pattern) {
  SmallVector<int> mask;
  for (unsigned group = 0; group < lanes; group += 4)
    for (int from : pattern)
      mask.push_back(group + from % 4 + (from < 4 ? 0 : lanes));
  return mask;
}

} // namespace

int64_t Values::runLengthAt(Expr position) const {
  Expr stride = widthOf(position) >= 4 ? laneStrideOf(position) : Expr();
  if (!stride || stride->range.within(-1, 1))
    return 0;
  return stride.isConst(2) || stride.isConst(3) ? stride->value : 4;
}

/// Between them, the loads read all of one stretch of memory.
void Values::loadWoven(ArrayRef<Expr> loads) {
  Expr first = loads[0];
  unsigned lanes = widthOf(first);
  Value *all = loadAt(laneAddressOf(first->value, first->type, first[1], 0),
                      first->type, lanes * loads.size(), guardOf(first));
  for (auto [i, load] : enumerate(loads))
    bind(load, builder.CreateShuffleVector(
                   all, createStrideMask(i, loads.size(), lanes)));
}

void Values::storeWoven(ArrayRef<Store> stores) {
  auto [buffer, address, first] = stores[0];
  unsigned lanes = widthOf(address);
  Value *all = concatenateVectors(
      builder, ValueList(map_range(stores, [&](const Store &s) {
        return get(s.value, lanes);
      })));
  builder.CreateAlignedStore(
      builder.CreateShuffleVector(all,
                                  createInterleaveMask(lanes, stores.size())),
      laneAddressOf(buffer, first->type, address, 0),
      Align(bytesOf(first->type)));
}

/// Transposes the square that four vectors form in each group of four lanes.
ValueList Values::transposeGroups(ArrayRef<Value *> rows) {
  auto shuffle = [&](Value *a, Value *b, std::array<int, 4> pattern) {
    return builder.CreateShuffleVector(a, b,
                                       inGroupsOfFour(lanesOf(a), pattern));
  };
  ValueList columns;
  for (int half : {0, 2}) {
    std::array pattern{half, half + 4, half + 1, half + 5};
    Value *upper = shuffle(rows[0], rows[1], pattern);
    Value *lower = shuffle(rows[2], rows[3], pattern);
    columns.push_back(shuffle(upper, lower, {0, 1, 4, 5}));
    columns.push_back(shuffle(upper, lower, {2, 3, 6, 7}));
  }
  return columns;
}

/// The four loads lie at consecutive addresses, so each lane has a run of four.
void Values::loadFour(ArrayRef<Expr> loads) {
  Expr first = loads[0];
  ValueList rows;
  for (unsigned row = 0; row < 4; ++row) {
    ValueList runs;
    for (unsigned which = row; which < widthOf(first); which += 4)
      runs.push_back(
          loadAt(laneAddressOf(first->value, first->type, first[1], which),
                 first->type, 4, guardOf(first)));
    rows.push_back(runs.size() == 1 ? runs[0]
                                    : concatenateVectors(builder, runs));
  }
  for (auto [load, column] : zip_equal(loads, transposeGroups(rows)))
    bind(load, column);
}

void Values::storeFour(ArrayRef<Store> stores) {
  auto [buffer, address, first] = stores[0];
  unsigned lanes = widthOf(address);
  ValueList rows = transposeGroups(ValueList(
      map_range(stores, [&](const Store &s) { return get(s.value, lanes); })));
  for (unsigned which = 0; which < lanes; ++which) {
    Value *run = builder.CreateShuffleVector(
        rows[which % 4], createSequentialMask(which / 4 * 4, 4, 0));
    builder.CreateAlignedStore(
        run, laneAddressOf(buffer, first->type, address, which),
        Align(bytesOf(first->type)));
  }
}

void Values::store(ArrayRef<Store> stores) {
  while (!stores.empty()) {
    auto [buffer, address, value] = stores[0];
    size_t length = value->type == Scalar::I1 ? 0 : runLengthAt(address);
    bool isRun = length > 0 && stores.size() >= length;
    for (size_t i = 1; isRun && i < length; ++i)
      isRun = stores[i].buffer == buffer && stores[i].address == address + i;
    if (!isRun)
      store(buffer, address, value);
    else if (length < 4)
      storeWoven(stores.take_front(length));
    else
      storeFour(stores.take_front(length));
    stores = stores.drop_front(isRun ? length : 1);
  }
}

void Values::transposeLoads(ArrayRef<Expr> roots) {
  SetVector<Expr> strided;
  walk(roots, [&](Expr e) {
    if (isKnown(e) || e->isLoop())
      return false;
    // Every other element is cheap to load alone.
    if (e.is(Op::Load) && e->type != Scalar::I1 && widthOf(guardOf(e)) == 1 &&
        runLengthAt(e[1]) > 2)
      strided.insert(e);
    return true;
  });
  for (Expr first : strided) {
    Exprs run;
    for (int offset = 0; offset < runLengthAt(first[1]); ++offset)
      run.push_back(rebuild(first, {guardOf(first), first[1] + offset}));
    if (!all_of(run,
                [&](Expr e) { return strided.contains(e) && !isKnown(e); }))
      continue;
    if (run.size() < 4)
      loadWoven(run);
    else
      loadFour(run);
  }
}

} // namespace kiln
