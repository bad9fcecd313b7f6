#include "server/worker/Sandbox.h"

#include "proto/Descriptor.h"

#include <fcntl.h>
#include <fstream>
#include <memory>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace kiln {
namespace {

/// Linux keeps 128 MiB free below a process's first stack.
constexpr rlim_t kStackBytes = 100 << 20;
/// Threads' stacks count as data, though they are barely touched.
constexpr rlim_t kDataSlackBytes = rlim_t(1) << 30;

// clang-format off
constexpr int kAllowedCalls[] = {
    SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(munmap), SCMP_SYS(mremap),
    SCMP_SYS(mprotect), SCMP_SYS(madvise), SCMP_SYS(memfd_create),

    SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(writev),
    SCMP_SYS(lseek), SCMP_SYS(ftruncate), SCMP_SYS(close), SCMP_SYS(sendmsg),
    SCMP_SYS(recvmsg), SCMP_SYS(poll), SCMP_SYS(ppoll),

    SCMP_SYS(futex), SCMP_SYS(set_robust_list), SCMP_SYS(rseq),
    SCMP_SYS(sched_getaffinity), SCMP_SYS(sched_yield), SCMP_SYS(getpid),
    SCMP_SYS(gettid), SCMP_SYS(exit), SCMP_SYS(exit_group),

    SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
    SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall),

    SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday), SCMP_SYS(clock_nanosleep),
    SCMP_SYS(getrusage), SCMP_SYS(getrandom),
};
// clang-format on

void setLimit(int resource, rlim_t value) {
  rlimit limit;
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(value, limit.rlim_max);
  setrlimit(resource, &limit);
}

} // namespace

void limitResources(uint64_t memoryBytes) {
  setLimit(RLIMIT_CORE, 0);
  setLimit(RLIMIT_STACK, kStackBytes);
  // kilnd watches resident memory; this stops what grows faster than it looks.
  if (!__has_feature(address_sanitizer))
    setLimit(RLIMIT_DATA, memoryBytes + kDataSlackBytes);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

absl::Status enterSandbox() {
  std::unique_ptr<void, decltype(&seccomp_release)> filter(
      seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release);
  int error = seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_TSYNC, 1);
  auto add = [&](uint32_t action, int call, auto... conditions) {
    if (error == 0)
      error = seccomp_rule_add(filter.get(), action, call,
                               sizeof...(conditions), conditions...);
  };
  auto argumentIs = [](unsigned index, uint64_t value) {
    return scmp_arg_cmp{index, SCMP_CMP_EQ, value};
  };
  for (int call : kAllowedCalls)
    add(SCMP_ACT_ALLOW, call);
  add(SCMP_ACT_ALLOW, SCMP_SYS(fcntl), argumentIs(1, F_ADD_SEALS));
  add(SCMP_ACT_ALLOW, SCMP_SYS(tgkill), argumentIs(0, getpid()));
  add(SCMP_ACT_ALLOW, SCMP_SYS(prctl), argumentIs(0, PR_SET_NAME));
  // A filter cannot read clone3's flags; on ENOSYS glibc uses clone.
  add(SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3));
  add(SCMP_ACT_ALLOW, SCMP_SYS(clone),
      scmp_arg_cmp{0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD});
  if (error == 0)
    error = seccomp_load(filter.get());
  errno = -error;
  return error == 0 ? absl::OkStatus()
                    : systemError("install a seccomp filter");
}

} // namespace kiln
