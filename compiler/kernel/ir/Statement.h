// The statements of a kernel. A schedule is written in these, and they say all
// that its machine code depends on.

#ifndef KILN_COMPILER_KERNEL_IR_STATEMENT_H
#define KILN_COMPILER_KERNEL_IR_STATEMENT_H

#include "compiler/expr/Print.h"
#include "compiler/expr/Renumbering.h"

#include <variant>
#include <vector>

namespace kiln {

/// Loads in statements have one index: the position in the buffer, counted in
/// elements of the loaded type. Addresses of stores count likewise.
using BufferId = int64_t;

inline constexpr int64_t kCacheLine = 64;

struct Store {
  BufferId buffer;
  Expr address;
  Expr value;
};

using Stores = SmallVector<Store, 1>;

/// Each iteration covers `unroll` vectors of `lanes` values. The last one steps
/// back to end at the extent, so it may repeat some values.
struct Loop {
  Expr var;
  unsigned lanes = 1;
  unsigned unroll = 1;
};

/// Stores at each point of a loop nest, in any order and perhaps twice. Each
/// part of a value is computed in the outermost loop that defines it, and the
/// unrolled copies of a reduction share one loop.
struct Nest {
  /// Outermost first. At most one has lanes.
  SmallVector<Loop, 4> loops;
  Stores stores;
  /// A Reduce that does not depend on the vector loop may be reordered to use
  /// vectors of its own, this wide.
  unsigned reductionLanes = 1;
  /// How many steps of a reduction share an iteration.
  unsigned reductionUnroll = 1;
  /// Unrolled copies advance together, which hides latency but takes registers.
  bool interleaves = false;
};

/// An address, or with no buffer just the number `value`.
struct Argument {
  std::optional<BufferId> buffer;
  /// In bytes, for an address.
  Expr value;
};

/// Calls a microkernel.
struct Call {
  std::string callee;
  std::vector<Argument> arguments;
};

/// Gives `var` a value for the rest of the block.
struct Let {
  Expr var;
  Expr value;
};

struct For;
struct If;
using Statement = std::variant<Nest, Call, Let, For, If>;
using Block = std::vector<Statement>;

/// Runs in order.
struct For {
  Expr var;
  Block body;
};

struct If {
  Expr condition;
  Block then, otherwise;
};

/// The addresses and values of the stores.
Exprs exprsOf(ArrayRef<Store> stores);

/// `stores` with `map` applied to each address and value.
Stores mapStores(ArrayRef<Store> stores, llvm::function_ref<Expr(Expr)> map);

/// Moves `block` into the pool of `copy`.
void renumber(Block &block, Renumbering &copy);

void print(const Block &block, Printer &printer);

/// A visitor for `std::visit`.
template <typename... Cases> struct Overloaded : Cases... {
  using Cases::operator()...;
};

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_IR_STATEMENT_H
