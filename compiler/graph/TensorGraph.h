// The tensors of one function, each defined by an expression for its elements.

#ifndef KILN_COMPILER_GRAPH_TENSORGRAPH_H
#define KILN_COMPILER_GRAPH_TENSORGRAPH_H

#include "compiler/fold/ConstantTable.h"
#include "compiler/graph/Symbols.h"
#include "compiler/kernel/schedule/KernelBuilder.h"
#include "compiler/kernel/schedule/Stage.h"

#include <deque>

namespace kiln {

/// What a Load names. Here a Load has an index for each dimension.
using TensorId = BufferId;

/// How a stored tensor lies in memory.
struct Layout {
  /// The dimensions, outermost first.
  SmallVector<unsigned, 4> order;
  /// If not null, the tensor is surrounded by this value, which loads may read.
  Expr border;
  /// How wide the border is in each dimension.
  SmallVector<int64_t, 4> before, after;
};

/// What is known of a tensor that only pads another with a constant.
struct Padding {
  TensorId source;
  Expr value;
  SmallVector<int64_t, 4> before, after;
};

/// What is known of a tensor that is another, spread out over a third. Once
/// views are resolved, that is all zeros.
struct Spread {
  TensorId source, background;
  SmallVector<int64_t, 4> offsets, strides;
};

enum class Role : uint8_t {
  /// The host has it.
  Input,
  /// In the graph's ConstantTable.
  Constant,
  /// Written by a kernel. Until fusion, every other tensor that is in use.
  Stored,
  /// Its expression stands wherever it was loaded, or nothing needs it.
  Inlined,
};

struct Tensor {
  TensorId id;
  Scalar type;
  /// One for each dimension. An expression uses none whose extent is 1.
  Exprs vars;
  /// Null for an input, and for a constant of the module.
  Expr value;
  Role role = Role::Stored;
  Layout layout;
  std::optional<Padding> padding;
  std::optional<Spread> spread;
  /// The value that it stands for, if any.
  mlir::Value original;
  /// A launch for it goes before this op.
  mlir::Operation *anchor = nullptr;
  /// It only reindexes another, or costs next to nothing.
  bool isView = false;
  /// The host needs it, dense and row-major, in place of `original`.
  bool escapes = false;
  /// Those of the ops that are fused into it.
  SmallVector<uint32_t, 2> lines;

  Exprs shape() const;
  /// Estimated, where the shape is dynamic.
  double elements() const;
  /// The indices of the element that `value` defines.
  Exprs indices() const;
  /// Those of `vars` that vary, in the layout's order.
  Exprs loopVars() const;
  /// The element that `load` reads, as an expression.
  Expr inlinedAt(Expr load) const;

  /// In elements, with the border.
  Expr storageSize(ExprPool &pool) const;
  Expr positionOf(ExprPool &pool, ArrayRef<Expr> indices) const;
};

/// A kernel that also computes, a part at a time, tensors that only it needs.
struct Joint {
  SmallVector<TensorId, 2> parts;
  std::function<void(KernelBuilder &)> schedule;
};

class TensorGraph {
public:
  /// Does not put it in `order`.
  Tensor &add(Scalar type, ArrayRef<Expr> shape);
  /// Likewise, for a step towards `user`.
  Tensor &addFor(const Tensor &user, Scalar type, ArrayRef<Expr> shape);
  Tensor &operator[](TensorId id) { return tensors[id]; }
  /// The tensor that `load` reads.
  Tensor &sourceOf(Expr load) { return tensors[load->value]; }
  size_t size() const { return tensors.size(); }

  /// `e`, with what each view that it loads stands for.
  Expr readThroughViews(Expr e);
  /// The Load, with its indices turned into a position.
  Expr lowerLoad(Expr load);
  /// `e`, with each Load so lowered.
  Expr lower(Expr e);
  /// What stores the tensor's elements.
  Stage stageOf(const Tensor &tensor);

  /// Has the kernel of `output` take over the parts.
  void join(Tensor &output, Joint joint);

  ExprPool pool;
  Symbols symbols{pool};
  ConstantTable constants;
  /// The tensors that have a value, each after those that it loads.
  std::vector<TensorId> order;
  /// By the tensor that each stores.
  llvm::DenseMap<TensorId, Joint> joints;
  /// The ops that the graph stands for, in program order.
  std::vector<mlir::Operation *> liftedOps;
  /// By the number that a Check holds.
  std::vector<mlir::StringAttr> messages;
  std::vector<Remark> remarks;

private:
  std::deque<Tensor> tensors;
};

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_TENSORGRAPH_H
