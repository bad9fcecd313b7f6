#ifndef KILN_ABI_1
#define KILN_ABI_1

#include <stddef.h>
#include <stdint.h>

/* 0 is success. From KILN_FIRST_CHECK on, a status names a failed check of the
   program's own. After a failure, the results hold nothing of use. */
typedef int32_t kiln_status;
#define KILN_OK 0
#define KILN_WORKSPACE_TOO_SMALL 1
#define KILN_OUT_OF_MEMORY 2
#define KILN_NEGATIVE_EXTENT 3
#define KILN_UNSUPPORTED_CPU 4
#define KILN_FIRST_CHECK 16

/* NOLINTBEGIN(readability-identifier-naming) */
/* What a call may use. A null context acts like one that is all zeros. */
typedef struct kiln_context {
  /* Memory of any alignment that the call may overwrite, and that no other call
     uses meanwhile. If null, the call allocates its own. */
  void *workspace;
  size_t workspace_bytes;
  /* The most tasks to run at once. It counts as 1 without parallel_for. */
  int32_t threads;
  void *user;
  /* Calls task(closure, i) once for each i below count, in any order or at
     once, and then returns. */
  void (*parallel_for)(void *user, int64_t count,
                       void (*task)(void *closure, int64_t i), void *closure);
} kiln_context;
/* NOLINTEND(readability-identifier-naming) */

#ifdef _OPENMP
static inline void kiln_openmp_parallel_for(void *user, int64_t count,
                                            void (*task)(void *, int64_t),
                                            void *closure) {
  int64_t i;
  (void)user;
#pragma omp parallel for schedule(static) num_threads(count)
  for (i = 0; i < count; ++i)
    task(closure, i);
}
#endif

#endif /* KILN_ABI_1 */
