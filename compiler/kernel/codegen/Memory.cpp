// The part of Values that loads and stores.

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/codegen/ControlFlow.h"
#include "compiler/kernel/codegen/Values.h"

#include "llvm/IR/IntrinsicsX86.h"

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

/// Resampling reads a few neighbours in order, which one load and a permutation
/// fetch several times as fast as x86's gather.
Value *Values::gather(BufferId buffer, Scalar type, Expr position, Expr guard) {
  unsigned lanes = std::max(widthOf(position), widthOf(guard));
  Type *vector = storedTypeOf(type, lanes);
  Align align(bytesOf(type));
  auto fromAnywhere = [&] {
    return ValueList{builder.CreateMaskedGather(
        vector, laneAddressesOf(buffer, type, position, lanes), align,
        get(guard, lanes), Constant::getNullValue(vector))};
  };
  if (target.architecture != Architecture::X86 || !target.hasWideIntegers ||
      bytesOf(type) != 4 || lanes < 8 || lanes * 4 > target.vectorBytes ||
      !guard.isTrue())
    return fromAnywhere()[0];

  Expr varying = position;
  if (position.is(Op::Sum))
    for (auto [term, scale] : zip(position->args, position->numbers))
      if (widthOf(term) == 1)
        varying = varying - term * scale;
  Value *all = get(varying), *first = builder.CreateExtractElement(all, 0UL);
  Value *offsets = builder.CreateSub(all, spread(first, lanes));
  Value *last = builder.CreateExtractElement(offsets, lanes - 1);
  Expr isNear = pool.carried(Scalar::I1);
  bind(isNear,
       builder.CreateAnd(builder.CreateICmpULT(last, builder.getInt64(lanes)),
                         builder.CreateAndReduce(builder.CreateICmpULE(
                             offsets, spread(last, lanes)))));
  auto fromNearby = [&] {
    Type *words = typeOf(Scalar::I32, lanes);
    Value *end = spread(builder.CreateTrunc(last, builder.getInt32Ty()), lanes);
    Value *window = builder.CreateMaskedLoad(
        words,
        builder.CreateGEP(builder.getInt32Ty(),
                          addressOf(buffer, type, position - varying), first),
        align, builder.CreateICmpSLE(builder.CreateStepVector(words), end));
    Value *chosen = builder.CreateIntrinsic(
        lanes == 8 ? Intrinsic::x86_avx2_permd
                   : Intrinsic::x86_avx512_permvar_si_512,
        {window, builder.CreateTrunc(offsets, words)});
    return ValueList{builder.CreateBitCast(chosen, vector)};
  };
  return emitBranch(*this, isNear, fromNearby, fromAnywhere)[0];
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
    return gather(buffer, type, position, guard);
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

} // namespace kiln
