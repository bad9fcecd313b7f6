// The part of Values that loads and stores.

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/codegen/Values.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace kiln {
namespace {

/// What a load reads instead when its guard is false.
Constant *zerosIn(Module &module) {
  constexpr unsigned kWidestVector = 512;
  Type *type =
      ArrayType::get(Type::getInt8Ty(module.getContext()), kWidestVector);
  return module.getOrInsertGlobal("zeros", type, [&] {
    return new GlobalVariable(module, type, true, GlobalValue::PrivateLinkage,
                              Constant::getNullValue(type), "zeros");
  });
}

/// A mask that applies `pattern`, over two groups of four, to each such pair.
SmallVector<int> inGroupsOfFour(unsigned lanes, std::array<int, 4> pattern) {
  SmallVector<int> mask;
  for (unsigned group = 0; group < lanes; group += 4)
    for (int from : pattern)
      mask.push_back(group + from % 4 + (from < 4 ? 0 : lanes));
  return mask;
}

} // namespace

/// One step for each term, the slowest to change first, so that LLVM can share
/// and hoist the early ones.
Value *Values::addressOf(BufferId buffer, Scalar type, Expr position) {
  Type *element = storedTypeOf(type, 1);
  SmallVector<Expr> terms;
  if (position.is(Op::Sum))
    for (auto [term, scale] : zip(position->args, position->numbers))
      terms.push_back(term * scale);
  else if (!position.is(Op::Const))
    terms.push_back(position);
  auto age = [](Expr e) {
    return std::pair(e->freeVars.empty() ? 0 : e->freeVars.back()->id, e->id);
  };
  sort(terms, [&](Expr a, Expr b) { return age(a) < age(b); });
  if (int64_t offset = offsetOf(position))
    terms.push_back(pool.index(offset));
  Value *address = buffers.at(buffer);
  for (Expr term : terms)
    address = builder.CreateGEP(element, address, get(term));
  return address;
}

Expr Values::laneStrideOf(Expr position) const {
  if (widthOf(position) == 1)
    return pool.index(0);
  Expr stride = strideOf(position, lane);
  return stride && widthOf(position - stride * lane) == 1 &&
                 widthOf(stride) == 1
             ? stride
             : Expr();
}

Value *Values::laneAddressOf(BufferId buffer, Scalar type, Expr position,
                             int64_t which) {
  Expr stride = laneStrideOf(position);
  if (!stride.isConst(0))
    position = position + stride * (which - lane);
  return addressOf(buffer, type, position);
}

Value *Values::laneAddressesOf(BufferId buffer, Scalar type, Expr position,
                               unsigned lanes) {
  Value *positions = position->range.within(INT32_MIN, INT32_MAX)
                         ? emitNarrow(position)
                         : get(position);
  return builder.CreateGEP(storedTypeOf(type, 1), buffers.at(buffer),
                           spread(positions, lanes));
}

Value *Values::loadAt(Value *address, Scalar type, unsigned lanes, Expr guard) {
  if (!guard.isTrue())
    address = builder.CreateSelect(
        get(guard), address, zerosIn(*builder.GetInsertBlock()->getModule()));
  return builder.CreateAlignedLoad(storedTypeOf(type, lanes), address,
                                   Align(bytesOf(type)));
}

Value *Values::loadStored(BufferId buffer, Scalar type, Expr position,
                          Expr guard) {
  unsigned lanes = std::max(widthOf(position), widthOf(guard));
  Type *vector = storedTypeOf(type, lanes);
  Expr stride = laneStrideOf(position);
  auto from = [&](int64_t which) {
    return laneAddressOf(buffer, type, position, which);
  };
  if (widthOf(guard) > 1 && stride && stride.isConst(1))
    return builder.CreateMaskedLoad(vector, from(0), Align(bytesOf(type)),
                                    get(guard), Constant::getNullValue(vector));
  if (widthOf(guard) > 1 || !stride)
    return builder.CreateMaskedGather(
        vector, laneAddressesOf(buffer, type, position, lanes),
        Align(bytesOf(type)), get(guard, lanes),
        Constant::getNullValue(vector));
  if (lanes == 1 || stride.isConst(1))
    return loadAt(from(0), type, lanes, guard);
  if (stride.isConst(-1))
    return builder.CreateVectorReverse(
        loadAt(from(lanes - 1), type, lanes, guard));
  if (stride.isConst(2)) {
    // The second half starts one early, so as to end at the last lane.
    SmallVector<int> mask;
    for (unsigned i = 0; i < lanes; ++i)
      mask.push_back(2 * i + (2 * i >= lanes));
    Value *low = loadAt(from(0), type, lanes, guard);
    Value *high = laneAddressOf(buffer, type, position + (lanes - 1), 0);
    return builder.CreateShuffleVector(low, loadAt(high, type, lanes, guard),
                                       mask);
  }
  Value *result = PoisonValue::get(vector);
  for (unsigned i = 0; i < lanes; ++i)
    result =
        builder.CreateInsertElement(result, loadAt(from(i), type, 1, guard), i);
  return result;
}

Value *Values::emitLoad(BufferId buffer, Scalar type, Expr position,
                        Expr guard) {
  Value *stored = loadStored(buffer, type, position, guard);
  return builder.CreateTrunc(stored, typeOf(type, lanesOf(stored)));
}

void Values::store(BufferId buffer, Expr position, Expr value) {
  Scalar type = value->type;
  unsigned lanes = widthOf(position);
  Value *stored =
      builder.CreateZExt(get(value, lanes), storedTypeOf(type, lanes));
  Align align(bytesOf(type));
  Expr stride = laneStrideOf(position);
  if (!stride) {
    builder.CreateMaskedScatter(
        stored, laneAddressesOf(buffer, type, position, lanes), align);
  } else if (lanes == 1 || stride.isConst(1)) {
    builder.CreateAlignedStore(stored, laneAddressOf(buffer, type, position, 0),
                               align);
  } else {
    for (unsigned i = 0; i < lanes; ++i) {
      Value *element = builder.CreateExtractElement(stored, i);
      builder.CreateAlignedStore(
          element, laneAddressOf(buffer, type, position, i), align);
    }
  }
}

/// Of the unrolled steps that want one cache line, only the first asks.
void Values::prefetch(BufferId buffer, Expr position) {
  position = position - mod(offsetOf(position), kCacheLine);
  Expr request =
      build(Op::Prefetch, Scalar::I1, {pool.boolean(true), position}, buffer);
  // A read, of data, for the second-level cache.
  if (!isKnown(request))
    bind(request,
         builder.CreateIntrinsic(
             Intrinsic::prefetch, builder.getPtrTy(),
             {laneAddressOf(buffer, Scalar::I8, position, 0),
              builder.getInt32(0), builder.getInt32(2), builder.getInt32(1)}));
}

bool Values::isStrided(Expr position) const {
  Expr stride = widthOf(position) >= 4 ? laneStrideOf(position) : Expr();
  return stride && !stride->range.within(-1, 2);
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
    bool isRun =
        stores.size() >= 4 && value->type != Scalar::I1 && isStrided(address);
    for (int i = 1; isRun && i < 4; ++i)
      isRun = stores[i].buffer == buffer && stores[i].address == address + i;
    if (isRun)
      storeFour(stores.take_front(4));
    else
      store(buffer, address, value);
    stores = stores.drop_front(isRun ? 4 : 1);
  }
}

void Values::transposeLoads(ArrayRef<Expr> roots) {
  SetVector<Expr> strided;
  walk(roots, [&](Expr e) {
    if (isKnown(e) || e->isLoop())
      return false;
    if (e.is(Op::Load) && e->type != Scalar::I1 && widthOf(guardOf(e)) == 1 &&
        isStrided(e[1]))
      strided.insert(e);
    return true;
  });
  for (Expr first : strided) {
    Exprs run;
    for (int offset = 0; offset < 4; ++offset)
      run.push_back(rebuild(first, {guardOf(first), first[1] + offset}));
    if (all_of(run, [&](Expr e) { return strided.contains(e) && !isKnown(e); }))
      loadFour(run);
  }
}

} // namespace kiln
