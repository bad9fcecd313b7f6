#ifndef KILN_SERVER_IPC_MAPPING_H
#define KILN_SERVER_IPC_MAPPING_H

#include "compiler/base/HugePages.h"
#include "proto/Blob.h"

#include <span>
#include <vector>

namespace kiln {

/// Owns a range of memory that starts on a huge page's boundary. Filling small
/// pages costs several times what the copy does, so it asks for huge ones.
class Mapping {
public:
  Mapping() = default;
  Mapping(Mapping &&other) noexcept { *this = std::move(other); }
  Mapping &operator=(Mapping &&other) noexcept;
  ~Mapping();

  /// Zeroed, private memory.
  static absl::StatusOr<Mapping> anonymous(uint64_t size);
  /// The start of `file`. Touching it past the file's end raises SIGBUS.
  static absl::StatusOr<Mapping> ofFile(int file, uint64_t size, bool writable);

  std::span<char> bytes() const { return range; }
  /// Lets go of these pages of a file until they are touched again.
  void drop(uint64_t offset, uint64_t size) const;

private:
  std::span<char> reserved, range;
};

/// A file in memory, which one process fills and then hands to others.
class MemoryFile {
public:
  /// It reads as zeros, and takes no memory yet.
  static absl::StatusOr<MemoryFile> create(uint64_t size);

  std::span<char> bytes() const { return mapping.bytes(); }
  /// Makes these bytes quick to write, by giving them their memory now.
  void populate(uint64_t offset, uint64_t size);
  /// Writes `part` behind the last one. It must fit.
  void append(std::string_view part);
  /// Gives up the mapping, and bars every change to the file.
  absl::StatusOr<Blob> seal() &&;
  static bool isSealed(int file);

private:
  Descriptor file;
  Mapping mapping;
  /// For each whole huge page.
  std::vector<bool> isPopulated;
  uint64_t appended = 0;
};

} // namespace kiln

#endif // KILN_SERVER_IPC_MAPPING_H
