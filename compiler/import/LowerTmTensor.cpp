#include "compiler/import/Passes.h"
#include "compiler/import/TensorBuilder.h"
#include "compiler/import/TmTensorOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_LOWERTMTENSORPASS
#include "compiler/import/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;

/// The ops that `dependsOnlyOnConstants` looks at before it gives up.
constexpr size_t kMaxConstantOps = 256;
/// The most steps that a scan may take as a reduction, whose cost is quadratic.
constexpr int64_t kMaxReductionSteps = 1 << 22;

Extents without(Extents extents, uint64_t dimension) {
  extents.erase(extents.begin() + dimension);
  return extents;
}

/// The position of element `index` of the row at `row`, along `dimension`.
Values along(Values row, uint64_t dimension, Value index) {
  row.insert(row.begin() + dimension, index);
  return row;
}

bool dependsOnlyOnConstants(Value root) {
  SetVector<Operation *> ops;
  ops.insert(root.getDefiningOp());
  for (size_t next = 0; next < ops.size(); ++next) {
    Operation *op = ops[next];
    if (!op || ops.size() > kMaxConstantOps || !isMemoryEffectFree(op))
      return false;
    op->walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
          ops.insert(operand.getDefiningOp());
    });
  }
  return true;
}

/// Language models make their positions and masks with such scans.
bool isShortConstantScan(tm::ScanOp op) {
  auto type = cast<RankedTensorType>(op.getInputs()[0].getType());
  return op.getInclusive() && op.getResult(1).use_empty() &&
         type == op.getResult(0).getType() && type.hasStaticShape() &&
         type.getNumElements() > 0 &&
         type.getDimSize(op.getDimension()) <=
             kMaxReductionSteps / type.getNumElements() &&
         op.getRegion().front().getOperations().size() == 2 &&
         isPure(&op.getRegion().front().front()) &&
         dependsOnlyOnConstants(op.getInputs()[0]);
}

/// Each total starts as its row's first element, and takes in those up to its
/// own.
Value scanAsReduction(TensorBuilder &b, tm::ScanOp op) {
  Value input = op.getInputs()[0];
  Extents extents = b.extentsOf(input);
  unsigned rank = extents.size(), dimension = op.getDimension();
  auto at = [&](unsigned loops, AffineExpr index) {
    return AffineMap::getMultiDimIdentityMap(loops, b.getContext())
        .getMajorSubMap(rank)
        .dropResult(dimension)
        .insertResult(index, dimension);
  };
  AffineExpr own = b.getAffineDimExpr(dimension);
  Value firsts =
      b.generic(input, b.empty(extents, getElementTypeOrSelf(input)),
                {at(rank, b.getAffineConstantExpr(0)), at(rank, own)},
                [](ValueRange x) { return x[0]; });
  return b.generic(
      input, firsts,
      {at(rank + 1, b.getAffineDimExpr(rank)), at(rank + 1, own)},
      [&](ValueRange x) {
        Value other = linalg::IndexOp::create(b, rank);
        Value isLater = arith::CmpIOp::create(
            b, Predicate::sgt, other, linalg::IndexOp::create(b, dimension));
        Value isFirst =
            arith::CmpIOp::create(b, Predicate::eq, other, b.index(0));
        Value isSkipped = arith::OrIOp::create(b, isLater, isFirst);
        return arith::SelectOp::create(b, isSkipped, x[1],
                                       b.apply(op.getRegion(), {x[1], x[0]}));
      });
}

