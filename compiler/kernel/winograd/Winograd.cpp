#include "compiler/kernel/winograd/Winograd.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/contraction/Product.h"
#include "compiler/kernel/schedule/Invariants.h"
#include "compiler/kernel/schedule/Loops.h"
#include "compiler/kernel/winograd/Convolution.h"
#include "compiler/kernel/winograd/Transforms.h"

#include <cmath>

namespace kiln {
namespace {

/// The most that a tile's sum of squares may exceed that of a pixel which one
/// of its results reads.
constexpr double kMaxSpread = 2048;

/// A block has enough tiles to reuse each weight, however large they are.
constexpr int64_t kMinBlockTiles = 18, kMaxBlockTiles = 27;
constexpr int64_t kMaxGroupFilters = 96, kMinGroupFilters = 32;

/// Keeps the tiles of a block out of each other's cache sets.
constexpr int64_t kTilePadding = 16;

int64_t groupFiltersOf(int64_t filters) {
  for (int64_t size = kMaxGroupFilters; size >= kMinGroupFilters; size -= 16)
    if (filters % size == 0)
      return size;
  return filters;
}

/// A unit is a block of tiles by a group of filters.
class WinogradWriter {
public:
  WinogradWriter(KernelBuilder &builder, const Convolution &conv,
                 const Store &store);

  void write();

private:
  /// Where one tile of the block lies.
  struct TileSite {
    Expr index;
    /// What `conv.images` are there.
    Exprs images;
    /// Its first result, and how many of them lie inside the image.
    std::array<Expr, 2> first, count;
  };

  TileSite locate(Expr index);
  /// The input of a tile, where rows and columns past the image repeat its
  /// last.
  Expr pixelOf(const TileSite &site, Expr y, Expr x, Expr channel);
  /// `e`, which is in the convolution's terms, for one result of a tile.
  Expr inTile(Expr e, const TileSite &site, Expr y, Expr x, Expr filter);
  /// For `count` lines of `length` channels, stores the transform of those
  /// read.
  using Access =
      llvm::function_ref<Expr(Expr line, int64_t step, Expr channel)>;
  void addPass(int64_t count, int64_t length, bool isOfInputs, Access read,
               BufferId buffer, Access address);
  void transformInputs(const TileSite &site);
  void judgeInputs(const TileSite &site);
  Expr transformedWeights(Expr y, Expr x, Expr filter);
  void multiply();
  void transformProducts(const TileSite &site);
  void finishTile(const TileSite &site);
  Expr read(BufferId buffer, Expr position) {
    return load(pool, Scalar::F32, buffer, position);
  }

