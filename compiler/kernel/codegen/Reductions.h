#ifndef KILN_COMPILER_KERNEL_CODEGEN_REDUCTIONS_H
#define KILN_COMPILER_KERNEL_CODEGEN_REDUCTIONS_H

#include "compiler/kernel/codegen/Values.h"

namespace kiln {

/// Emits the Reduce and Fold nodes of one nest. Those that run over the same
/// variables and do not need each other share a loop.
class Reductions {
public:
  Reductions(Values &values, const Nest &nest, bool strictFp)
      : values(values), lanes(nest.reductionLanes),
        unroll(nest.reductionUnroll), strictFp(strictFp),
        interleaves(nest.interleaves) {}

  /// Emits every loop in `roots`, whose variables must all be bound.
  void emitAllIn(ArrayRef<Expr> roots);

  /// Emits the parts of `roots` that need no unbound variable.
  void hoist(ArrayRef<Expr> roots);

private:
  /// Values that a loop carries, and what one step makes of them.
  struct Recurrence {
    Exprs carried, updates;

    /// The step at one point of `vars`, with carried variables of its own.
    Recurrence at(ArrayRef<Expr> vars, ArrayRef<Expr> point) const;
  };

  bool canReorder(Expr loop) const;
  Expr combine(Expr reduction, Expr total, Expr term) const;
  Recurrence recurrenceOf(ArrayRef<Expr> loops, Exprs &inits, Exprs &results);

  ValueList step(ArrayRef<Recurrence> steps, ValueList state);
  ValueList run(ArrayRef<Expr> vars, const Recurrence &recurrence,
                const ValueList &state);
  void emitInOrder(ArrayRef<Expr> loops);

  ValueList sweepVectors(ArrayRef<Expr> loops, ArrayRef<Expr> terms,
                         ArrayRef<Expr> vars, unsigned width,
                         const ValueList &state);
  Expr total(Expr reduction, ArrayRef<llvm::Value *> partials);
  void emitReordered(ArrayRef<Expr> loops);

  Values &values;
  unsigned lanes, unroll;
  bool strictFp, interleaves;
};

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CODEGEN_REDUCTIONS_H
