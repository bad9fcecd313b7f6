#include "server/worker/JobLoop.h"

#include "ipc/worker.pb.h"
#include "proto/UnixSocket.h"
#include "server/ipc/Mapping.h"
#include "server/worker/CompilerId.h"
#include "server/worker/Conversions.h"
#include "server/worker/LoaderTables.h"
#include "server/worker/MappedSource.h"
#include "server/worker/Sandbox.h"

#include <llvm/Support/ErrorHandling.h>

#include <poll.h>
#include <thread>
#include <unistd.h>

namespace kiln {
namespace {

/// kilnd reads what a worker printed once it has died.
void require(const absl::Status &status) {
  if (status.ok())
    return;
  fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  _exit(EXIT_FAILURE);
}

template <typename T> T requireMemory(absl::StatusOr<T> memory) {
  if (!memory.ok() && errno == ENOMEM)
    _exit(worker::EXIT_OUT_OF_MEMORY);
  require(memory.status());
  return *std::move(memory);
}

void send(int socket, const worker::FromWorker &message, int file = -1) {
  require(sendFrame(socket, message.SerializeAsString(), file));
}

worker::ToWorker receive(int socket, Descriptor *file = nullptr) {
  absl::StatusOr<Frame> frame = receiveFrame(socket);
  require(frame.status());
  worker::ToWorker message;
  if (!message.ParseFromString(frame->bytes))
    require(absl::InternalError("kilnd sent a malformed message"));
  if (file)
    *file = std::move(frame->file);
  return message;
}

/// One compile, and all that it asks of kilnd.
class RunningJob : public Environment {
public:
  RunningJob(int socket, const worker::Job &job) : socket(socket), job(job) {}

  void run(Compiler &compiler, Descriptor file, const std::string &compilerId) {
    worker::FromWorker answer;
    std::optional<CompileResult> compiled = compile(compiler, std::move(file));
    if (!compiled) {
      answer.set_module_changed(true);
      return send(socket, answer);
    }
    v1::CompileResult &result = *answer.mutable_result();
    result = toMessage(*compiled);
    if (!result.header().empty())
      result.mutable_header()->append("\n/* Compiler ID: " + compilerId +
                                      " */\n");

    Blob artifact;
    if (result.artifact_size() > 0 && largeArtifact)
      artifact = requireMemory(std::move(*largeArtifact).seal());
    else
      result.mutable_artifact()->assign(smallArtifact.bytes().data(),
                                        result.artifact_size());
    send(socket, answer, artifact.descriptor());
  }

  std::span<std::byte> allocateArtifact(size_t size) override {
    if (size > job.artifact_limit())
      _exit(worker::EXIT_ARTIFACT_TOO_LARGE);
    largeArtifact.reset();
    if (size <= kChunkBytes) {
      smallArtifact = requireMemory(Mapping::anonymous(size));
      return std::as_writable_bytes(smallArtifact.bytes());
    }
    largeArtifact = requireMemory(MemoryFile::create(size));
    return std::as_writable_bytes(largeArtifact->bytes());
  }

  void willWrite(uint64_t offset, uint64_t size) override {
    std::lock_guard lock(populating);
    if (largeArtifact)
      largeArtifact->populate(offset, size);
  }

  std::vector<std::optional<std::string>>
  findKernels(std::span<const std::string> keys) override {
    std::vector<std::optional<std::string>> found(keys.size());
    if (!job.use_kernel_cache() || keys.empty())
      return found;
    worker::FromWorker question;
    for (const std::string &key : keys)
      (*question.mutable_find_kernels()->mutable_by_key())[key];
    send(socket, question);
    worker::ToWorker answer = receive(socket);
    const auto &kernels = answer.kernels().by_key();
    for (size_t i = 0; i < keys.size(); ++i)
      if (auto kernel = kernels.find(keys[i]); kernel != kernels.end())
        found[i] = kernel->second;
    return found;
  }

  void storeKernel(std::string_view key, std::string_view bytes) override {
    if (!job.use_kernel_cache())
      return;
    worker::FromWorker message;
    (*message.mutable_store_kernels()->mutable_by_key())[std::string(key)] =
        bytes;
    send(socket, message);
  }

  void enterPhase(std::string_view name) override {
    worker::FromWorker message;
    message.set_phase(std::string(name));
    send(socket, message);
  }

  unsigned threads() override {
    worker::FromWorker question;
    question.set_count_threads(true);
    send(socket, question);
    return receive(socket).threads();
  }

private:
  /// Returns nothing if the module is no longer the one that the key names.
  std::optional<CompileResult> compile(Compiler &compiler, Descriptor file) {
    CompileOptions options = fromMessage(job.options());
    if (!file)
      return compiler.compile(Source(job.module()), options, *this);
    MappedSource module(
        requireMemory(
            Mapping::ofFile(file.get(), job.module_size(), /*writable=*/false)),
        {job.fingerprints().data(), size_t(job.fingerprints_size())});
    CompileResult result = compiler.compile(module, options, *this);
    if (module.hasChanged())
      return std::nullopt;
    return result;
  }

  int socket;
  const worker::Job &job;
  Mapping smallArtifact;
  std::optional<MemoryFile> largeArtifact;
  std::mutex populating;
};

worker::FromWorker greeting(const std::string &compilerId) {
  worker::FromWorker message;
  message.mutable_hello()->set_compiler_id(compilerId);
  for (const CpuInfo &cpu : knownCpus()) {
    v1::Cpu &added = *message.mutable_hello()->add_cpus();
    added.set_name(cpu.name);
    added.set_triple(cpu.triple);
    added.set_vector_bits(cpu.vectorBits);
  }
  return message;
}

} // namespace

void serveJobs(int socket) {
  std::set_new_handler([] { _exit(worker::EXIT_OUT_OF_MEMORY); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { _exit(worker::EXIT_OUT_OF_MEMORY); });
  std::thread([socket] {
    pollfd hangUp{socket, POLLRDHUP};
    TEMP_FAILURE_RETRY(poll(&hangUp, 1, -1));
    _exit(EXIT_SUCCESS);
  }).detach();

  std::string compilerId = loadedCompilerId();
  require(enterSandbox());
  send(socket, greeting(compilerId));
  Compiler compiler;
  dropLoaderTables();
  while (true) {
    Descriptor file;
    worker::ToWorker message = receive(socket, &file);
    RunningJob(socket, message.job())
        .run(compiler, std::move(file), compilerId);
  }
}

} // namespace kiln
