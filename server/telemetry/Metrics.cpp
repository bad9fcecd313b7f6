#include "server/telemetry/Metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

namespace kiln {
namespace {

/// In the order of `Count`.
constexpr std::pair<const char *, const char *> kCounters[] = {
    {"kiln_compiles_total", "Compiles that a worker has begun"},
    {"kiln_hits_total", "Results served without a compile of their own"},
    {"kiln_worker_starts_total", "Workers started"},
    {"kiln_kernel_hits_total", "Kernels found in the cache"},
    {"kiln_kernel_misses_total", "Kernels not found in the cache"},
    {"kiln_cache_evictions_total", "Entries removed to keep the size bound"},
    {"kiln_cache_corruptions_total", "Entries that failed their checksum"},
    {"kiln_cache_write_errors_total", "Entries that the disk refused"},
    {"kiln_shared_cache_uploads_total", "Entries written to the shared cache"},
    {"kiln_shared_cache_drops_total",
     "Uploads dropped in an outage or a backlog"},
    {"kiln_shared_cache_errors_total", "Failed requests to the shared cache"},
};
static_assert(std::size(kCounters) == size_t(Count::SharedCacheErrors) + 1);

struct GaugeReader : prometheus::Collectable {
  std::function<std::vector<Metrics::Gauge>()> read;

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<prometheus::MetricFamily> families;
    for (const Metrics::Gauge &gauge : read())
      families.push_back({gauge.name,
                          gauge.help,
                          prometheus::MetricType::Gauge,
                          {{.gauge = {gauge.value}}}});
    return families;
  }
};

struct HttpServer {
  std::shared_ptr<GaugeReader> gauges = std::make_shared<GaugeReader>();
  prometheus::Exposer exposer;

  explicit HttpServer(const std::string &address) : exposer(address) {}
};

} // namespace

struct Metrics::State {
  std::shared_ptr<prometheus::Registry> registry =
      std::make_shared<prometheus::Registry>();
  std::vector<prometheus::Counter *> counters;
  prometheus::Family<prometheus::Histogram> &requests =
      prometheus::BuildHistogram()
          .Name("kiln_request_seconds")
          .Help("Compile requests, by how they ended and what served them")
          .Register(*registry);
};

Metrics::Metrics() : state(std::make_unique<State>()) {
  for (auto [name, help] : kCounters)
    state->counters.push_back(&prometheus::BuildCounter()
                                   .Name(name)
                                   .Help(help)
                                   .Register(*state->registry)
                                   .Add({}));
}

Metrics::~Metrics() = default;

void Metrics::add(Count count) { state->counters[size_t(count)]->Increment(); }

uint64_t Metrics::get(Count count) const {
  return state->counters[size_t(count)]->Value();
}

void Metrics::addRequest(const std::string &result, const std::string &origin,
                         double seconds) {
  state->requests
      .Add({{"result", result}, {"origin", origin}},
           std::vector{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0})
      .Observe(seconds);
}

absl::StatusOr<Metrics::Endpoint>
Metrics::serve(const Address &address,
               std::function<std::vector<Gauge>()> readGauges) {
  std::shared_ptr<HttpServer> server;
  // The library has no other way to say that it cannot listen.
  try {
    server = std::make_shared<HttpServer>(address.text());
  } catch (const std::exception &) {
    return absl::UnavailableError("cannot serve metrics on " + address.text());
  }
  server->gauges->read = std::move(readGauges);
  server->exposer.RegisterCollectable(state->registry);
  server->exposer.RegisterCollectable(server->gauges);
  return Endpoint{server, server->exposer.GetListeningPorts().front()};
}

} // namespace kiln
