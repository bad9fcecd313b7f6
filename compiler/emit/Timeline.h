#ifndef KILN_COMPILER_EMIT_TIMELINE_H
#define KILN_COMPILER_EMIT_TIMELINE_H

#include "compiler/base/TimeSpan.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <vector>

namespace kiln {

/// Collects the time spans of one compile. Thread-safe.
class Timeline {
public:
  /// Records the time for which it lives.
  class Scope {
  public:
    Scope(Timeline &timeline, std::string name, uint32_t depth,
          uint32_t thread = 0)
        : timeline(timeline),
          span{std::move(name), depth, thread, timeline.micros()} {}
    Scope(const Scope &) = delete;
    ~Scope() {
      span.durationMicros = timeline.micros() - span.startMicros;
      std::lock_guard lock(timeline.mutex);
      timeline.spans.push_back(std::move(span));
    }

  private:
    Timeline &timeline;
    TimeSpan span;
  };

  /// The spans by their start, each phase before what runs inside it.
  std::vector<TimeSpan> take() {
    std::lock_guard lock(mutex);
    std::ranges::sort(spans, {}, [](const TimeSpan &span) {
      return std::pair(span.startMicros, span.depth);
    });
    return std::move(spans);
  }

private:
  using Clock = std::chrono::steady_clock;

  uint64_t micros() const {
    return (Clock::now() - start) / std::chrono::microseconds(1);
  }

  Clock::time_point start = Clock::now();
  std::mutex mutex;
  std::vector<TimeSpan> spans;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_TIMELINE_H
