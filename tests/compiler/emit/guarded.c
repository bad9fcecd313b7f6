// guarded STACK_BYTES THREADS < input > output
//
// Calls `model_forward` on a stack of that size with a guard page below it, and
// prints to stderr the most bytes that it touched. Each task gets such a stack.

#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { Guard = 1 << 16, Paint = 0xa5 };

/// Calls `function(a, b, c)` with the stack pointer at `top`.
int callAt(const void *a, const void *b, const void *c, void *function,
           char *top);
#ifdef __x86_64__
__asm__(".text; callAt: push %rbp; mov %rsp, %rbp; mov %r8, %rsp; call *%rcx;"
        "leave; ret");
#else
__asm__(".text; callAt: stp x29, x30, [sp, -16]!; mov x29, sp; mov sp, x4;"
        "blr x3; mov sp, x29; ldp x29, x30, [sp], 16; ret");
#endif

static size_t stackBytes;

static char *newStack(void) {
  char *guard = mmap(NULL, Guard + stackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(guard, Guard, PROT_NONE);
  return memset(guard + Guard, Paint, stackBytes);
}

static size_t bytesTouched(const char *stack) {
  size_t clean = 0;
  while (clean < stackBytes && stack[clean] == (char)Paint)
    ++clean;
  return stackBytes - clean;
}

static void parallelFor(void *top, int64_t count, void (*task)(void *, int64_t),
                        void *closure) {
  while (count-- > 0)
    callAt(closure, (void *)count, NULL, (void *)task, top);
}

int main(int argc, char **argv) {
  static float input[1 << 16], output[1 << 16];
  if (argc != 3 || !fread(input, 1, sizeof(input), stdin))
    return 100;
  stackBytes = strtoul(argv[1], NULL, 10) / 16 * 16;
  char *stack = newStack(), *taskStack = newStack();
  kiln_context context = {.threads = atoi(argv[2]),
                          .user = taskStack + stackBytes,
                          .parallel_for = parallelFor};
  context.workspace_bytes = model_forward_workspace_bytes(context.threads);
  context.workspace = malloc(context.workspace_bytes);

  int status = callAt(&context, input, output, (void *)model_forward,
                      stack + stackBytes);
  fwrite(output, 1, sizeof(output), stdout);
  size_t caller = bytesTouched(stack), tasks = bytesTouched(taskStack);
  fprintf(stderr, "%zu %d\n", caller > tasks ? caller : tasks,
          model_cpu_supported());
  return status;
}
