#include "server/pool/WorkerPool.h"

namespace kiln {
namespace {

/// An MLIR context never frees its attributes, so workers only grow.
constexpr uint64_t kMaxIdleBytes = 512 << 20;

} // namespace

absl::Status WorkerPool::start() {
  auto worker = take("");
  if (!worker.ok())
    return worker.status();
  keep({*std::move(worker), std::nullopt});
  return absl::OkStatus();
}

std::shared_ptr<const worker::Hello> WorkerPool::compiler() {
  std::lock_guard lock(mutex);
  return newest;
}

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerPool::spawn() {
  metrics.add(Count::WorkerStarts);
  return WorkerProcess::spawn(program, memoryBytes);
}

std::unique_ptr<WorkerProcess> WorkerPool::takeIdle(const std::string &tenant) {
  std::lock_guard lock(mutex);
  for (size_t i = idle.size(); i-- > 0;) {
    if (idle[i].tenant.value_or(tenant) != tenant)
      continue;
    std::unique_ptr<WorkerProcess> worker = std::move(idle[i].worker);
    idle.erase(idle.begin() + i);
    return worker;
  }
  return nullptr;
}

absl::StatusOr<std::unique_ptr<WorkerProcess>>
WorkerPool::take(const std::string &tenant) {
  // An idle worker has nothing to say, unless it has died.
  while (std::unique_ptr<WorkerProcess> worker = takeIdle(tenant))
    if (worker->awaitHello().ok() && !worker->poll({}) &&
        worker->hello().compiler_id() == compiler()->compiler_id())
      return worker;

  auto worker = spawn();
  if (absl::Status started =
          worker.ok() ? (*worker)->awaitHello() : worker.status();
      !started.ok())
    return started;
  std::lock_guard lock(mutex);
  newest = std::make_shared<worker::Hello>((*worker)->hello());
  return worker;
}

void WorkerPool::keep(Idle worker) {
  Idle coldest;
  std::lock_guard lock(mutex);
  idle.push_back(std::move(worker));
  if (idle.size() > maxIdle) {
    coldest = std::move(idle.front());
    idle.erase(idle.begin());
  }
}

void WorkerPool::giveBack(std::unique_ptr<WorkerProcess> worker,
                          const std::string &tenant) {
  worker->takeOutput();
  if (worker->privateBytes() > std::min(kMaxIdleBytes, memoryBytes / 2))
    return replace(std::move(worker));
  keep({std::move(worker), tenant});
}

void WorkerPool::replace(std::unique_ptr<WorkerProcess> worker) {
  worker.reset();
  if (std::lock_guard lock(mutex); !idle.empty())
    return;
  // If this fails, so will the next `take`, which has someone to tell.
  if (auto fresh = spawn(); fresh.ok())
    keep({*std::move(fresh), std::nullopt});
}

} // namespace kiln