Values lower(TensorBuilder &b, tm::ScanOp op) {
  if (isShortConstantScan(op))
    return {scanAsReduction(b, op), op.getOutputs()[1]};

  Value input = op.getInputs()[0];
  uint64_t dimension = op.getDimension();
  Extents extents = b.extentsOf(input), rows = without(extents, dimension);
  b.requireEqual(extents, b.extentsOf(op.getOutputs()[0]));
  b.requireEqual(rows, b.extentsOf(op.getOutputs()[1]));
  Value zero = b.index(0), one = b.index(1);
  Value length = b.index(extents[dimension]);
  // A loop of at most one step stands for a test that the rows are not empty.
  Value once = arith::MinSIOp::create(b, length, one);

  auto scanRow = [&](const Values &row, Values outputs) {
    Values start = along(row, dimension, zero);
    Value first = op.getInclusive()
                      ? tensor::ExtractOp::create(b, input, start)
                      : tensor::ExtractOp::create(b, outputs[1], row);
    Value totals = tensor::InsertOp::create(b, first, outputs[0], start);
    Values ends = b.loop(
        one, length, one, {totals, outputs[1], first},
        [&](Value i, Values now) {
          Value from = op.getInclusive() ? i : arith::SubIOp::create(b, i, one);
          Value element =
              tensor::ExtractOp::create(b, input, along(row, dimension, from));
          Value total = b.apply(op.getRegion(), {now[2], element});
          return Values{tensor::InsertOp::create(b, total, now[0],
                                                 along(row, dimension, i)),
                        tensor::InsertOp::create(b, total, now[1], row), total};
        });
    return Values{ends[0], ends[1]};
  };
  return b.loop(zero, once, one, op.getOutputs(), [&](Value, Values outputs) {
    return b.loopNest(rows, outputs, scanRow);
  });
}

Values lower(TensorBuilder &b, tm::ScatterOp op) {
  Value updates = op.getInputs()[0], indices = op.getInputs()[1];
  Extents extents = b.extentsOf(updates);
  Extents bounds = b.extentsOf(op.getOutputs()[0]);
  b.requireEqual(extents[0], b.extentsOf(indices)[0]);
  return b.loopNest(extents, op.getOutputs(), [&](Values from, Values now) {
    Values to(bounds.size() + 1 - from.size(), b.index(0));
    llvm::append_range(to, llvm::drop_begin(from));
    for (auto [column, dimension] : llvm::enumerate(op.getDimensionMap())) {
      Value offset = tensor::ExtractOp::create(
          b, indices, ValueRange{from[0], b.index(column)});
      to[dimension] =
          arith::AddIOp::create(b, to[dimension], b.toIndex(offset));
    }
    for (auto [position, bound] : llvm::zip(to, bounds))
      b.requireInRange(position, bound);
    Value combined =
        b.apply(op.getRegion(), {tensor::ExtractOp::create(b, updates, from),
                                 tensor::ExtractOp::create(b, now[0], to)});
    return Values{tensor::InsertOp::create(b, combined, now[0], to)};
  });
}

/// A stable, bottom-up merge sort of one row of each of a sort's outputs.
struct RowSorter {
  TensorBuilder &b;
  tm::SortOp op;
  Values row;
  Value length;
  Value zero = b.index(0), one = b.index(1);
  Value last = arith::SubIOp::create(b, length, one);

  Value read(Value tensor, Value index) {
    Value inside = arith::MinSIOp::create(b, index, last);
    return tensor::ExtractOp::create(b, tensor,
                                     along(row, op.getDimension(), inside));
  }

  /// Merges the two runs of `width` elements at `begin` into `spares`.
  Values merge(ValueRange tensors, Values spares, Value begin, Value width) {
    auto advance = [&](Value from) -> Value {
      return arith::MinSIOp::create(b, arith::AddIOp::create(b, from, width),
                                    length);
    };
    Value middle = advance(begin), end = advance(middle);
    spares.append({begin, middle});
    Values merged = b.loop(begin, end, one, spares, [&](Value to, Values now) {
      Value right = now.pop_back_val(), left = now.pop_back_val();
      Values pairs;
      for (Value tensor : tensors)
        pairs.append({read(tensor, left), read(tensor, right)});
      Value hasLeft = arith::CmpIOp::create(b, Predicate::slt, left, middle);
      Value leftWins =
          arith::AndIOp::create(b, hasLeft, b.apply(op.getRegion(), pairs));
      Value takesLeft = arith::OrIOp::create(
          b, leftWins, arith::CmpIOp::create(b, Predicate::sge, right, end));
      for (auto [i, spare] : llvm::enumerate(now)) {
        Value taken = arith::SelectOp::create(b, takesLeft, pairs[2 * i],
                                              pairs[2 * i + 1]);
        spare = tensor::InsertOp::create(b, taken, spare, to);
      }
      now.push_back(arith::SelectOp::create(
          b, takesLeft, arith::AddIOp::create(b, left, one), left));
      now.push_back(arith::SelectOp::create(
          b, takesLeft, right, arith::AddIOp::create(b, right, one)));
      return now;
    });
    merged.pop_back_n(2);
    return merged;
  }

