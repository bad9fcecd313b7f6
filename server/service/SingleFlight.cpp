#include "server/service/SingleFlight.h"

namespace kiln {

void SingleFlight::Flight::setPhase(const std::string &name) {
  std::lock_guard lock(mutex);
  phase = name;
}

bool SingleFlight::Flight::isAbandoned() {
  std::lock_guard lock(mutex);
  return waiters == 0;
}

void SingleFlight::Flight::finish(absl::StatusOr<Product> outcome,
                                  bool lingers) {
  std::lock_guard lock(mutex);
  product = std::move(outcome);
  isOpen = lingers;
  finished.notify_all();
}

SingleFlight::Seat::~Seat() {
  std::lock_guard lock(flight->mutex);
  if (--flight->waiters == 0 && !flight->product)
    flight->isOpen = false;
}

std::optional<absl::StatusOr<Product>>
SingleFlight::Seat::await(std::chrono::milliseconds timeout,
                          std::string &phase) {
  std::unique_lock lock(flight->mutex);
  flight->finished.wait_for(lock, timeout,
                            [&] { return flight->product.has_value(); });
  phase = flight->phase;
  std::optional<absl::StatusOr<Product>> product = flight->product;
  if (product && product->ok() &&
      (*product)->result.origin() == v1::ORIGIN_COMPILED)
    (*product)->result.set_origin(origin);
  return product;
}

SingleFlight::~SingleFlight() {
  std::unique_lock lock(mutex);
  landed.wait(lock, [&] { return threads == 0; });
}

bool SingleFlight::isIdle() {
  std::lock_guard lock(mutex);
  return threads == 0;
}

std::unique_ptr<SingleFlight::Seat> SingleFlight::join(const std::string &key,
                                                       Work work) {
  std::lock_guard lock(mutex);
  if (auto known = flights.find(key); known != flights.end()) {
    Flight &flight = *known->second;
    if (std::lock_guard flightLock(flight.mutex); flight.isOpen) {
      ++flight.waiters;
      return std::make_unique<Seat>(
          known->second, flight.product ? v1::ORIGIN_CACHE : v1::ORIGIN_JOINED);
    }
  }
  if (!work)
    return nullptr;

  auto flight = std::make_shared<Flight>();
  flight->waiters = 1;
  if (!key.empty())
    flights[key] = flight;
  ++threads;
  std::thread([this, key, flight, work = std::move(work)]() mutable {
    std::exchange(work, nullptr)(*flight);
    std::lock_guard lock(mutex);
    if (auto known = flights.find(key);
        known != flights.end() && known->second == flight)
      flights.erase(known);
    --threads;
    landed.notify_all();
  }).detach();
  return std::make_unique<Seat>(flight, v1::ORIGIN_COMPILED);
}

} // namespace kiln
