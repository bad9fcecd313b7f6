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
  explicit Access(Lanes offsets)
      : offsets(offsets.as<int64_t>(), offsets.count) {}

  /// Finds the quickest way through the offsets. Call it whenever they change.
  void study();

  size_t size() const { return offsets.size(); }

  /// `lanes` has `size()` lanes.
  void load(std::span<const std::byte> memory, int64_t base, Lanes lanes) const;
  void store(std::span<std::byte> memory, int64_t base, Lanes lanes) const;

private:
  bool isInside(int64_t base, size_t size) const;
  template <typename Word> void gather(const std::byte *from, Word *to) const;

  ArrayRef<int64_t> offsets;
  Range range;
  /// The lanes come in runs of this length, of one offset or consecutive ones.
  size_t run = 1;
  bool runRepeats = false;
  /// If not 0, the lanes come in groups of four rows of this length, and each
  /// row lies one element past the one before.
  size_t row = 0;
};

} // namespace kiln::fold

#endif // KILN_COMPILER_FOLD_ACCESS_H
