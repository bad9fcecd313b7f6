#include "server/pool/Supervisor.h"

#include "server/cache/Key.h"
#include "server/ipc/Mapping.h"
#include "server/telemetry/Log.h"

#include <absl/strings/str_cat.h>

#include <sys/stat.h>
#include <sys/wait.h>

namespace kiln {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kCheckInterval = 20ms;

/// Differs after a file was written to.
std::tuple<off_t, time_t, long> versionOf(const Blob &blob) {
  struct stat status = {};
  fstat(blob.descriptor(), &status);
  return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

absl::Status moduleChanged() {
  return absl::AbortedError("the module changed during the compile");
}

std::string inMebibytes(uint64_t bytes) {
  return absl::StrCat(double(bytes) / (1 << 20), " MiB");
}

} // namespace

/// One compile in one worker.
class Supervisor::Session {
public:
  Session(Supervisor &owner, WorkerProcess &worker, const Task &task,
          const Audience &audience)
      : owner(owner), limits(owner.limits), worker(worker), task(task),
        audience(audience) {}

  absl::StatusOr<Product> run() {
    if (!sendJob())
      return explainDeath();
    Clock::time_point start = Clock::now(), lastCheck = start;
    while (true) {
      if (Clock::now() - lastCheck >= kCheckInterval) {
        lastCheck = Clock::now();
        if (audience.hasLeft())
          return absl::CancelledError("nobody waits for the compile");
        if (lastCheck - start > std::chrono::seconds(limits.seconds()))
          return overLimit(
              absl::StrCat("time limit of ", limits.seconds(), " s"),
              "--max-seconds");
        if (worker.privateBytes() > limits.memory_bytes())
          return outOfMemory();
      }
      if (!worker.poll(kCheckInterval))
        continue;
      worker::FromWorker message;
      Descriptor file;
      if (!worker.receive(message, file))
        return explainDeath();
      if (message.has_result())
        return accept(std::move(*message.mutable_result()), std::move(file));
      if (message.has_module_changed()) {
        workerIsSound = true;
        return moduleChanged();
      }
      if (!answer(message))
        return explainDeath();
    }
  }

  /// Whether the worker can take another job.
  bool workerIsSound = false;

private:
  bool sendJob() {
    worker::ToWorker message;
    worker::Job &job = *message.mutable_job();
    *job.mutable_options() = task.options;
    job.set_module_size(task.module.size());
    if (task.module.descriptor() < 0)
      job.set_module(*task.module.read());
    job.mutable_fingerprints()->Assign(task.fingerprints.begin(),
                                       task.fingerprints.end());
    job.set_use_kernel_cache(task.usesCache);
    job.set_artifact_limit(limits.artifact_bytes());
    return worker.send(message, task.module.descriptor());
  }

  bool answer(const worker::FromWorker &message) {
    worker::ToWorker reply;
    switch (message.kind_case()) {
    case worker::FromWorker::kPhase:
      phase = message.phase().substr(0, 64);
      audience.onPhase(phase);
      return true;
    case worker::FromWorker::kCountThreads:
      reply.set_threads(std::max(1U, owner.cpus / owner.running()));
      return worker.send(reply);
    case worker::FromWorker::kFindKernels:
      findKernels(message.find_kernels(), *reply.mutable_kernels());
      return worker.send(reply);
    case worker::FromWorker::kStoreKernels:
      for (const auto &[name, bytes] : message.store_kernels().by_key()) {
        std::string key = kernelKey(name, task.compilerId, task.tenant);
        owner.cache.store(key, *encodeEntry(key, {Blob::borrow(bytes)}));
      }
      return true;
    default:
      return false;
    }
  }

  void findKernels(const worker::Kernels &wanted, worker::Kernels &found) {
    for (const auto &[name, empty] : wanted.by_key()) {
      std::optional<Entry> entry =
          owner.cache.find(kernelKey(name, task.compilerId, task.tenant));
      owner.metrics.add(entry ? Count::KernelHits : Count::KernelMisses);
      if (!entry)
        continue;
      if (absl::StatusOr<std::string> bytes = entry->payload.read(); bytes.ok())
        (*found.mutable_by_key())[name] = *std::move(bytes);
    }
  }

