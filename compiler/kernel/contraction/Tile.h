// The register tile of a contraction: how its factors lie in memory, and its
// size.

#ifndef KILN_COMPILER_KERNEL_CONTRACTION_TILE_H
#define KILN_COMPILER_KERNEL_CONTRACTION_TILE_H

#include "compiler/kernel/contraction/Contraction.h"
#include "compiler/kernel/schedule/KernelBuilder.h"

namespace kiln {

struct TileFormat {
  Scalar sum;
  /// The types of the elements in memory.
  Scalar left, right;
  /// If set, one step takes a 32-bit word of elements from each factor.
  std::optional<DotKind> dot;
  /// Otherwise, what takes `right` to `sum` if they differ.
  Op widening = Op::FloatCast;

  /// The elements of each factor that one step takes.
  int64_t group() const { return dot ? 4 / bytesOf(left) : 1; }
  /// The type that is loaded for them.
  Scalar leftWord() const { return dot ? Scalar::I32 : left; }
};

/// A contraction's factors, in the types of their format.
struct Factors {
  TileFormat format;
  Expr left, right;
  /// What each sum starts from.
  Expr init;
};

/// `isPackedEarly` says that `right` is packed at compile time.
Factors chooseFactors(const KernelBuilder &builder,
                      const Contraction &contraction, bool isPackedEarly);

/// A position in a buffer, in words.
struct Place {
  BufferId buffer;
  Expr position;
};

/// `right` is packed in panels. For each step, a panel has `width()` columns.
struct Tile {
  TileFormat format;
  int64_t rows = 1, vectors = 1, lanes = 1;
  /// So many vectors at the end of the last panel are not computed.
  int64_t trimmed = 0;

  int64_t width() const { return vectors * lanes; }
  /// Two vectors of bf16 share their words, which a shift and a mask widen.
  bool pairsVectors() const {
    return format.right == Scalar::BF16 && !format.dot && vectors % 2 == 0;
  }
  Scalar rightWord() const {
    return format.dot || pairsVectors() ? Scalar::I32 : format.right;
  }
  int64_t wordsPerStep() const {
    return pairsVectors() ? width() / 2 : width();
  }
  int64_t bytesPerStep() const { return wordsPerStep() * bytesOf(rightWord()); }

  /// Where a column lies in its step, counted in elements, or in groups of
  /// them.
  Expr slotOf(Expr vector, Expr lane) const;

  /// A column of `panel` at one step, widened unless it is for a Dot.
  Expr rightAt(Place panel, Expr step, Expr vector, Expr lane) const;

  /// One sum of the tile: `init`, and the products of the word `left` with a
  /// column of `panel`, over `depth`.
  Expr sum(Expr init, Expr left, Place panel, Expr vector, Expr lane,
           ArrayRef<Expr> depth, bool isStrict) const;

  /// How many steps may share an iteration.
  unsigned unrollOn(const Target &target) const;

  /// For `height` rows of one panel.
  double cycles(const Target &target, int64_t height, double steps) const;
};

/// The ways in which tiles may fit a result that they do not divide.
struct Fitting {
  /// The rows are shared among tiles of two neighbouring heights.
  bool mixesHeights;
  /// The last panel has a narrower tile.
  bool trims;
  /// A vector has more lanes than there are columns.
  bool pads;
};

/// The fastest tile that fits the registers.
Tile chooseTile(const Target &target, TileFormat format, Expr rows,
                Expr columns, double steps, Fitting fitting);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CONTRACTION_TILE_H
