#include "compiler/kernel/contraction/Blocks.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/contraction/Product.h"

#include <cmath>

namespace kiln {
namespace {

/// A panel's trip from memory is hidden behind this many tiles, and its packing
/// at run time behind the larger number.
constexpr double kMinBlockTiles = 16, kMaxBlockTiles = 64;

/// Enough to share evenly among a few threads.
constexpr double kEnoughUnits = 16;

/// So many columns repay packing the left factor anew.
constexpr double kLongColumns = 96;

/// Where the result is transposed, vectors run along the rows as it is stored.
/// So only rows that lie evenly there count as such, and the others join the
/// batch.
void keepEvenRows(Contraction &c, Expr address) {
  Expr stride = strideOf(address, c.columns.back());
  if ((stride && stride.isConst(1)) || c.rows.empty())
    return;
  size_t first = c.rows.size() - 1;
  for (; first > 0; --first) {
    Expr inner = strideOf(address, c.rows[first]);
    if (!inner ||
        strideOf(address, c.rows[first - 1]) != inner * extentOf(c.rows[first]))
      break;
  }
  c.batch.append(c.rows.begin(), c.rows.begin() + first);
  c.rows.erase(c.rows.begin(), c.rows.begin() + first);
}

/// Only a single run of columns can have its last panel trimmed. So long runs
/// make a batch, if the left factor stays in cache for all of them.
void separateLongColumns(const Target &target, Contraction &c) {
  double leftBytes = estimateTrips(c.left->freeVars) * bytesOf(c.left->type);
  if (leftBytes > target.l2Bytes / 4.0 ||
      estimateTrips(c.columns.back()) < kLongColumns)
    return;
  c.batch.append(c.columns.begin(), c.columns.end() - 1);
  c.columns = {c.columns.back()};
}

/// `size` items cut into parts of at most `most`, which differ by one at most.
struct Parts {
  Parts(Expr size, int64_t most)
      : size(size), var(size.pool().var(ceilDiv(size, most))), most(most) {
    if (size.is(Op::Const))
      this->most = ceilDiv(size, extentOf(var))->value;
  }

  /// Once `var` is bound.
  Span span(KernelBuilder &builder) const {
    Expr count = extentOf(var), zero = builder.pool.index(0);
    if (count.isConst(1))
      return {zero, size};
    if (floorMod(size, most).isConst(0))
      return {var * most, zero + most};
    Expr first = builder.let(floorDiv(var * size, count), 0, size - 1);
    Expr end = floorDiv((var + 1) * size, count);
    int64_t least = size.is(Op::Const) ? size->value / count->value : 1;
    return {first, builder.let(end - first, least, zero + most)};
  }

  Expr size, var;
  int64_t most;
};

int64_t blockTilesOf(const Target &target, const Product &product,
                     double otherUnits) {
  double tiles = std::max(estimate(product.tileCount()), 1.0);
  double most = product.packsRight()
                    ? kMaxBlockTiles
                    : std::clamp(target.l2Bytes / 2.0 / product.tileBytes(),
                                 kMinBlockTiles, kMaxBlockTiles);
  if (!product.tileCount().is(Op::Const))
    return otherUnits < kEnoughUnits && !product.packsRight() ? 4 : most;
  double blocks = std::ceil(tiles / most);
  double least = product.packsRight() ? kMinBlockTiles : 2;
  // Each block packs the right factor anew.
  double enough = product.packsRight() ? kEnoughUnits / 2 : kEnoughUnits;
  while (blocks * otherUnits < enough && tiles / blocks >= 2 * least)
    blocks *= 2;
  return std::ceil(tiles / blocks);
}

} // namespace

void scheduleContraction(KernelBuilder &builder, Contraction contraction,
                         const Store &store) {
  keepEvenRows(contraction, store.address);
  separateLongColumns(builder.target, contraction);
  Product product(builder, contraction, store);
  // A fused tile sweeps several panels, which keeps its stores together.
  double group = product.isFused()
                     ? builder.target.l2Bytes / 8.0 / product.panelBytes()
                     : 1;
  Parts groups(product.panelCount(), std::clamp(group, 1.0, 1024.0));
  Exprs units = contraction.batch;
  Parts blocks(product.tileCount(),
               blockTilesOf(builder.target, product,
                            estimateTrips(units) * estimateTrips(groups.var)));
  units.append({blocks.var, groups.var});
  builder.splitIntoUnits(units,
                         product.tileCycles() * blocks.most * groups.most);

  product.reserve(blocks.most, builder.pool.index(groups.most));
  Span tiles = blocks.span(builder), panels = groups.span(builder);
  product.packLeft(tiles, builder.isFirstUnit |
                              equal(groups.var, builder.pool.index(0)));
  product.packRight(panels);
  product.multiply(tiles, panels);

  const Tile &tile = product.tile();
  builder.facts.family = "contraction";
  builder.facts.tileSizes = {blocks.most * tile.rows,
                             groups.most * tile.width(), tile.rows,
                             tile.width()};
  builder.facts.vectorLanes = tile.lanes;
}

} // namespace kiln
