#include "server/pool/Scheduler.h"

namespace kiln {

Scheduler::Ticket::~Ticket() {
  std::lock_guard lock(scheduler.mutex);
  Client &owner = scheduler.clients[client];
  if (state == State::Queued) {
    scheduler.queue.remove(this);
    --owner.queued;
  } else {
    --owner.running;
    scheduler.freeSlots += state == State::Running;
    scheduler.spareSlotIsFree |= state == State::RunningInSpareSlot;
  }
  if (owner.running + owner.queued == 0)
    scheduler.clients.erase(client);
  scheduler.admit();
}

bool Scheduler::Ticket::awaitSlot(std::chrono::milliseconds timeout) {
  std::unique_lock lock(scheduler.mutex);
  return admitted.wait_for(lock, timeout,
                           [&] { return state != State::Queued; });
}

absl::StatusOr<std::unique_ptr<Scheduler::Ticket>>
Scheduler::enqueue(const std::string &client, bool isSmall) {
  // Declared before the lock, as a refused ticket's destructor takes it.
  std::unique_ptr<Ticket> ticket(new Ticket(*this, client, isSmall));
  std::lock_guard lock(mutex);
  Client &owner =
      clients.try_emplace(client, Client{.turn = ++turns}).first->second;
  bool isFull = queue.size() >= queueLimit || 2 * owner.queued >= queueLimit;
  ++owner.queued;
  if (isFull && !canRun(*ticket))
    return absl::ResourceExhaustedError("too many compiles are waiting");
  queue.push_back(ticket.get());
  admit();
  return ticket;
}

unsigned Scheduler::queued() {
  std::lock_guard lock(mutex);
  return queue.size();
}

bool Scheduler::canRun(const Ticket &ticket) {
  return freeSlots > 0 || (spareSlotIsFree && ticket.isSmall &&
                           clients[ticket.client].running == 0);
}

void Scheduler::admit() {
  auto rank = [&](const Ticket *ticket) {
    const Client &owner = clients[ticket->client];
    return std::pair(owner.running, owner.turn);
  };
  while (true) {
    Ticket *next = nullptr;
    for (Ticket *ticket : queue)
      if (canRun(*ticket) && (!next || rank(ticket) < rank(next)))
        next = ticket;
    if (!next)
      return;
    if (freeSlots > 0) {
      --freeSlots;
      next->state = Ticket::State::Running;
    } else {
      spareSlotIsFree = false;
      next->state = Ticket::State::RunningInSpareSlot;
    }
    queue.remove(next);
    Client &owner = clients[next->client];
    owner = {owner.running + 1, owner.queued - 1, ++turns};
    next->admitted.notify_one();
  }
}

} // namespace kiln
