#include "server/service/DescriptorExchange.h"

#include "proto/UnixSocket.h"

#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

namespace kiln {
namespace {

using namespace std::chrono_literals;

constexpr auto kLifetime = 30s;
constexpr int kSweepMillis = 5000;

} // namespace

DescriptorExchange::~DescriptorExchange() {
  for (Listener &listener : listeners) {
    listener.thread.request_stop();
    shutdown(listener.socket.get(), SHUT_RDWR);
    unlink(listener.path.c_str());
  }
}

absl::Status DescriptorExchange::listen(const Address &address) {
  std::string path = address.descriptorSocketPath();
  if (std::error_code ignored; std::filesystem::is_socket(path, ignored))
    unlink(path.c_str());
  absl::StatusOr<Descriptor> socket = listenOnSocket(path);
  if (!socket.ok())
    return socket.status();
  int number = socket->get();
  listeners.push_back(
      {path, *std::move(socket),
       std::jthread([this, number](const std::stop_token &stop) {
         serve(number, stop);
       })});
  return absl::OkStatus();
}

std::string DescriptorExchange::deposit(Descriptor file) {
  std::string ticket(16, '\0');
  getentropy(ticket.data(), ticket.size());
  std::lock_guard lock(mutex);
  deposits[ticket] = {std::move(file),
                      std::chrono::steady_clock::now() + kLifetime};
  return ticket;
}

Descriptor DescriptorExchange::withdraw(const std::string &ticket) {
  std::lock_guard lock(mutex);
  auto deposit = deposits.extract(ticket);
  return deposit ? std::move(deposit.mapped().file) : Descriptor();
}

void DescriptorExchange::answer(int client) {
  absl::StatusOr<Frame> frame = receiveFrame(client);
  if (!frame.ok())
    return;
  // A client that has left by now needs no answer.
  if (frame->file)
    sendFrame(client, deposit(std::move(frame->file))).IgnoreError();
  else
    sendFrame(client, "", withdraw(frame->bytes).get()).IgnoreError();
}

void DescriptorExchange::serve(int listener, const std::stop_token &stop) {
  // Clients are answered once they have spoken, so a stopped one holds nobody
  // up.
  std::vector<Descriptor> clients;
  while (!stop.stop_requested()) {
    std::vector<pollfd> sockets;
    for (const Descriptor &client : clients)
      sockets.push_back({client.get(), POLLIN});
    sockets.push_back({listener, POLLIN});
    poll(sockets.data(), sockets.size(), kSweepMillis);

    for (size_t i = clients.size(); i-- > 0;)
      if (sockets[i].revents) {
        answer(clients[i].get());
        clients.erase(clients.begin() + i);
      }
    if (sockets.back().revents) {
      Descriptor client(
          accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (client)
        clients.push_back(std::move(client));
    }
    std::lock_guard lock(mutex);
    std::erase_if(deposits, [now = std::chrono::steady_clock::now()](
                                const auto &deposit) {
      return deposit.second.expiry < now;
    });
  }
}

} // namespace kiln
