// The code that every object carries: it lays out a call's memory and walks
// launch tables. It is compiled with kiln, for each architecture's baseline.

#include "compiler/host/runtime/Layout.h"

void *malloc(size_t);
void free(void *);
void *memmove(void *, const void *, size_t);

typedef struct KilnCall Call;
typedef int32_t Kernel(const uint64_t *slots, int64_t begin, int64_t end,
                       void *scratch);

/// A heap allocation, whose data follows at the next multiple of 64.
typedef struct KilnBlock {
  struct KilnBlock *next;
  int64_t site;
  size_t bytes;
} Block;

/// The walk of one table. The threads of one hand-off stay together from launch
/// to launch: whichever finishes one opens the next. None waits for a thread
/// that has yet to start, so `parallel_for` may run its tasks in any way.
typedef struct Walk {
  Call *call;
  const uint64_t *table;
  const uint64_t *next;
  /// Of the current launch. `ranges` is 0 once the walk is over.
  uint64_t *operands;
  int64_t ranges;
  /// That of the first range, and that of all others. A kernel that needs none
  /// gets any address.
  char *firstScratch, *scratch;
  kiln_status firstStatus;
  kiln_status status;
  /// A bit for each range that no thread has taken yet.
  uint64_t open;
  int64_t unfinished;
  /// A thread has tired of waiting, so the hand-off ends with this launch.
  int32_t isLeft;
  int32_t isOver;
} Walk;

enum { Alignment = 64, WorkspaceSite = -1, ScratchSite = -2 };
/// As many as `Walk::open` has bits.
enum { MostThreads = 64 };
/// About as long as it takes to wake a thread that sleeps.
enum { MostSpins = 4096 };

static uint64_t alignUp(uint64_t value) {
  return (value + Alignment - 1) & -(uint64_t)Alignment;
}

static int64_t clamp(int64_t value, int64_t most) {
  value = value < most ? value : most;
  return value > 1 ? value : 1;
}

static int64_t threadsFor(int32_t threads, int64_t tasks) {
  return clamp(clamp(threads, tasks), MostThreads);
}

static char *dataOf(Block *block) {
  return (char *)alignUp((uintptr_t)(block + 1));
}

/// Returns `bytes` for the allocation `site`, or null. No block is reused that
/// one of the first `live` frame words points into.
__attribute__((noinline)) char *kiln_rt_reserve(Call *call, int64_t site,
                                                size_t bytes, int64_t live) {
  if (bytes > PTRDIFF_MAX / 2)
    return NULL;
  for (Block **link = &call->heap; *link; link = &(*link)->next) {
    Block *block = *link;
    int taken = block->site != site;
    for (int64_t i = 0; i < live; ++i)
      taken |= call->frame[i] - (uintptr_t)dataOf(block) <= block->bytes;
    if (taken)
      continue;
    if (block->bytes >= bytes)
      return dataOf(block);
    // A buffer that grew will likely grow again.
    bytes += block->bytes / 2;
    *link = block->next;
    free(block);
    break;
  }
  Block *block = malloc(sizeof(Block) + Alignment + bytes);
  if (!block)
    return NULL;
  *block = (Block){call->heap, site, bytes};
  call->heap = block;
  return dataOf(block);
}

/// `planned`, `frame` and `scratch` are bytes, in multiples of 64. Each of at
/// most `tasks` threads gets a scratch of its own; the first one's is planned.
__attribute__((noinline)) size_t kiln_rt_workspace_bytes(int32_t threads,
                                                         size_t planned,
                                                         size_t frame,
                                                         size_t scratch,
                                                         int64_t tasks) {
  size_t bytes;
  if (__builtin_mul_overflow(scratch, threadsFor(threads, tasks) - 1, &bytes) ||
      __builtin_add_overflow(bytes, planned + frame, &bytes))
    return SIZE_MAX;
  return kilnWithSlack(bytes);
}

/// If `frame` is 0, the caller has set `call->frame` to memory of its own.
kiln_status kiln_rt_enter(Call *call, const kiln_context *context,
                          size_t planned, size_t frame, size_t scratch,
                          int64_t tasks) {
  int32_t threads = context && context->parallel_for ? context->threads : 1;
  size_t bytes =
      kiln_rt_workspace_bytes(threads, planned, frame, scratch, tasks);
  call->context = context;
  call->threads = threadsFor(threads, tasks);
  call->heap = NULL;

  char *memory = context ? context->workspace : NULL;
  if (memory && context->workspace_bytes < bytes)
    return KILN_WORKSPACE_TOO_SMALL;
  if (!memory && bytes &&
      !(memory = kiln_rt_reserve(call, WorkspaceSite, bytes, 0)))
    return KILN_OUT_OF_MEMORY;
  uintptr_t start = alignUp((uintptr_t)memory);
  if (frame)
    call->frame = (uint64_t *)start;
  call->workspace = (char *)(start + frame);
  call->scratch = (char *)(start + frame + planned);
  call->scratchBytes = scratch * (call->threads - 1);
  return KILN_OK;
}

/// Frees what the call allocated, and returns `status`.
kiln_status kiln_rt_leave(Call *call, kiln_status status) {
  for (Block *block = call->heap, *next; block; block = next) {
    next = block->next;
    free(block);
  }
  return status;
}

