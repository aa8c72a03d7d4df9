/* The allocators that code built with -gpu=managed or -gpu=pinned calls. Each object has a weak copy. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define PRIVATE __attribute__((weak, visibility("hidden")))

enum { heap_alignment = 256 };

void *memalign(size_t alignment, size_t bytes);
__attribute__((weak)) void *_Znwm(size_t bytes), *_Znam(size_t bytes);

static void *ours(size_t alignment, size_t bytes) {
  return alignment <= heap_alignment ? gw_heap_allocate(HEAP, bytes) : 0;
}

PRIVATE void *OURS(malloc)(size_t bytes) { return ours(1, bytes) ?: malloc(bytes); }
PRIVATE void *OURS(memalign)(size_t to, size_t bytes) { return ours(to, bytes) ?: memalign(to, bytes); }
PRIVATE void *OURS(aligned_alloc)(size_t to, size_t bytes) { return ours(to, bytes) ?: aligned_alloc(to, bytes); }
PRIVATE void *OURS(_Znwm)(size_t bytes) { return ours(1, bytes) ?: _Znwm ? _Znwm(bytes) : malloc(bytes); }
PRIVATE void *OURS(_Znam)(size_t bytes) { return ours(1, bytes) ?: _Znam ? _Znam(bytes) : malloc(bytes); }

PRIVATE int OURS(posix_memalign)(void **result, size_t to, size_t bytes) {
  void *block = ours(to, bytes);
  if (!block) return posix_memalign(result, to, bytes);
  *result = block;
  return 0;
}

PRIVATE void *OURS(calloc)(size_t count, size_t each) {
  size_t bytes;
  void *block = __builtin_mul_overflow(count, each, &bytes) ? 0 : ours(1, bytes);
  return block ? memset(block, 0, bytes) : calloc(count, each);
}

/* The C library's function, or that of an allocator that the program has put before it. */
static void *next(void **known, const char *name) {
  static __thread int is_looking;
  void *found = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (found || is_looking) return found;
  /* The lookup may free memory itself. */
  is_looking = 1;
  __atomic_store_n(known, found = dlsym(RTLD_NEXT, name), __ATOMIC_RELAXED);
  is_looking = 0;
  return found;
}

static void *moved(void *old, size_t old_bytes, size_t bytes) {
  void *block = bytes ? OURS(malloc)(bytes) : 0;
  if (block) memcpy(block, old, bytes < old_bytes ? bytes : old_bytes);
  if (block || !bytes) gw_heap_free(old);
  return block;
}

PRIVATE void OURS(free)(void *block) {
  if (!gw_heap_free(block)) free(block);
}

PRIVATE void *OURS(realloc)(void *old, size_t bytes) {
  size_t old_bytes = gw_heap_bytes(old);
  return !old ? OURS(malloc)(bytes) : old_bytes ? moved(old, old_bytes, bytes) : realloc(old, bytes);
}

/* Libraries free what the program has allocated, as C++'s `delete` does, so these two serve the whole process. */
__attribute__((weak)) void free(void *block) {
  static void *known;
  if (!block || gw_heap_free(block)) return;
  void (*theirs)(void *) = next(&known, "free");
  if (theirs) theirs(block);
}

__attribute__((weak)) void *realloc(void *old, size_t bytes) {
  static void *known;
  size_t old_bytes = gw_heap_bytes(old);
  if (old_bytes) return moved(old, old_bytes, bytes);
  void *(*theirs)(void *, size_t) = next(&known, "realloc");
  return theirs ? theirs(old, bytes) : 0;
}