  /// Doubles the length of the sorted runs. `state` is the tensors, and then a
  /// spare row for each.
  Values mergeAll(ValueRange state, Value width) {
    ValueRange tensors = state.take_front(state.size() / 2);
    Values spares =
        b.loop(zero, length, arith::AddIOp::create(b, width, width),
               state.drop_front(tensors.size()), [&](Value begin, Values now) {
                 return merge(tensors, now, begin, width);
               });
    Values next = b.loop(zero, length, one, tensors, [&](Value i, Values now) {
      for (auto [tensor, spare] : llvm::zip(now, spares))
        tensor =
            tensor::InsertOp::create(b, tensor::ExtractOp::create(b, spare, i),
                                     tensor, along(row, op.getDimension(), i));
      return now;
    });
    next.append(spares);
    return next;
  }

  Values sort(ValueRange state) {
    Value highest = arith::IndexCastOp::create(
        b, b.getI64Type(), arith::MaxSIOp::create(b, last, zero));
    Value zeros = b.toIndex(math::CountLeadingZerosOp::create(b, highest));
    Value rounds = arith::SubIOp::create(b, b.index(64), zeros);
    return b.loop(zero, rounds, one, state, [&](Value round, Values now) {
      return mergeAll(now, arith::ShLIOp::create(b, one, round));
    });
  }
};

Values lower(TensorBuilder &b, tm::SortOp op) {
  Extents extents = b.extentsOf(op.getOutputs()[0]);
  OpFoldResult length = extents[op.getDimension()];
  Values state = op.getOutputs();
  for (Value output : op.getOutputs()) {
    b.requireEqual(extents, b.extentsOf(output));
    state.push_back(b.empty(length, getElementTypeOrSelf(output)));
  }
  state = b.loopNest(without(extents, op.getDimension()), state,
                     [&](Values row, Values now) {
                       return RowSorter{b, op, row, b.index(length)}.sort(now);
                     });
  state.truncate(op.getOutputs().size());
  return state;
}

/// Offers the value and index in `now[2]` and `now[3]` to one slot of the best,
/// and carries on with the loser.
Values offer(TensorBuilder &b, tm::TopkOp op, ValueRange slot, Values now) {
  Value held[] = {tensor::ExtractOp::create(b, now[0], slot),
                  tensor::ExtractOp::create(b, now[1], slot)};
  Value beats = b.apply(op.getRegion(), {now[2], held[0]});
  Value ties = arith::CmpIOp::create(
      b, Predicate::eq, beats, b.apply(op.getRegion(), {held[0], now[2]}));
  Value isEarlier = arith::CmpIOp::create(b, Predicate::slt, now[3], held[1]);
  Value wins = arith::SelectOp::create(b, ties, isEarlier, beats);
  for (unsigned i : {0, 1}) {
    Value winner = arith::SelectOp::create(b, wins, now[2 + i], held[i]);
    now[i] = tensor::InsertOp::create(b, winner, now[i], slot);
    now[2 + i] = arith::SelectOp::create(b, wins, held[i], now[2 + i]);
  }
  return now;
}

Values lower(TensorBuilder &b, tm::TopkOp op) {
  uint64_t dimension = op.getDimension();
  Extents extents = b.extentsOf(op.getInputs()[0]);
  Extents best = b.extentsOf(op.getOutputs()[0]);
  b.requireEqual(extents, b.extentsOf(op.getInputs().back()));
  b.requireEqual(best, b.extentsOf(op.getOutputs()[1]));
  b.requireEqual(without(extents, dimension), without(best, dimension));
  Value zero = b.index(0), one = b.index(1), slots = b.index(best[dimension]);
  return b.loopNest(extents, op.getOutputs(), [&](Values position, Values now) {
    for (Value input : op.getInputs())
      now.push_back(tensor::ExtractOp::create(b, input, position));
    if (op.getInputs().size() == 1)
      now.push_back(arith::IndexCastOp::create(b, getElementTypeOrSelf(now[1]),
                                               position[dimension]));
    now = b.loop(zero, slots, one, now, [&](Value slot, Values carried) {
      position[dimension] = slot;
      return offer(b, op, position, carried);
    });
    now.truncate(2);
    return now;
  });
}

Value convert(TensorBuilder &b, Value real, Type type) {
  return convertScalarToDtype(b, b.getLoc(), real, type, false);
}

