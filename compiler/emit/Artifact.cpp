#include "compiler/emit/Artifact.h"

namespace kiln {
namespace {

void copy(std::string_view bytes, std::span<std::byte> into) {
  llvm::copy(std::as_bytes(std::span(bytes)), into.begin());
}

} // namespace

uint64_t writeTextArtifact(std::string_view text, Environment &environment) {
  copy(text, environment.allocateArtifact(text.size()));
  return text.size();
}

void ElfArtifact::start(uint64_t tailBytes) {
  memory = workshop.environment.allocateArtifact(kElfDataOffset + data.size() +
                                                 tailBytes);
  // With the largest first, the threads end at about the same time. And what
  // a large piece is made from is freed before most of the file takes memory.
  std::vector<DataLayout::Place> places = data.places();
  std::ranges::sort(places, std::greater(),
                    [](DataLayout::Place place) { return place.piece->size; });
  for (DataLayout::Place place : places) {
    jobs.add([piece = place.piece, offset = kElfDataOffset + place.offset,
              memory = memory, &workshop = workshop](unsigned thread) {
      Timeline::Scope span(workshop.timeline, "write data", 1, thread);
      workshop.environment.willWrite(offset, piece->size);
      piece->write(memory.subspan(offset, piece->size));
    });
  }
  jobs.widen(workshop.environment.threads());
}

uint64_t ElfArtifact::finish(const ElfFile &file) {
  uint64_t tailOffset = kElfDataOffset + data.size();
  jobs.finish();
  if (memory.size() < tailOffset + file.tail.size()) {
    start(file.tail.size());
    jobs.finish();
  }
  copy(file.head, memory);
  copy(file.tail, memory.subspan(tailOffset));
  return tailOffset + file.tail.size();
}

} // namespace kiln