  KernelBuilder &builder;
  ExprPool &pool;
  const Convolution &conv;
  Store store;
  Transforms transforms;
  int64_t side, span, channels, filters, blockTiles;
  /// Of `conv.images`, and then the tiles down and across.
  Exprs tileCounts;
  Expr block, group, firstTile;
  /// By tile, point and channel or filter; and the distances between tiles.
  BufferId inputs, products;
  int64_t inputStride, productStride;
  /// For one tile: what lies between two passes, and its results.
  BufferId halfway, results;
  /// For each tile, whether its transform can be trusted.
  BufferId verdicts;
};

WinogradWriter::WinogradWriter(KernelBuilder &builder, const Convolution &conv,
                               const Store &store)
    : builder(builder), pool(builder.pool), conv(conv), store(store),
      transforms(conv.side), side(conv.side), span(transforms.inputs()),
      channels(extentOf(conv.channel)->value),
      filters(groupFiltersOf(extentOf(conv.filter)->value)),
      tileCounts(extentsOf(conv.images)),
      inputStride(span * span * channels + kTilePadding),
      productStride(span * span * filters + kTilePadding) {
  tileCounts.append(
      {pool.index(conv.tilesAlong(0)), pool.index(conv.tilesAlong(1))});
  int64_t tiles = productOf(pool, tileCounts)->value;
  int64_t most = std::clamp<int64_t>(builder.target.l2Bytes / 4 /
                                         (inputStride + productStride),
                                     kMinBlockTiles, kMaxBlockTiles);
  // An even number of blocks suits threads. The last block steps back.
  int64_t blocks =
      2 * tiles < 3 * most ? 1 : 2 * llvm::divideNearest(tiles, 2 * most);
  blockTiles = llvm::divideCeil(tiles, blocks);
  block = pool.var(llvm::divideCeil(tiles, blockTiles));
  group = pool.var(extentOf(conv.filter)->value / filters);
  firstTile = minOf(block * blockTiles, pool.index(tiles - blockTiles));

  auto floats = [&](int64_t count) {
    return builder.scratch(Scalar::F32, pool.index(count));
  };
  inputs = floats(blockTiles * inputStride);
  products = floats(blockTiles * productStride);
  halfway = floats(span * span * std::max(channels, filters));
  results = floats(side * side * filters);
  verdicts = builder.scratch(Scalar::I1, pool.index(blockTiles));
}

WinogradWriter::TileSite WinogradWriter::locate(Expr index) {
  TileSite site{index, delinearize(firstTile + index, tileCounts)};
  for (auto [place, count] : llvm::zip(site.images, tileCounts))
    place = builder.let(place, 0, count - 1);
  for (int axis : {1, 0}) {
    Expr extent = extentOf(conv.pixel[axis]), whole = pool.index(side);
    site.first[axis] = site.images.pop_back_val() * side;
    site.count[axis] = builder.let(minOf(whole, extent - site.first[axis]),
                                   (extent->value - 1) % side + 1, whole);
  }
  return site;
}

Expr WinogradWriter::inTile(Expr e, const TileSite &site, Expr y, Expr x,
                            Expr filter) {
  Exprs from = conv.images, to = site.images;
  from.append({conv.pixel[0], conv.pixel[1], conv.filter});
  to.append({site.first[0] + y, site.first[1] + x, group * filters + filter});
  return substitute(e, from, to);
}

Expr WinogradWriter::pixelOf(const TileSite &site, Expr y, Expr x,
                             Expr channel) {
  Expr zero = pool.index(0);
  Expr pixel = substitute(conv.contraction.left,
                          {conv.tap[0], conv.tap[1], conv.channel},
                          {zero, zero, channel});
  return inTile(pixel, site, minOf(y, site.count[0] + 1),
                minOf(x, site.count[1] + 1), zero);
}

void WinogradWriter::addPass(int64_t count, int64_t length, bool isOfInputs,
                             Access read, BufferId buffer, Access address) {
  Expr line = pool.var(count), channel = pool.var(length);
  Exprs values;
  for (int64_t step = 0; step < span; ++step)
    values.push_back(read(line, step, channel));
  values =
      isOfInputs ? transforms.ofInputs(values) : transforms.ofProducts(values);
  Nest nest{{{line}, {channel, builder.target.vectorBytes / 4}}};
  for (auto [step, value] : llvm::enumerate(values))
    nest.stores.push_back({buffer, address(line, step, channel), value});
  builder.add(std::move(nest));
}

void WinogradWriter::transformInputs(const TileSite &site) {
  addPass(
      span, channels, true,
      [&](Expr x, int64_t y, Expr c) {
        return pixelOf(site, pool.index(y), x, c);
      },
      halfway,
      [&](Expr x, int64_t y, Expr c) { return (y * span + x) * channels + c; });
  addPass(
      span, channels, true,
      [&](Expr y, int64_t x, Expr c) {
        return read(halfway, (y * span + x) * channels + c);
      },
      inputs,
      [&](Expr y, int64_t x, Expr c) {
        return site.index * inputStride + (y * span + x) * channels + c;
      });
}

/// Each result reads one of the four pixels in the middle of its tile.
void WinogradWriter::judgeInputs(const TileSite &site) {
  Expr y = pool.var(span), x = pool.var(span), channel = pool.var(channels);
  Expr zero = pool.real(Scalar::F32, 0);
  auto energy = [&](Expr atY, Expr atX, ArrayRef<Expr> vars) {
    Expr pixel = pixelOf(site, atY, atX, channel);
    return reduce(Op::Add, zero, pixel * pixel, vars);
  };
  Expr all = energy(y, x, {y, x, channel});
  Expr isEven = less(all, literal(all, INFINITY));
  for (int64_t i = side / 2; i <= side / 2 + (side > 2); ++i)
    for (int64_t j = side / 2; j <= side / 2 + (side > 2); ++j)
      isEven =
          isEven &
          atMost(all, kMaxSpread * energy(minOf(pool.index(i), site.count[0]),
                                          minOf(pool.index(j), site.count[1]),
                                          channel));
  builder.add(Nest{.stores = {{verdicts, site.index, isEven}},
                   .reductionLanes = builder.target.vectorBytes / 4,
                   .reductionUnroll = 4});
}

Expr WinogradWriter::transformedWeights(Expr y, Expr x, Expr filter) {
  SmallVector<Bits, 18> bits;
  for (double factor : transforms.tapFactors())
    bits.push_back(fromDouble(Scalar::F32, factor));
  BufferId factors = builder.constants.addValues(Scalar::F32, bits);
  auto transform = [&](Expr taps, Expr tap, Expr point) {
    Expr sum;
    for (int64_t i = 0; i < 3; ++i) {
      Expr term =
          substitute(taps, tap, pool.index(i)) * read(factors, point * 3 + i);
      sum = sum ? sum + term : term;
    }
    return sum;
  };
  Expr weights =
      substitute(conv.contraction.right, conv.filter, group * filters + filter);
  return transform(transform(weights, conv.tap[1], x), conv.tap[0], y);
}

/// At each point, a matmul of tiles by channels with channels by filters.
void WinogradWriter::multiply() {
  Expr y = pool.var(span), x = pool.var(span), point = y * span + x;
  Expr tile = pool.var(blockTiles), filter = pool.var(filters),
       zero = pool.index(0);
  Contraction c{.left = read(inputs, tile * inputStride + point * channels +
                                         conv.channel),
                .right = transformedWeights(y, x, filter),
                .rows = {tile},
                .columns = {filter},
                .depth = {conv.channel}};
  c.reduction = reduce(Op::Add, literal(c.left, 0), c.left * c.right, c.depth);
  Product product(
      builder, c,
      {products, tile * productStride + point * filters + filter, c.reduction});
  product.reserve(product.tileCount()->value, product.panelCount());
  builder.forEach(pool.index(span * span), [&](Expr index) {
    builder.add(Let{y, floorDiv(index, span)});
    builder.add(Let{x, floorMod(index, span)});
    product.packRight({zero, product.panelCount()});
    product.multiply({zero, product.tileCount()}, {zero, product.panelCount()});
  });
  builder.facts.tileSizes = {side,
                             side,
                             blockTiles,
                             filters,
                             product.tile().rows,
                             product.tile().width()};
  builder.facts.vectorLanes = product.tile().lanes;
}

void WinogradWriter::transformProducts(const TileSite &site) {
  addPass(
      span, filters, false,
      [&](Expr x, int64_t y, Expr f) {
        return read(products,
                    site.index * productStride + (y * span + x) * filters + f);
      },
      halfway,
      [&](Expr x, int64_t y, Expr f) { return (y * span + x) * filters + f; });
  addPass(
      side, filters, false,
      [&](Expr y, int64_t x, Expr f) {
        return read(halfway, (y * span + x) * filters + f);
      },
      results,
      [&](Expr y, int64_t x, Expr f) { return (y * side + x) * filters + f; });
}

void WinogradWriter::finishTile(const TileSite &site) {
  const Contraction &c = conv.contraction;
  Expr y = pool.var(site.count[0]), x = pool.var(site.count[1]),
       filter = pool.var(filters);
  Expr position = (y * side + x) * filters + filter;
  // Whatever is not finite among the weights reaches a corner of the tile.
  BufferId isFinite = builder.scratch(Scalar::I1, pool.index(1));
  Expr corners = pool.real(Scalar::F32, 0);
  for (int64_t corner :
       {int64_t(0), side - 1, side * (side - 1), side * side - 1})
    corners = corners + read(results, corner * filters + filter);
  corners = reduce(Op::Add, literal(corners, 0), corners, filter);
  builder.add(Nest{
      .stores = {{isFinite, pool.index(0),
                  less(apply(Op::Abs, corners), literal(corners, INFINITY))}},
      .reductionLanes = builder.target.vectorBytes / 4});
  Expr isTrusted = load(pool, Scalar::I1, verdicts, site.index) &
                   load(pool, Scalar::I1, isFinite, pool.index(0));
  builder.when(~isTrusted, [&] {
    Expr plain = reduce(Op::Add, literal(c.left, 0), c.left * c.right, c.depth);
    Stage stage{{y, x, filter},
                {results, position, inTile(plain, site, y, x, filter)}};
    unsigned lanes = builder.target.vectorBytes / 4;
    builder.add(Nest{{{y}, {x, 1, 2}, {filter, lanes, 4}},
                     {hoistConstants(builder, stage, filter).store}});
  });

  Expr sum = pool.carried(Scalar::F32), init = initOf(c.reduction);
  Expr value =
      replace(store.value, c.reduction, init.isConst(0) ? sum : sum + init);
  value = substitute(inTile(value, site, y, x, filter), sum,
                     read(results, position));
  addLoops(builder,
           {{y, x, filter},
            {store.buffer, inTile(store.address, site, y, x, filter), value}});
}

void WinogradWriter::write() {
  Exprs units = conv.batch;
  units.append({block, group});
  builder.splitIntoUnits(units, conv.cycles / estimateTrips({block, group}));
  Expr tiles = pool.index(blockTiles);
  builder.when(builder.isFirstUnit | equal(group, pool.index(0)), [&] {
    builder.forEach(tiles, [&](Expr index) {
      TileSite site = locate(index);
      transformInputs(site);
      judgeInputs(site);
    });
  });
  multiply();
  builder.forEach(tiles, [&](Expr index) {
    TileSite site = locate(index);
    transformProducts(site);
    finishTile(site);
  });
  builder.facts.family = "winograd";
}

} // namespace

bool scheduleWinograd(KernelBuilder &builder, const Stage &stage) {
  std::optional<Convolution> conv = matchWinograd(builder, stage);
  if (conv)
    WinogradWriter(builder, *conv, stage.store).write();
  return conv.has_value();
}

} // namespace kiln