/// The batched product of `left` and `right`, or of its transpose, in `type`.
Value multiply(TensorBuilder &b, Value left, Value right, bool isTransposed,
               Type type) {
  Extents extents = b.extentsOf(left);
  unsigned rank = extents.size();
  extents.back() = b.extentsOf(right)[rank - 1 - isTransposed];
  auto batched = [&](unsigned row, unsigned column) {
    auto loops = llvm::to_vector(llvm::seq(rank - 2));
    loops.append({row, column});
    return AffineMap::getMultiDimMapWithTargets(rank + 1, loops,
                                                b.getContext());
  };
  unsigned m = rank - 2, n = rank - 1, k = rank;
  return b.generic(
      {left, right}, b.filled(extents, b.real(type, 0)),
      {batched(m, k), isTransposed ? batched(n, k) : batched(k, n),
       batched(m, n)},
      [&](ValueRange x) {
        Value factor = convert(b, x[0], type);
        return arith::AddFOp::create(
            b, x[2], arith::MulFOp::create(b, factor, convert(b, x[1], type)));
      });
}

Value scaleOf(TensorBuilder &b, tm::AttentionOp op, Type type) {
  if (op.getScale())
    return b.real(type, op.getScale()->convertToDouble());
  OpFoldResult depth = b.extentsOf(op.getInputs()[0]).back();
  if (std::optional<int64_t> known = getConstantIntValue(depth))
    return b.real(type, 1 / std::sqrt(double(*known)));
  Value count = arith::IndexCastOp::create(b, b.getI64Type(), b.index(depth));
  return math::RsqrtOp::create(b, arith::SIToFPOp::create(b, type, count));
}

Value addMask(TensorBuilder &b, Value scores, Value mask, Value init) {
  ArrayRef<int64_t> shape = cast<ShapedType>(mask.getType()).getShape();
  AffineMap all = b.getMultiDimIdentityMap(shape.size()), broadcast = all;
  for (auto [dimension, extent] : llvm::enumerate(shape))
    if (extent == 1)
      broadcast = broadcast.dropResult(dimension).insertResult(
          b.getAffineConstantExpr(0), dimension);
  Type type = getElementTypeOrSelf(scores);
  Value zero = b.real(type, 0), lowest = b.real(type, -INFINITY);
  return b.generic(
      {scores, mask}, init, {all, broadcast, all}, [&](ValueRange x) {
        Value term = x[1].getType().isInteger()
                         ? arith::SelectOp::create(b, x[1], zero, lowest)
                         : convert(b, x[1], type);
        return arith::AddFOp::create(b, x[0], term);
      });
}

Values lower(TensorBuilder &b, tm::AttentionOp op) {
  ValueRange inputs = op.getInputs();
  Value output = op.getOutputs()[0];
  Type given = getElementTypeOrSelf(output);
  Type type = given.isF64() ? given : b.getF32Type();
  bool hasMask = inputs.size() == 4;

  Value scores = multiply(b, inputs[0], inputs[1], /*isTransposed=*/true, type);
  Extents extents = b.extentsOf(scores);
  AffineMap all = b.getMultiDimIdentityMap(extents.size());
  Value init = b.empty(extents, type), scale = scaleOf(b, op, type);
  scores = b.generic(scores, init, {all, all}, [&](ValueRange x) {
    return arith::MulFOp::create(b, x[0], scale);
  });
  if (hasMask)
    scores = addMask(b, scores, inputs[3], init);
  Value shares = b.softmax(scores, extents.size() - 1, hasMask);
  Value result = multiply(b, shares, inputs[2], /*isTransposed=*/false, type);
  if (type == given)
    return {b.castTo(output.getType(), result)};
  return {b.generic(result, output, {all, all},
                    [&](ValueRange x) { return convert(b, x[0], given); })};
}

struct LowerTmTensor : impl::LowerTmTensorPassBase<LowerTmTensor> {
  void runOnOperation() override {
    getOperation().walk([](Operation *any) {
      llvm::TypeSwitch<Operation *>(any)
          .Case<tm::AttentionOp, tm::ScanOp, tm::ScatterOp, tm::SortOp,
                tm::TopkOp>([](auto op) {
            TensorBuilder builder(op);
            op->replaceAllUsesWith(lower(builder, op));
            op.erase();
          });
    });
  }
};

} // namespace
} // namespace kiln
