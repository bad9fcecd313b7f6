#ifndef KILN_SERVER_SERVICE_UPLOADBUDGET_H
#define KILN_SERVER_SERVICE_UPLOADBUDGET_H

#include <absl/status/status.h>

#include <atomic>
#include <cstdint>

namespace kiln {

/// Bounds the memory of all uploaded modules. Thread-safe.
class UploadBudget {
public:
  /// One call's part of the budget, given back with this object.
  class Share {
  public:
    explicit Share(UploadBudget &budget) : budget(budget) {}
    Share(const Share &) = delete;
    ~Share() { budget.used -= bytes; }

    absl::Status grow(uint64_t more) {
      bytes += more;
      if ((budget.used += more) > budget.limit)
        return absl::ResourceExhaustedError(
            "too many large modules are in the server");
      return absl::OkStatus();
    }

  private:
    UploadBudget &budget;
    uint64_t bytes = 0;
  };

  explicit UploadBudget(uint64_t limit) : limit(limit) {}

private:
  const uint64_t limit;
  std::atomic<uint64_t> used = 0;
};

} // namespace kiln

#endif // KILN_SERVER_SERVICE_UPLOADBUDGET_H