static uint64_t valueOf(const uint64_t *operand, const uint64_t *table,
                        const Call *call) {
  uint64_t base = operand[0] & ((1 << KilnBaseBits) - 1);
  uint64_t word = operand[0] >> KilnBaseBits;
  if (base == KilnBaseSymbol)
    return (uintptr_t)table + table[table[0] + operand[1]];
  return operand[1] + (word ? call->frame[word - 1] : 0) +
         (base == KilnBaseWorkspace ? (uintptr_t)call->workspace : 0);
}

/// Makes the next launch that has any work the current one.
__attribute__((noinline)) void kiln_rt_advance(Walk *walk) {
  Call *call = walk->call;
  const uint64_t *table = walk->table;
  uint64_t *operands = walk->operands;
  walk->ranges = 0;
  do {
    if (walk->status || walk->next == table + table[0])
      return;
    const uint64_t *word = walk->next;
    uint64_t count = *word++;
    walk->firstStatus = (kiln_status)*word++;
    for (uint64_t i = 0; i < count; ++i, word += 2)
      operands[i] = valueOf(word, table, call);
    walk->firstScratch = (char *)operands[count - 1];
    walk->next = word;
  } while ((int64_t)operands[KilnOperandUnits] <= 0);

  int64_t ranges = clamp(operands[KilnOperandTasks],
                         clamp(operands[KilnOperandUnits], call->threads));
  size_t scratch = alignUp(operands[KilnOperandScratch]) * (ranges - 1);
  walk->scratch = call->scratch;
  if (scratch > call->scratchBytes &&
      !(walk->scratch = kiln_rt_reserve(call, ScratchSite, scratch, 0)))
    walk->status = KILN_OUT_OF_MEMORY;
  else
    walk->ranges = ranges;
}

__attribute__((always_inline)) static void runRange(Walk *walk, int64_t index) {
  const uint64_t *operands = walk->operands;
  int64_t begin = 0, end = operands[KilnOperandUnits];
  if (walk->ranges > 1) {
    int64_t each = end / walk->ranges, extra = end % walk->ranges;
    begin = index * each + (index < extra ? index : extra);
    end = begin + each + (index < extra);
  }
  int32_t failure = ((Kernel *)operands[KilnOperandKernel])(
      operands + KilnOperandSlots, begin, end,
      index
          ? walk->scratch + (index - 1) * alignUp(operands[KilnOperandScratch])
          : walk->firstScratch);
  if (failure)
    __atomic_store_n(&walk->status, walk->firstStatus + failure - 1,
                     __ATOMIC_RELAXED);
}

static void openRanges(Walk *walk) {
  walk->unfinished = walk->ranges;
  __atomic_store_n(&walk->open, UINT64_MAX >> (64 - walk->ranges),
                   __ATOMIC_RELEASE);
}

static void relax(void) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  __builtin_arm_isb(15);
#endif
}

/// Each thread takes the range with its own index if it can, since that data is
/// likely in its cache, and then any other.
void kiln_rt_task(void *closure, int64_t thread) {
  Walk *walk = closure;
  for (int spins = 0; !__atomic_load_n(&walk->isOver, __ATOMIC_RELAXED);) {
    uint64_t open = __atomic_load_n(&walk->open, __ATOMIC_RELAXED);
    if (!open) {
      if (++spins > MostSpins) {
        __atomic_store_n(&walk->isLeft, 1, __ATOMIC_RELAXED);
        return;
      }
      relax();
      continue;
    }
    int64_t index = open >> thread & 1 ? thread : __builtin_ctzll(open);
    uint64_t bit = (uint64_t)1 << index;
    if (!(__atomic_fetch_and(&walk->open, ~bit, __ATOMIC_ACQUIRE) & bit))
      continue;
    spins = 0;
    runRange(walk, index);
    if (__atomic_sub_fetch(&walk->unfinished, 1, __ATOMIC_ACQ_REL))
      continue;
    kiln_rt_advance(walk);
    if (walk->ranges && !__atomic_load_n(&walk->isLeft, __ATOMIC_RELAXED))
      openRanges(walk);
    else
      __atomic_store_n(&walk->isOver, 1, __ATOMIC_RELAXED);
  }
}

/// Runs the launches of `table` in order, up to the first that fails.
kiln_status kiln_rt_run(Call *call, const uint64_t *table) {
  Walk walk = {.call = call,
               .table = table,
               .next = table + 2,
               .operands = call->frame + table[1]};
  kiln_rt_advance(&walk);
  while (walk.ranges) {
    if (walk.ranges == 1) {
      runRange(&walk, 0);
      kiln_rt_advance(&walk);
      continue;
    }
    walk.isLeft = walk.isOver = 0;
    openRanges(&walk);
    // Every hand-off has the same count, because GNU OpenMP ends and restarts
    // threads whenever the size of its team changes.
    call->context->parallel_for(call->context->user, call->threads,
                                kiln_rt_task, &walk);
  }
  return walk.status;
}

/// The kernel that copies slot 0 to slot 1. A unit is a byte.
int32_t kiln_rt_copy(const uint64_t *slots, int64_t begin, int64_t end,
                     void *scratch) {
  (void)scratch;
  memmove((char *)slots[1] + begin, (char *)slots[0] + begin, end - begin);
  return 0;
}

/// `texts` is the string for an unknown status, and then one string for each
/// status below `count`, empty if it is unknown too.
const char *kiln_rt_message(kiln_status status, const char *texts,
                            int32_t count) {
  if (status < 0 || status >= count)
    return texts;
  const char *text = texts;
  while (status >= 0)
    status -= !*text++;
  return *text ? text : texts;
}
