/* Lets target tasks stay queued until the program waits for tasks. Each of libgomp's entry points that may do so
 * waits for the device first. Inside a parallel region nothing is queued, so these only pass the call on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>

int omp_get_level(void);
void gangway_omp_allow_deferral(int (*level)(void));
void gangway_omp_await_tasks(void);

__attribute__((constructor)) static void allow_deferral(void) { gangway_omp_allow_deferral(omp_get_level); }

#define WAITS_IF(condition, result, name, parameters, arguments)                       \
  result name parameters {                                                             \
    static void *known;                                                                \
    void *next = __atomic_load_n(&known, __ATOMIC_RELAXED);                            \
    if (!next) __atomic_store_n(&known, next = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED); \
    if (condition) gangway_omp_await_tasks();                                          \
    return ((result(*) parameters)next)arguments;                                      \
  }

WAITS_IF(true, void, GOMP_taskwait, (void), ())
WAITS_IF(true, void, GOMP_taskwait_depend, (void **depend), (depend))
WAITS_IF(true, void, GOMP_taskgroup_end, (void), ())
WAITS_IF(true, void, GOMP_barrier, (void), ())
WAITS_IF(true, void, GOMP_loop_end, (void), ())
WAITS_IF(true, void, GOMP_sections_end, (void), ())
WAITS_IF(depend, void, GOMP_task,
         (void (*run)(void *), void *data, void (*copy)(void *, void *), long size, long alignment, bool is_deferred,
          unsigned flags, void **depend, int priority, void *detach),
         (run, data, copy, size, alignment, is_deferred, flags, depend, priority, detach))
