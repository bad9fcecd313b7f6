#ifndef KILN_COMPILER_KERNEL_CONTRACTION_PRODUCT_H
#define KILN_COMPILER_KERNEL_CONTRACTION_PRODUCT_H

#include "compiler/kernel/contraction/Operands.h"

namespace kiln {

/// Adds the statements that compute blocks of a contraction, and store what is
/// made of each sum. Whoever uses it binds the batch variables and chooses
/// blocks.
class Product {
public:
  /// The store's value holds the contraction's reduction.
  Product(KernelBuilder &builder, Contraction contraction, Store store);

  Expr tileCount() const { return tiles; }
  Expr panelCount() const { return right->panelCount; }
  const Tile &tile() const { return shape; }
  bool packsLeft() const { return !left->isInPlace(); }
  bool packsRight() const { return right->needsPacking(); }
  /// Whether the sums go from their registers straight through the epilogue.
  bool isFused() const { return fused; }
  double panelBytes() const;
  /// What one tile reads of the left factor that the next does not.
  double tileBytes() const;
  /// For one tile of one panel.
  double tileCycles() const;

  /// Sets the most tiles and panels in a block. Comes before what follows.
  void reserve(int64_t blockTiles, Expr blockPanels);
  /// Where `isStale` is false, the thread packed the same block last time.
  void packLeft(Span block, Expr isStale);
  void packRight(Span panels) { right->pack(builder, panels); }
  /// Both must have been packed. If `depthLimit` is not null, the depth has one
  /// variable and the sums may stop there, since all later products are zero.
  void multiply(Span block, Span panels, Expr depthLimit = {});

private:
  Expr startOf(Expr tile) const;
  Span rowsOf(Span block);
  Stage stageOver(Span rows, const PanelColumns &columns, Store what) const;
  /// `multiply`, for the first `vectors` of each panel.
  void multiplyVectors(Span block, Span panels, int64_t vectors,
                       Expr depthLimit);
  /// That, for a fused product.
  void multiplyInRegisters(Span block, Span panels, int64_t vectors,
                           Expr depthLimit);
  /// That, for one panel of any other.
  void multiplyPanel(Span block, Expr panel, int64_t vectors, Expr depthLimit);
  void prefetchEpilogue(Span rows, const PanelColumns &at);
  TileOperands chunkOperands(Expr panel, Expr offset, Expr done,
                             Expr count) const;
  void callTile(Expr tile, Expr firstRow, Expr skipped, TileOperands operands);

  /// How much of the outermost depth to take at a time.
  Expr chunkLength() const;
  /// Null unless tiles can write their sums where they belong. Those of a
  /// ragged last panel never can.
  Expr directStride() const;
  /// Whether the last panel has statements of its own.
  bool isLastApart() const;
  /// Whether the last panel's tile is wider than its columns.
  bool isRagged() const;

  KernelBuilder &builder;
  ExprPool &pool;
  Exprs columns;
  /// All the contraction's rows, as one.
  Expr row;
  /// Stands for a finished sum in `epilogue`.
  Expr total;
  Store epilogue;
  Expr init;
  Tile shape;
  Expr tiles;
  /// How many tiles have the whole height; the rest are one row shorter.
  Expr fullTiles;
  bool fused = false;
  bool mayTreatLastApart = false;
  /// The result is not contiguous along the columns.
  bool isTransposed = false;
  std::optional<LeftOperand> left;
  std::optional<RightOperand> right;
  int64_t blockTiles = 1;
  BufferId sums = 0;
};

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CONTRACTION_PRODUCT_H
