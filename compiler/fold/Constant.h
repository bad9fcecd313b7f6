#ifndef KILN_COMPILER_FOLD_CONSTANT_H
#define KILN_COMPILER_FOLD_CONSTANT_H

#include "compiler/base/Program.h"

#include <memory>
#include <mutex>

namespace kiln {

/// Bytes that are known at compile time, and made only when they are asked for.
/// Thread-safe.
class Constant {
public:
  using Ref = std::shared_ptr<const Constant>;
  using Bytes = std::shared_ptr<const std::byte[]>;
  /// Fills zeroed bytes. Returns false if the program's own check fails.
  using Writer = std::function<bool(std::span<std::byte>)>;

  /// Equal definitions give equal bytes. `depth` is 0 for what the module
  /// holds, and otherwise one more than that of the constants which `writer`
  /// reads.
  Constant(std::string_view definition, uint64_t size, unsigned depth,
           Writer writer);

  /// Null if a check fails. Computed bytes are kept; the module's own, which
  /// are large and quick to decode, only while they are held.
  Bytes bytes() const;

  /// Holds on to `constant`.
  static DataPiece pieceOf(Ref constant);

  const std::string symbol;
  const uint64_t size;
  const unsigned depth;

private:
  Writer writer;
  mutable std::mutex mutex;
  mutable Bytes kept;
  mutable Bytes::weak_type held;
};

} // namespace kiln

#endif // KILN_COMPILER_FOLD_CONSTANT_H
