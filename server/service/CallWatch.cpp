#include "server/service/CallWatch.h"

namespace kiln {

CallWatch::Call::Call(CallWatch &watch, grpc::ServerContext &context)
    : watch(watch), context(context) {
  std::lock_guard lock(watch.mutex);
  place = watch.calls.insert(watch.calls.end(), this);
}

CallWatch::Call::~Call() {
  std::lock_guard lock(watch.mutex);
  watch.calls.erase(place);
  watch.lastEnd = Clock::now();
}

void CallWatch::cancelStalled(std::chrono::seconds limit) {
  std::lock_guard lock(mutex);
  for (Call *call : calls)
    if (call->blockedSince.load() < Clock::now() - limit)
      call->context.TryCancel();
}

CallWatch::Clock::duration CallWatch::idleTime() {
  std::lock_guard lock(mutex);
  return calls.empty() ? Clock::now() - lastEnd : Clock::duration::zero();
}

} // namespace kiln