  Product accept(v1::CompileResult result, Descriptor file) {
    Blob artifact(std::exchange(*result.mutable_artifact(), {}));
    // The seals keep the worker from changing what is about to be cached.
    if (file && MemoryFile::isSealed(file.get()))
      artifact = Blob::ofFile(std::move(file)).value_or(Blob());
    if (artifact.size() < result.artifact_size())
      return explainDeath();
    workerIsSound = true;
    result.set_compiler_id(task.compilerId);
    return {result, artifact.first(result.artifact_size())};
  }

  Product explainDeath() {
    int status = worker.stop();
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (code == worker::EXIT_OUT_OF_MEMORY)
      return outOfMemory();
    if (code == worker::EXIT_ARTIFACT_TOO_LARGE)
      return overLimit("artifact limit of " +
                           inMebibytes(limits.artifact_bytes()),
                       "--max-artifact-size");
    std::string cause = WIFSIGNALED(status)
                            ? absl::StrCat("signal ", WTERMSIG(status), ", ",
                                           strsignal(WTERMSIG(status)))
                            : absl::StrCat("exit code ", code);
    std::string output = worker.takeOutput();
    return failure(v1::OUTCOME_CRASHED, "the compiler died (" + cause + ")",
                   output.empty() ? "" : "it printed: " + output);
  }

  Product outOfMemory() {
    return overLimit("memory limit of " + inMebibytes(limits.memory_bytes()),
                     "--max-memory");
  }

  Product overLimit(const std::string &limit, const std::string &flag) {
    return failure(v1::OUTCOME_OVER_LIMIT,
                   "the compile passed the server's " + limit,
                   "kilnd's " + flag + " sets that limit");
  }

  Product failure(v1::Outcome outcome, const std::string &what,
                  const std::string &detail) {
    logEvent(LogLevel::Warning, "compile_failed",
             {{"cause", what}, {"phase", phase}});
    Product product;
    product.result.set_outcome(outcome);
    product.result.set_compiler_id(task.compilerId);
    v1::Diagnostic &error = *product.result.add_diagnostics();
    error.set_severity(v1::SEVERITY_ERROR);
    error.set_message(what + " in phase '" + phase + "'");
    std::string reproducer =
        absl::StrCat("it takes this module, compiler ", task.compilerId,
                     " and the options {", task.options.ShortDebugString(),
                     "}; the server keeps no copy");
    for (const std::string &text : {detail, "to reproduce " + reproducer})
      if (!text.empty()) {
        v1::Diagnostic &note = *error.add_notes();
        note.set_severity(v1::SEVERITY_NOTE);
        note.set_message(text);
      }
    return product;
  }

  Supervisor &owner;
  const v1::Limits &limits;
  WorkerProcess &worker;
  const Task &task;
  const Audience &audience;
  std::string phase = "start";
};

absl::StatusOr<Product> Supervisor::run(const Task &task,
                                        const Audience &audience) {
  auto worker = pool.take(task.tenant);
  if (!worker.ok())
    return worker.status();
  if ((*worker)->hello().compiler_id() != task.compilerId) {
    pool.giveBack(*std::move(worker), task.tenant);
    return absl::AbortedError("the server's compiler was replaced");
  }

  metrics.add(Count::Compiles);
  auto moduleVersion = versionOf(task.module);
  Session session(*this, **worker, task, audience);
  ++runningCount;
  absl::StatusOr<Product> product = session.run();
  --runningCount;
  if (session.workerIsSound)
    pool.giveBack(*std::move(worker), task.tenant);
  else
    pool.replace(*std::move(worker));

  // A worker notices a change only by fingerprints, and dies if the file
  // shrinks.
  bool isChecked = !task.fingerprints.empty() && session.workerIsSound;
  if (task.moduleIsBorrowed && !isChecked &&
      (versionOf(task.module) != moduleVersion ||
       uint64_t(std::get<0>(moduleVersion)) != task.module.size()))
    return moduleChanged();
  return product;
}

} // namespace kiln
