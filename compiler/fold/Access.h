// Moves a block's lanes from and to memory.

#ifndef KILN_COMPILER_FOLD_ACCESS_H
#define KILN_COMPILER_FOLD_ACCESS_H

#include "compiler/fold/Lanes.h"

#include <span>

namespace kiln::fold {

/// Where each lane lies, in elements from a base that changes between blocks.
/// Lanes outside the memory read zero and write nothing.
class Access {
public:
  /// `type` is that of the elements.
  Access(Lanes offsets, Scalar type)
      : offsets(offsets.as<int64_t>(), offsets.count), width(bytesOf(type)) {}

  /// Finds the quickest way through the offsets. Call it whenever they change.
  void study();

  size_t size() const { return offsets.size(); }

  /// `lanes` has `size()` lanes.
  void load(std::span<const std::byte> memory, int64_t base, Lanes lanes) const;
  void store(std::span<std::byte> memory, int64_t base, Lanes lanes) const;

private:
  bool isInside(int64_t base, size_t bytes) const;
  void gather(const std::byte *from, std::byte *to) const;

  ArrayRef<int64_t> offsets;
  int64_t width;
  Range range;
  /// The lanes come in runs of this many bytes, which repeat one element or
  /// hold consecutive ones. Each run starts so many bytes from the base.
  size_t runBytes = 0;
  bool runRepeats = false;
  std::vector<int64_t> starts;
  /// If not 0, the runs come in groups of four rows of this many, and each row
  /// lies one run past the one before.
  size_t row = 0;
};

} // namespace kiln::fold

#endif // KILN_COMPILER_FOLD_ACCESS_H
