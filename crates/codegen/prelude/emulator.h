/* The part of CUDA that kernels use, so that g++ compiles their text. The runtime supplies threads and barriers. */

#define GW_EMULATED
#define __device__
#define GW_KERNEL static
#define __forceinline__ inline
#define __launch_bounds__(threads)
/* A host thread runs one block at a time. */
#define __shared__ static __thread
#define memcpy __builtin_memcpy

/* Fibers share it, so each sets it again after it has waited. */
static __thread const gw_emu_thread *gw_self;
#define threadIdx (gw_self->thread)
#define blockIdx (gw_self->block)
#define blockDim (gw_self->block_size)
#define gridDim (gw_self->grid_size)

static inline void __syncthreads() {
  const gw_emu_thread *self = gw_self;
  gw_emu_barrier();
  gw_self = self;
}

static inline unsigned __shfl_sync(unsigned members, unsigned value, unsigned lane) {
  const gw_emu_thread *self = gw_self;
  value = gw_emu_shuffle_among(value, lane % 32, members);
  gw_self = self;
  return value;
}

static inline void __syncwarp(unsigned members = ~0u) { __shfl_sync(members, 0, 0); }

static inline unsigned __ballot_sync(unsigned mask, bool vote) {
  unsigned lane = (threadIdx.y * blockDim.x + threadIdx.x) % 32, votes = (unsigned)vote << lane;
  for (unsigned distance = __builtin_popcount(mask) / 2; distance; distance /= 2)
    votes |= __shfl_sync(mask, votes, lane ^ distance);
  return votes;
}

static inline void __threadfence() { gw_emu_fence(); }
static inline int __ffs(unsigned x) { return __builtin_ffs(x); }
static inline int __popcll(unsigned long x) { return __builtin_popcountl(x); }
static inline int __clzll(unsigned long x) { return x ? __builtin_clzl(x) : 64; }

static inline void __assertfail(const char *reason, const char *file, unsigned line, const char *, unsigned long) {
  gw_site site = {file, line};
  gw_fail(&site, reason);
}

template <class T, class Change> static inline T gw_emu_atomic(T *at, Change change) {
  T old, next;
  __atomic_load(at, &old, __ATOMIC_RELAXED);
  do next = change(old);
  while (!__atomic_compare_exchange(at, &old, &next, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  return old;
}

#define GW_EMU_ATOMIC(name, next) \
  template <class T> static inline T name(T *at, T value) { return gw_emu_atomic(at, [=](T old) -> T { return next; }); }
GW_EMU_ATOMIC(atomicAdd, old + value)
GW_EMU_ATOMIC(atomicMin, value < old ? value : old)
GW_EMU_ATOMIC(atomicMax, old < value ? value : old)
GW_EMU_ATOMIC(atomicAnd, old & value)
GW_EMU_ATOMIC(atomicOr, old | value)
GW_EMU_ATOMIC(atomicXor, old ^ value)
GW_EMU_ATOMIC(atomicInc, old >= value ? 0 : old + 1)

template <class T> static inline T atomicCAS(T *at, T expected, T value) {
  return __sync_val_compare_and_swap(at, expected, value);
}

#define GW_EMU_ENTRY(entry, kernel)                                                                             \
  extern "C" __attribute__((visibility("hidden"))) void entry(const void *arguments, const gw_emu_thread *self) { \
    gw_self = self;                                                                                             \
    kernel(*(const kernel##_arguments *)arguments, {});                                                         \
  }
