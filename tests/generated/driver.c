// Calls the functions of a shared object from kiln, with every buffer and the
// stack set against guard pages.
//
//   driver LIBRARY NAME...
//
// For each NAME it reads NAME.call, which compiled.py writes, calls the
// function twice in a child process, writes NAME.out, and prints the child's
// wait status. The first call runs on one thread, with a guard after each
// buffer; the second on several threads, with a guard before each.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { kMostWords = 64, kGuardBytes = 1 << 20, kPoison = 0xff, kPaint = 0xa5 };

// Every parameter is an integer or a pointer, and C's callers clean up, so one
// type with more parameters than any function has serves for all.
#define EIGHT(F, i)                                                            \
  F(i), F(i + 1), F(i + 2), F(i + 3), F(i + 4), F(i + 5), F(i + 6), F(i + 7)
#define ALL(F)                                                                 \
  EIGHT(F, 0), EIGHT(F, 8), EIGHT(F, 16), EIGHT(F, 24), EIGHT(F, 32),          \
      EIGHT(F, 40), EIGHT(F, 48), EIGHT(F, 56)
#define TYPE(i) intptr_t
#define WORD(i) call->words[i]
typedef intptr_t Function(ALL(TYPE));

typedef struct {
  Function *function;
  intptr_t words[kMostWords];
  int count;
  intptr_t result;
} Call;

typedef void Task(void *closure, int64_t index);

typedef struct {
  void *workspace;
  size_t workspaceBytes;
  int32_t threads;
  void *user;
  void (*parallelFor)(void *user, int64_t count, Task *task, void *closure);
} Context;

static void require(int condition, const char *problem) {
  if (condition)
    return;
  fprintf(stderr, "driver: %s\n", problem);
  _exit(1);
}

static void push(Call *call, intptr_t word) {
  require(call->count < kMostWords, "too many arguments");
  call->words[call->count++] = word;
}

static void invoke(Call *call) { call->result = call->function(ALL(WORD)); }

static Call callOf(void *library, const char *name, const char *suffix) {
  char symbol[256];
  snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
  return (Call){.function = (Function *)dlsym(library, symbol)};
}

static void protect(char *start, size_t bytes, int access) {
  size_t skew = (uintptr_t)start % getpagesize();
  require(!bytes || !mprotect(start - skew, bytes + skew, access),
          "mprotect failed");
}

