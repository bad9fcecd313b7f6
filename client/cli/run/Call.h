#ifndef KILN_CLIENT_CLI_RUN_CALL_H
#define KILN_CLIENT_CLI_RUN_CALL_H

#include "client/cli/run/Library.h"
#include "client/cli/run/ThreadPool.h"
#include "client/cli/tensor/Tensor.h"

namespace kiln::cli {

absl::StatusOr<TensorType> typeOf(const Report::Value &value);

/// One function with its arguments, results, workspace and threads, ready to
/// be called any number of times.
class Call {
public:
  /// Each of `arguments` must be of its parameter's type.
  static absl::StatusOr<Call> prepare(const Library &library,
                                      const Report::Entry &entry,
                                      std::vector<Tensor> arguments,
                                      int32_t threads);

  absl::Status invoke();

  /// What a call writes: its results, and then its `memref` arguments.
  struct Output {
    /// Such as `result 0`.
    std::string name;
    const Tensor *tensor = nullptr;
  };
  const std::vector<Output> &outputs() const { return written; }

private:
  /// The C ABI's `kiln_context`.
  struct Context {
    void *workspace = nullptr;
    size_t workspaceBytes = 0;
    int32_t threads = 1;
    void *user = nullptr;
    void (*parallelFor)(void *, int64_t, ThreadPool::Task, void *) = nullptr;
  };

  void bindArguments(const Report::Entry &entry);
  absl::Status allocateResults(const Library &library,
                               const Report::Entry &entry);
  absl::Status describe(int32_t status) const;

  int32_t (*function)(const Context *, void *const *) = nullptr;
  const char *(*statusMessage)(int32_t) = nullptr;
  std::vector<Tensor> arguments, results;
  std::vector<Output> written;
  std::vector<void *> slots;
  Tensor workspace;
  std::unique_ptr<ThreadPool> pool;
  Context context;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_RUN_CALL_H
