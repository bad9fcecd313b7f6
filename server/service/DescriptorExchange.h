#ifndef KILN_SERVER_SERVICE_DESCRIPTOREXCHANGE_H
#define KILN_SERVER_SERVICE_DESCRIPTOREXCHANGE_H

#include "proto/Address.h"
#include "proto/Descriptor.h"

#include <chrono>
#include <map>
#include <mutex>
#include <thread>

namespace kiln {

/// Lets open files cross between kilnd and a client on the same machine, which
/// gRPC cannot do: one side leaves a file here, and names it in the call by a
/// ticket that nobody can guess. Files that nobody takes expire. Thread-safe.
class DescriptorExchange {
public:
  ~DescriptorExchange();

  /// Serves at `address.descriptorSocketPath()`, whose lock the caller holds.
  absl::Status listen(const Address &address);

  std::string deposit(Descriptor file);
  /// Works once for each ticket. Returns none for an unknown one.
  Descriptor withdraw(const std::string &ticket);

private:
  struct Deposit {
    Descriptor file;
    std::chrono::steady_clock::time_point expiry;
  };
  struct Listener {
    std::string path;
    Descriptor socket;
    std::jthread thread;
  };

  void serve(int listener, const std::stop_token &stop);
  void answer(int client);

  std::mutex mutex;
  std::map<std::string, Deposit> deposits;
  std::vector<Listener> listeners;
};

} // namespace kiln

#endif // KILN_SERVER_SERVICE_DESCRIPTOREXCHANGE_H
