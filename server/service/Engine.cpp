#include "server/service/Engine.h"

#include "proto/Digest.h"
#include "server/cache/Key.h"

namespace kiln {
namespace {

constexpr std::chrono::milliseconds kPollInterval(20);

std::optional<Product> toProduct(std::optional<Entry> entry,
                                 v1::Origin origin) {
  Product product;
  if (!entry || !product.result.ParseFromString(entry->metadata))
    return std::nullopt;
  product.result.set_origin(origin);
  product.artifact = std::move(entry->payload);
  return product;
}

/// Removes what differs between equal compiles.
void forgetEffort(v1::CompileResult &result) {
  result.clear_times();
  result.clear_kernels_compiled();
  result.clear_kernels_reused();
}

absl::StatusOr<Product> await(SingleFlight::Seat &seat,
                              const Engine::Caller &caller) {
  std::string phase;
  do {
    if (auto product = seat.await(kPollInterval, phase))
      return *std::move(product);
  } while (caller.isStillWaiting(phase));
  return absl::CancelledError("the client has left");
}

} // namespace

Engine::Engine(const Settings &settings, Metrics &metrics)
    : settings(settings), metrics(metrics),
      pool(settings.workerProgram, settings.limits.memory_bytes(),
           settings.workers + 1, metrics),
      disk(settings.cacheDirectory, settings.cacheBytes, metrics),
      scheduler(settings.workers, settings.queueLimit),
      supervisor(pool, disk, metrics, settings.limits, settings.cpus) {}

absl::StatusOr<std::unique_ptr<Engine>> Engine::create(const Settings &settings,
                                                       Metrics &metrics) {
  std::unique_ptr<Engine> engine(new Engine(settings, metrics));
  if (!settings.sharedCacheUrl.empty()) {
    auto http = HttpClient::create(settings.sharedCacheUrl);
    if (!http.ok())
      return http.status();
    engine->shared = std::make_unique<SharedCache>(
        *std::move(http), settings.sharedCacheReadOnly,
        settings.limits.artifact_bytes(), metrics);
  }
  if (absl::Status started = engine->pool.start(); !started.ok())
    return started;
  return engine;
}

std::optional<Product> Engine::findOnDisk(const std::string &key) {
  return toProduct(disk.find(key), v1::ORIGIN_CACHE);
}

absl::StatusOr<Product> Engine::findShared(const std::string &key) {
  std::optional<Entry> entry = shared->find(key);
  std::optional<Product> product = toProduct(entry, v1::ORIGIN_SHARED_CACHE);
  if (!product)
    return absl::NotFoundError("the shared cache has no such entry");
  if (auto encoded = encodeEntry(key, *entry); encoded.ok())
    disk.store(key, *encoded);
  return *std::move(product);
}

std::optional<absl::StatusOr<Product>> Engine::findKnown(const std::string &key,
                                                         const Caller &caller) {
  if (std::unique_ptr<SingleFlight::Seat> seat = flights.join(key)) {
    // Another client's file may have changed; that says nothing of this one's.
    if (auto product = await(*seat, caller); !absl::IsAborted(product.status()))
      return product;
  }
  if (std::optional<Product> product = findOnDisk(key))
    return product;
  if (!shared)
    return std::nullopt;
  // Equal calls share one download, as they would share one compile.
  auto download = [this, key](SingleFlight::Flight &flight) {
    flight.finish(findShared(key), /*lingers=*/false);
  };
  auto product = await(*flights.join("shared " + key, download), caller);
  if (absl::IsNotFound(product.status()))
    return std::nullopt;
  return product;
}

absl::StatusOr<Product> Engine::produce(Task task, const Caller &caller) {
  ArtifactKey key;
  std::optional<absl::StatusOr<Product>> product;
  auto lookUp = [&] {
    key = artifactKey(task.moduleDigest, task.options, task.compilerId,
                      task.tenant);
    product = findKnown(key.hash, caller);
  };
  if (!task.moduleDigest.empty())
    lookUp();

  // A flight starts only once its module is here, so none waits for an upload.
  if (!product) {
    if (absl::Status fetched = caller.fetchModule(task); !fetched.ok())
      return fetched;
    if (task.usesCache) {
      absl::StatusOr<std::string> digest =
          digestOf(task.module, settings.cpus,
                   task.moduleIsBorrowed ? &task.fingerprints : nullptr);
      if (!digest.ok())
        return digest.status();
      if (task.moduleDigest.empty()) {
        task.moduleDigest = *digest;
        lookUp();
      } else if (task.moduleDigest != *digest) {
        return absl::AbortedError("the module does not match its digest");
      }
    }
  }
  if (!product) {
    auto seat =
        flights.join(key.hash, [this, task = std::move(task),
                                hash = key.hash](SingleFlight::Flight &flight) {
          fly(task, hash, flight);
        });
    product = await(*seat, caller);
  }

  if (product->ok()) {
    v1::CompileResult &result = (*product)->result;
    result.set_key(key.hash);
    result.mutable_key_parts()->Assign(key.parts.begin(), key.parts.end());
    if (result.origin() != v1::ORIGIN_COMPILED)
      metrics.add(Count::Hits);
    if (result.origin() == v1::ORIGIN_CACHE)
      forgetEffort(result);
  }
  return *std::move(product);
}

void Engine::fly(const Task &task, const std::string &key,
                 SingleFlight::Flight &flight) {
  // An equal flight may have landed during this one's upload.
  if (std::optional<Product> known =
          task.usesCache ? findOnDisk(key) : std::nullopt)
    return flight.finish(*std::move(known), /*lingers=*/false);

  auto ticket =
      scheduler.enqueue(task.client, task.module.size() <= kChunkBytes);
  while (ticket.ok() && !(*ticket)->awaitSlot(kPollInterval))
    if (flight.isAbandoned())
      ticket = absl::CancelledError("nobody waits for the compile");
  if (!ticket.ok())
    return flight.finish(ticket.status(), /*lingers=*/false);

  absl::StatusOr<Product> product = supervisor.run(
      task, {[&](const std::string &phase) { flight.setPhase(phase); },
             [&] { return flight.isAbandoned(); }});
  if (product.ok())
    product->result.set_origin(v1::ORIGIN_COMPILED);
  bool isWorthStoring = task.usesCache && product.ok() &&
                        (product->result.outcome() == v1::OUTCOME_COMPILED ||
                         product->result.outcome() == v1::OUTCOME_REJECTED);

  // A large artifact is stored while its client is already writing it out. The
  // ticket is kept meanwhile, which bounds how many wait for a slow disk.
  std::shared_lock lock(storing);
  if (isWorthStoring && product->artifact.size() > kChunkBytes) {
    flight.finish(product, /*lingers=*/true);
    return store(key, *product);
  }
  if (isWorthStoring)
    store(key, *product);
  ticket->reset();
  flight.finish(std::move(product), /*lingers=*/false);
}

void Engine::store(const std::string &key, const Product &product) {
  v1::CompileResult result = product.result;
  forgetEffort(result);
  result.clear_origin();
  auto encoded =
      encodeEntry(key, {product.artifact, result.SerializeAsString()});
  if (!encoded.ok())
    return metrics.add(Count::CacheWriteErrors);
  disk.store(key, *encoded);
  if (shared)
    shared->store(key, *std::move(encoded));
}

DiskCache::Usage Engine::clearCache() {
  std::lock_guard lock(storing);
  return disk.clear();
}

v1::ServerInfo Engine::describe() {
  v1::ServerInfo info;
  std::shared_ptr<const worker::Hello> compiler = pool.compiler();
  info.set_compiler_id(compiler->compiler_id());
  *info.mutable_cpus() = compiler->cpus();
  info.set_workers(settings.workers);
  info.set_running(supervisor.running());
  info.set_queued(scheduler.queued());
  info.set_compiles(metrics.get(Count::Compiles));
  info.set_hits(metrics.get(Count::Hits));
  *info.mutable_limits() = settings.limits;
  DiskCache::Usage usage = disk.usage();
  info.mutable_cache()->set_entries(usage.entries);
  info.mutable_cache()->set_bytes(usage.bytes);
  info.mutable_cache()->set_capacity_bytes(settings.cacheBytes);
  return info;
}

} // namespace kiln