static char *guarded(size_t bytes, int guardFollows) {
  size_t page = getpagesize(), whole = (bytes + page - 1) / page * page;
  char *start = mmap(NULL, whole + 2 * kGuardBytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(start != MAP_FAILED, "mmap failed");
  start += kGuardBytes;
  protect(start, whole, PROT_READ | PROT_WRITE);
  memset(start, kPoison, whole);
  return guardFollows ? start + whole - bytes : start;
}

typedef struct {
  Task *task;
  void *closure;
  _Atomic int64_t left;
} Loop;

static void *work(void *shared) {
  Loop *loop = shared;
  for (int64_t index; (index = --loop->left) >= 0;)
    loop->task(loop->closure, index);
  return NULL;
}

// Takes the tasks last to first, on two threads.
static void parallelFor(void *user, int64_t count, Task *task, void *closure) {
  Loop loop = {task, closure, count};
  pthread_t helper;
  require(!pthread_create(&helper, NULL, work, &loop), "no thread");
  work(&loop);
  pthread_join(helper, NULL);
}

static Call *pending;
static void invokePending(void) { invoke(pending); }
static void doNothing(void) {}

// Returns how much of the stack the call wrote to, the driver's frames
// included.
static int64_t invokeOnStack(Call *call, size_t bytes) {
  unsigned char *stack = (unsigned char *)guarded(bytes, 0);
  memset(stack, kPaint, bytes);
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
  callee.uc_link = &caller;
  pending = call;
  makecontext(&callee, invokePending, 0);
  swapcontext(&caller, &callee);
  size_t untouched = 0;
  while (stack[untouched] == kPaint)
    ++untouched;
  return bytes - untouched;
}

static int64_t readWord(FILE *in) {
  int64_t word;
  require(fread(&word, sizeof word, 1, in), "the call is cut short");
  return word;
}

static void writeWord(FILE *out, int64_t word) {
  fwrite(&word, sizeof word, 1, out);
}

// Reads the inputs into `calls`: the function, its workspace and its shapes.
static void readInputs(FILE *in, Call calls[3], int guardFollows) {
  for (int64_t inputs = readWord(in); inputs--;) {
    size_t bytes = readWord(in);
    char *data = guarded(bytes, guardFollows);
    require(fread(data, 1, bytes, in) == bytes, "the call is cut short");
    protect(data, bytes, PROT_READ);
    push(&calls[0], (intptr_t)data);
    push(&calls[2], (intptr_t)data);
    for (int64_t extents = readWord(in); extents--;) {
      int64_t extent = readWord(in);
      for (int i = 0; i < 3; ++i)
        push(&calls[i], extent);
    }
  }
}

static void checkShapes(FILE *in, Call *shapes) {
  int64_t count = readWord(in), extents[kMostWords];
  if (count == 0)
    return;
  push(shapes, (intptr_t)extents);
  invoke(shapes);
  require((int32_t)shapes->result == 0, "_result_shapes failed");
  for (int64_t i = 0; i < count; ++i)
    require(extents[i] == readWord(in), "_result_shapes is wrong");
}

static void run(void *library, const char *name, FILE *in, FILE *out,
                int isFirst) {
  rewind(in);
  int64_t threads = readWord(in), stackBytes = readWord(in);
  Context context = {.threads = isFirst ? 1 : threads,
                     .parallelFor = isFirst ? NULL : parallelFor};
  Call calls[] = {callOf(library, name, ""),
                  callOf(library, name, "_workspace_bytes"),
                  callOf(library, name, "_result_shapes")};
  push(&calls[0], (intptr_t)&context);
  push(&calls[1], context.threads);
  readInputs(in, calls, isFirst);
  checkShapes(in, &calls[2]);
  invoke(&calls[1]);
  context.workspaceBytes = calls[1].result;
  context.workspace = guarded(context.workspaceBytes, isFirst);

  struct iovec results[kMostWords];
  int64_t count = readWord(in);
  for (int64_t i = 0; i < count; ++i) {
    results[i].iov_len = readWord(in);
    results[i].iov_base = guarded(results[i].iov_len, isFirst);
    push(&calls[0], (intptr_t)results[i].iov_base);
  }
  if (isFirst) {
    Call idle = {.function = (Function *)doNothing};
    int64_t own = invokeOnStack(&idle, 4096);
    writeWord(out, invokeOnStack(&calls[0], stackBytes + own) - own);
  } else {
    invoke(&calls[0]);
  }
  require((int32_t)calls[0].result == 0, "the call returned a failure");
  for (int64_t i = 0; i < count; ++i)
    fwrite(results[i].iov_base, 1, results[i].iov_len, out);
}

static FILE *openFile(const char *name, const char *suffix, const char *mode) {
  char path[256];
  snprintf(path, sizeof path, "%s%s", name, suffix);
  FILE *file = fopen(path, mode);
  require(file != NULL, path);
  return file;
}

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  require(library != NULL, dlerror());
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  for (int i = 2; i < argc; ++i) {
    if (fork() == 0) {
      setrlimit(RLIMIT_CPU, &(struct rlimit){30, 30});
      dup2(fileno(openFile(argv[i], ".log", "w")), STDERR_FILENO);
      FILE *in = openFile(argv[i], ".call", "rb");
      FILE *out = openFile(argv[i], ".out", "wb");
      run(library, argv[i], in, out, 1);
      run(library, argv[i], in, out, 0);
      _exit(fclose(out) != 0);
    }
    int status = -1;
    wait(&status);
    dprintf(STDOUT_FILENO, "%d\n", status);
  }
}
