#ifndef KILN_COMPILER_EMIT_ARTIFACT_H
#define KILN_COMPILER_EMIT_ARTIFACT_H

#include "compiler/emit/DataLayout.h"
#include "compiler/emit/ElfFile.h"
#include "compiler/emit/Variant.h"

namespace kiln {

/// Writes `text` as the artifact, and returns its size.
uint64_t writeTextArtifact(std::string_view text, Environment &environment);

/// An ELF file that is built in place, in the environment's memory.
class ElfArtifact {
public:
  ElfArtifact(const DataLayout &data, Workshop &workshop, JobQueue &jobs)
      : data(data), workshop(workshop), jobs(jobs) {}

  /// Starts writing the data, with room behind it for `tailBytes`.
  void start(uint64_t tailBytes);

  /// Completes the file, and returns its size. It starts afresh if it has not
  /// started, or with too little room.
  uint64_t finish(const ElfFile &file);

private:
  const DataLayout &data;
  Workshop &workshop;
  JobQueue &jobs;
  std::span<std::byte> memory;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_ARTIFACT_H
