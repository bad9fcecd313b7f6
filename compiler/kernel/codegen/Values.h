#ifndef KILN_COMPILER_KERNEL_CODEGEN_VALUES_H
#define KILN_COMPILER_KERNEL_CODEGEN_VALUES_H

#include "compiler/kernel/codegen/Instructions.h"
#include "compiler/kernel/ir/Statement.h"

namespace kiln {

using ValueList = SmallVector<llvm::Value *, 4>;

/// The LLVM values of expressions at the builder's insertion point. Each is
/// emitted once, where it is first asked for. It is a vector if it depends on a
/// variable that is bound to one, and otherwise a scalar. Loop nodes must be
/// bound before they are asked for.
class Values {
public:
  Values(llvm::IRBuilder<> &builder, const Target &target, ExprPool &pool)
      : builder(builder), target(target), pool(pool) {}

  /// Forgets, when it ends, what was bound or emitted in it.
  class Scope {
  public:
    explicit Scope(Values &values);
    ~Scope();

  private:
    Values &values;
    size_t mark;
    Expr lane;
  };

  void bind(Expr e, llvm::Value *value);
  void bindBuffer(BufferId id, llvm::Value *address) { buffers[id] = address; }
  /// A new variable that is bound to 0, 1, ... across a vector.
  Expr bindLane(unsigned lanes);
  /// A variable with the value of `e`, which is opaque but for its `extent`.
  Expr bindOpaque(Expr e, Expr extent);

  bool isKnown(Expr e) const { return known.contains(e); }
  bool areVarsBound(Expr e) const;
  /// How many lanes `e` has, going by its bound variables.
  unsigned widthOf(Expr e) const;

  llvm::Value *get(Expr e);
  llvm::Value *get(Expr e, unsigned lanes) { return spread(get(e), lanes); }
  llvm::Value *spread(llvm::Value *value, unsigned lanes);

  /// The address of element `position`, which is a scalar.
  llvm::Value *addressOf(BufferId buffer, Scalar type, Expr position);
  /// Stores in any order, and through a register transpose where that is
  /// cheaper.
  void store(ArrayRef<Store> stores);
  /// Emits copies of one expression in step, so that their latencies overlap.
  void interleave(ArrayRef<Expr> copies);
  /// Emits the loads among `roots` that are cheaper as a register transpose.
  void transposeLoads(ArrayRef<Expr> roots);

  llvm::IRBuilder<> &builder;
  const Target &target;
  ExprPool &pool;

private:
  llvm::Type *typeOf(Scalar type, unsigned lanes) {
    return llvmTypeOf(builder.getContext(), type, lanes);
  }
  llvm::Type *storedTypeOf(Scalar type, unsigned lanes) {
    return typeOf(type == Scalar::I1 ? Scalar::I8 : type, lanes);
  }

  llvm::Value *emit(Expr e);
  llvm::Value *emitPolynomial(Expr e, Scalar type);
  llvm::Value *emitNarrow(Expr e);
  llvm::Value *emitCheck(Expr check);

  /// How far apart the lanes of `position` lie, if evenly.
  Expr laneStrideOf(Expr position) const;
  llvm::Value *laneAddressOf(BufferId buffer, Scalar type, Expr position,
                             int64_t which);
  llvm::Value *laneAddressesOf(BufferId buffer, Scalar type, Expr position,
                               unsigned lanes);
  llvm::Value *loadAt(llvm::Value *address, Scalar type, unsigned lanes,
                      Expr guard);
  llvm::Value *loadStored(BufferId buffer, Scalar type, Expr position,
                          Expr guard);
  llvm::Value *gather(BufferId buffer, Scalar type, Expr position, Expr guard);
  void store(BufferId buffer, Expr position, Expr value);
  llvm::Value *emitLoad(BufferId buffer, Scalar type, Expr position,
                        Expr guard);
  void prefetch(BufferId buffer, Expr position);
  /// How many accesses, from `position` on, are cheaper together; or 0.
  int64_t runLengthAt(Expr position) const;
  void loadWoven(ArrayRef<Expr> loads);
  void storeWoven(ArrayRef<Store> stores);
  ValueList transposeGroups(ArrayRef<llvm::Value *> rows);
  void loadFour(ArrayRef<Expr> loads);
  void storeFour(ArrayRef<Store> stores);

  llvm::DenseMap<Expr, llvm::Value *> known;
  /// Each entry of `known`, with what it replaced.
  std::vector<std::pair<Expr, llvm::Value *>> journal;
  llvm::SmallDenseMap<BufferId, llvm::Value *> buffers;
  Expr lane;
};

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CODEGEN_VALUES_H
