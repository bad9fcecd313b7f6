#include "compiler/kernel/winograd/Convolution.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"

namespace kiln {
namespace {

/// The method also costs compile time, data and accuracy, so it must win
/// clearly.
constexpr double kMaxShare = 0.75;

/// A register tile with fewer rows waits on its own sums.
constexpr double kMinTiles = 4;

double cyclesOf(const Target &target, const Convolution &conv) {
  double lanes = target.vectorBytes / 4.0,
         points = (conv.side + 2) * (conv.side + 2);
  double channels = estimateTrips(conv.channel),
         filters = estimateTrips(conv.filter);
  double tiles =
      estimateTrips(conv.images) * conv.tilesAlong(0) * conv.tilesAlong(1);
  double products =
      std::max(tiles, kMinTiles) * points * channels * filters / (2 * lanes);
  double fetches = points * channels * filters * 4 / target.memoryBytesPerCycle;
  double transforms = tiles * (points * (channels + filters) / lanes * 4 + 200);
  return std::max(products, fetches) + std::min(products, fetches) / 4 +
         transforms;
}

/// Pairs each tap with the row variable that moves the same way.
bool findAxes(Convolution &conv) {
  const Contraction &c = conv.contraction;
  Expr position = c.left[1];
  Exprs rows = c.rows;
  for (int axis : {0, 1}) {
    Expr tap = conv.tap[axis] = c.depth[axis], stride = strideOf(position, tap);
    auto *pixel = llvm::find_if(
        rows, [&](Expr var) { return strideOf(position, var) == stride; });
    if (!extentOf(tap).isConst(3) || !constantOf(stride) ||
        pixel == rows.end() || !extentOf(*pixel).is(Op::Const))
      return false;
    conv.pixel[axis] = *pixel;
    rows.erase(pixel);
  }
  conv.batch = c.batch;
  for (Expr var : rows)
    (isStatic(var) ? conv.images : conv.batch).push_back(var);
  return true;
}

} // namespace

std::optional<Convolution> matchWinograd(KernelBuilder &builder,
                                         const Stage &stage) {
  if (builder.options.strictFp || !builder.options.dataTiling ||
      builder.leanness > 0)
    return std::nullopt;
  std::optional<Contraction> c =
      matchContraction(stage.store.value, stage.vars, builder.constants);
  if (!c || c->depth.size() != 3 || c->columns.size() != 1 ||
      c->left->type != Scalar::F32 || !c->left.is(Op::Load) ||
      !guardOf(c->left).isTrue() || stage.store.value->contains(Op::Check) ||
      c->left[1]->contains(Op::Load) || !builder.constants.isConstant(c->right))
    return std::nullopt;
  Convolution conv{
      .contraction = *c, .channel = c->depth[2], .filter = c->columns[0]};
  if (!findAxes(conv) || !extentOf(conv.channel).is(Op::Const) ||
      constantOf(strideOf(c->left[1], conv.channel)) != 1 ||
      builder.constants.elementsReadBy(c->right) <
          estimateTrips(c->right->freeVars))
    return std::nullopt;

  std::optional<Convolution> best;
  double bar = kMaxShare * estimateTrips(conv.images) *
               estimateTrips(conv.pixel) * estimateTrips(c->depth) *
               estimateTrips(conv.filter) / (builder.target.vectorBytes / 2.0);
  for (int64_t side : {2, 4}) {
    conv.side = side;
    conv.cycles = cyclesOf(builder.target, conv);
    if (conv.cycles < bar) {
      best = conv;
      bar = conv.cycles;
    }
  }
  return best;
}

} // namespace kiln
