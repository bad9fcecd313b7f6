// Where a register tile finds a contraction's factors.

#ifndef KILN_COMPILER_KERNEL_CONTRACTION_OPERANDS_H
#define KILN_COMPILER_KERNEL_CONTRACTION_OPERANDS_H

#include "compiler/kernel/contraction/Microkernel.h"
#include "compiler/kernel/schedule/Stage.h"

namespace kiln {

/// `count` tiles, panels or rows, from `first` on.
struct Span {
  Expr first, count;
};

/// The left factor: read in place if it lies so that it can be, and otherwise
/// packed, a block of rows at a time.
class LeftOperand {
public:
  /// `value` is in terms of `row` and `depth`.
  LeftOperand(TileFormat format, Expr value, Expr row, ArrayRef<Expr> depth);

  bool isInPlace() const { return inPlace; }
  /// Makes room to pack this many rows.
  void reserve(KernelBuilder &builder, Expr rows);
  void pack(KernelBuilder &builder, Span rows);
  /// The row must be among those last packed.
  Place rowAt(Expr index) const;

  SmallVector<DepthLevel, 3> levels;

private:
  TileFormat format;
  Expr value, row;
  Exprs depth;
  bool inPlace = false;
  /// The start of `row`.
  Place start;
};

/// The columns of one panel.
struct PanelColumns {
  /// The last is that of the lanes.
  Exprs vars;
  /// Where a column lies in the panel.
  Expr vector, lane;
  /// What the contraction's columns are there.
  Exprs values;
};

/// The right factor, in panels. Where the columns are static and fill a vector,
/// each that would pass the last one steps back; otherwise the last panel is
/// narrower.
class RightOperand {
public:
  /// If `isPackedEarly`, packs now, in the factors' format. Where that is
  /// narrower than the tile's, what is left to do at run time is to widen each
  /// panel.
  RightOperand(KernelBuilder &builder, const Tile &tile, const Factors &factors,
               const Contraction &contraction, bool isPackedEarly);

  /// Makes room to pack this many panels.
  void reserve(KernelBuilder &builder, Expr panels);
  void pack(KernelBuilder &builder, Span panels);
  /// The panel must be among those last packed.
  Place panelAt(Expr index) const;
  /// Those in the panel's first `vectors`. Adds statements only if the columns
  /// are dynamic.
  PanelColumns columnsOf(KernelBuilder &builder, Expr panel,
                         int64_t vectors) const;

  bool needsPacking() const {
    return !weights || stored.format.right != tile.format.right;
  }
  /// Has the tiles of a block fetch, each a part, as many weights again as lie
  /// in `chunk` of a panel, from its end on.
  void prefetch(KernelBuilder &builder, TileOperands &operands, Expr panel,
                Span chunk, Expr part, int64_t parts) const;

  Expr panelCount;
  /// Of each panel.
  Expr steps;

private:
  /// The store that fills panel `index`, which starts at `position`.
  Stage packing(KernelBuilder &builder, Expr index, Expr position) const;

  Tile tile, stored;
  Expr value;
  Exprs columns, depth;
  /// Panels for each value of the columns but the last.
  Expr panelsAcross;
  /// The start of panel 0 for tiles, and as it is packed at compile time.
  Place start;
  std::optional<Place> weights;
};

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CONTRACTION_OPERANDS_H
