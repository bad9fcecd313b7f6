#ifndef KILN_SERVER_WORKER_MAPPEDSOURCE_H
#define KILN_SERVER_WORKER_MAPPEDSOURCE_H

#include "compiler/base/Source.h"
#include "proto/Digest.h"
#include "server/ipc/Mapping.h"

#include <atomic>
#include <deque>
#include <mutex>

namespace kiln {

/// A module in a file, of which only the parts read last stay resident.
///
/// A client's file can change at any moment. Given its fingerprints, every view
/// is a copy that was checked against them.
class MappedSource : public Source {
public:
  /// `fingerprints` is empty, or has one for each block. It is not copied.
  MappedSource(Mapping mapping, std::span<const uint64_t> fingerprints);

  std::string_view view(uint64_t offset, std::span<char> buffer) const override;

  /// Whether any view had other bytes than the fingerprints stand for.
  bool hasChanged() const { return changed; }

private:
  std::string_view inPlace(uint64_t offset, uint64_t size) const;
  void copyChecked(uint64_t offset, std::span<char> into) const;

  Mapping mapping;
  std::span<const uint64_t> fingerprints;
  mutable std::atomic<bool> changed = false;
  mutable std::mutex mutex;
  /// The numbers of the huge pages that may be resident, oldest first.
  mutable std::deque<uint64_t> resident;
};

} // namespace kiln

#endif // KILN_SERVER_WORKER_MAPPEDSOURCE_H
