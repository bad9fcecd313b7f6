#include "client/cli/run/Profile.h"

#include "client/cli/run/Peak.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <unistd.h>
#include <unwind.h>

namespace kiln::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Not a round number, which a call's own rhythm could match.
constexpr long kSampleNanos = 197'000;
constexpr size_t kFewestCalls = 3;
/// Short calls are timed in batches, as reading the clock takes time too.
constexpr double kShortestBatchSeconds = 20e-6;

/// Counts the kernel that the calling thread is in, at regular times.
class Sampler {
public:
  struct Bin {
    uintptr_t begin = 0, end = 0;
    const Report::Kernel *kernel = nullptr;
    uint64_t samples = 0;
  };

  explicit Sampler(const Library &library) {
    std::map<std::string, const Report::Kernel *> bySymbol;
    for (const Report::Kernel &kernel : library.report().kernels) {
      if (kernel.family == "microkernel")
        continue;
      bySymbol[kernel.symbol] = &kernel;
      bySymbol[kernel.symbol + "." + kernel.cpu] = &kernel;
    }
    for (const Library::Extent &function : library.functions())
      if (auto found = bySymbol.find(function.symbol); found != bySymbol.end())
        bins.push_back({function.begin, function.end, found->second});
  }

  template <typename Work> absl::Status sample(Work work) {
    // The unwinder sets itself up on first use, which a handler must not do.
    _Unwind_Backtrace([](_Unwind_Context *, void *) { return _URC_NO_REASON; },
                      nullptr);
    struct sigaction action = {};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int, siginfo_t *info, void *) {
      auto *sampler = static_cast<Sampler *>(info->si_value.sival_ptr);
      ++sampler->total;
      _Unwind_Backtrace(visitFrame, sampler);
    };
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event.sigev_value.sival_ptr = this;
    event._sigev_un._tid = gettid();
    timer_t timer;
    if (sigaction(SIGPROF, &action, nullptr) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
      return systemError("start a timer");
    itimerspec period = {{0, kSampleNanos}, {0, kSampleNanos}};
    timer_settime(timer, 0, &period, nullptr);
    absl::Status status = work();
    timer_delete(timer);
    std::signal(SIGPROF, SIG_IGN);
    return status;
  }

  /// In order of address.
  std::vector<Bin> bins;
  uint64_t total = 0;

private:
  /// Stops at the innermost kernel, which so gets its microkernels' time.
  static _Unwind_Reason_Code visitFrame(_Unwind_Context *frame, void *sampler) {
    std::vector<Bin> &bins = static_cast<Sampler *>(sampler)->bins;
    uintptr_t address = _Unwind_GetIP(frame);
    auto bin = std::ranges::upper_bound(bins, address, {}, &Bin::end);
    if (bin == bins.end() || address < bin->begin)
      return _URC_NO_REASON;
    ++bin->samples;
    return _URC_END_OF_STACK;
  }
};

/// Appends the seconds of one call to `times`, for each batch of calls.
absl::Status timeCalls(Call &call, double seconds, std::vector<double> &times,
                       uint64_t &calls) {
  uint64_t batch = 1;
  for (double spent = 0; spent < seconds || times.size() < kFewestCalls;) {
    Clock::time_point start = Clock::now();
    for (uint64_t i = 0; i < batch; ++i)
      if (absl::Status status = call.invoke(); !status.ok())
        return status;
    double time = std::chrono::duration<double>(Clock::now() - start).count();
    spent += time;
    calls += batch;
    times.push_back(time / static_cast<double>(batch));
    if (time < kShortestBatchSeconds)
      batch *= 2;
  }
  return absl::OkStatus();
}

std::vector<Measurement::Kernel>
apportion(double seconds, const Sampler &sampler, const Report::Entry &entry) {
  std::map<std::string_view, uint64_t> launches;
  for (const Report::Step &step : entry.steps)
    ++launches[step.kernel];
  auto share = [&](uint64_t samples) {
    return seconds * static_cast<double>(samples) /
           static_cast<double>(sampler.total);
  };
  std::vector<Measurement::Kernel> kernels;
  uint64_t outside = sampler.total;
  for (const Sampler::Bin &bin : sampler.bins) {
    outside -= bin.samples;
    if (bin.samples)
      kernels.push_back(
          {bin.kernel, launches[bin.kernel->symbol], share(bin.samples)});
  }
  if (outside)
    kernels.push_back({nullptr, 0, share(outside)});
  std::ranges::sort(kernels, std::greater(), &Measurement::Kernel::seconds);
  return kernels;
}

} // namespace

absl::StatusOr<Measurement> measure(const Library &library,
                                    const Report::Entry &entry, Call &call,
                                    double seconds, int32_t threads) {
  Measurement result;
  result.threads = threads;
  std::vector<double> times;
  // The first call pays for page faults.
  absl::Status status = call.invoke();
  if (status.ok())
    status = timeCalls(call, seconds, times, result.calls);
  if (!status.ok())
    return status;
  std::ranges::sort(times);
  result.medianSeconds = times[times.size() / 2];
  result.fastestSeconds = times.front();

  Sampler sampler(library);
  uint64_t sampledCalls = 0;
  times.clear();
  status = sampler.sample(
      [&] { return timeCalls(call, seconds, times, sampledCalls); });
  if (!status.ok())
    return status;
  result.kernels = apportion(result.medianSeconds, sampler, entry);

  // Of several targets, the one that ran is the one whose kernels took time.
  const Report::Target *ran = &library.report().targets.front();
  for (const Report::Target &target : library.report().targets)
    for (const Measurement::Kernel &timed : result.kernels)
      if (timed.kernel && timed.kernel->cpu == target.cpu)
        ran = &target;
  result.peakFlops = threads * measurePeakFlops(ran->vectorBits);
  return result;
}

} // namespace kiln::cli
