#include "compiler/kernel/schedule/Pieces.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

#include <set>

namespace kiln {
namespace {

/// A shorter piece of the innermost loop fills no vector.
constexpr int64_t kMinInnerPiece = 4;

/// In an outer loop a test costs little, unless it keeps loads from being
/// transposed together. But each part still costs a load.
constexpr size_t kMinOuterPieces = 4, kMaxPieces = 64;

/// Both ends, and each value of `var` at which a test of it alone changes.
std::set<int64_t> edgesOf(Expr value, Expr var) {
  int64_t extent = extentOf(var)->value;
  std::set<int64_t> edges{0, extent};
  for (Expr test : collect(value, Op::Compare)) {
    bool isStrict = test->value == Predicate::ICMP_SLT;
    if (test[0]->type != Scalar::I64 ||
        (!isStrict && test->value != Predicate::ICMP_SLE))
      continue;
    // The test holds where this is negative.
    Expr margin = test[0] - test[1] - int(!isStrict);
    if (std::optional<int64_t> rising = constantOf(var - margin))
      edges.insert(std::clamp<int64_t>(*rising, 0, extent));
    if (std::optional<int64_t> falling = constantOf(var + margin + 1))
      edges.insert(std::clamp<int64_t>(*falling, 0, extent));
  }
  return edges;
}

} // namespace

SmallVector<Stage> cutAtEdges(const Stage &stage) {
  Expr value = stage.store.value;
  if (stage.vars.empty() || value->containsLoop() ||
      !value->contains(Op::Compare) || !llvm::all_of(stage.vars, isStatic))
    return {};
  bool isStraight = llvm::all_of(collect(value, Op::Load), [&](Expr read) {
    Expr stride = strideOf(read[1], stage.vars.back());
    return guardOf(read).isTrue() || (stride && stride->range.within(0, 1));
  });
  for (Expr var : llvm::reverse(stage.vars)) {
    std::set<int64_t> edges = edgesOf(value, var);
    bool isInner = var == stage.vars.back();
    size_t count = edges.size() - 1;
    if (count < (isInner || !isStraight ? 2 : kMinOuterPieces) ||
        count > kMaxPieces)
      continue;
    SmallVector<Stage> pieces;
    for (auto [first, end] : llvm::zip(edges, llvm::drop_begin(edges))) {
      if (isInner && end - first < kMinInnerPiece)
        break;
      Expr offset = var.pool().var(end - first);
      pieces.push_back(*changeVars(stage, var, offset + first, offset));
    }
    if (pieces.size() == count)
      return pieces;
  }
  return {};
}

} // namespace kiln
