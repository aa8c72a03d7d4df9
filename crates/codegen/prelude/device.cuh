/* For GPU kernels. A gang is a block, whose x is the lane and whose y is the worker. */

#define GW_INLINE static __device__ __forceinline__
#ifndef GW_EMULATED
#define GW_KERNEL extern "C" __global__
#endif

GW_INLINE float gw_min_f32(float a, float b) { return fminf(a, b); }
GW_INLINE float gw_max_f32(float a, float b) { return fmaxf(a, b); }
GW_INLINE double gw_min_f64(double a, double b) { return fmin(a, b); }
GW_INLINE double gw_max_f64(double a, double b) { return fmax(a, b); }

/* The empty instruction ties NVVM's hands, and is gone before ptxas, which then waits for nothing. */
#ifdef GW_EMULATED
#define gw_after(value, loaded) (value)
#else
GW_INLINE float gw_after(float value, float loaded) { asm("" : "+f"(value) : "f"(loaded)); return value; }
GW_INLINE double gw_after(double value, double loaded) { asm("" : "+d"(value) : "d"(loaded)); return value; }
#endif

GW_INLINE int gw_pop_count(unsigned long x) { return __popcll(x); }
GW_INLINE int gw_leading_zeros(unsigned long x) { return __clzll(x); }

GW_INLINE bool gw_on_device(int type) {
#ifdef GW_EMULATED
  if (type == GW_DEVICE_EMU) return true;
#endif
  return type == GW_DEVICE_NVIDIA || type == GW_DEVICE_NOT_HOST;
}

/* Unlike a trap, a failed assertion gets its message out. */
#define gw_stop(file, line, reason) __assertfail(reason, file, line, "", 1)

/* Nothing on the device can be read after a fault, so a kernel that no one waits for tells the host that it has begun. */
struct gw_mark {
  volatile unsigned long *address;
  unsigned long value;
};

GW_INLINE void gw_leave_mark(gw_mark mark) {
  if (mark.address && (blockIdx.x | threadIdx.x | threadIdx.y) == 0) *mark.address = mark.value;
}

/* Atomics */

#ifdef GW_EMULATED
#define gw_is_own(at) false
#else
#define gw_is_own(at) __isLocal(at)
#endif

template <int Bytes> struct gw_word { typedef unsigned type; };
template <> struct gw_word<8> { typedef unsigned long long type; };

template <class T> GW_INLINE typename gw_word<sizeof(T)>::type gw_to_word(const T &value) {
  typename gw_word<sizeof(T)>::type word = 0;
  memcpy(&word, &value, sizeof(T));
  return word;
}

/* A value of one or two bytes is reached through the word that holds it. */
template <class T> struct gw_atomic_word {
  typedef typename gw_word<sizeof(T)>::type Word;
  Word *at, mask;
  unsigned shift;
  __device__ gw_atomic_word(T *place) {
    unsigned skipped = sizeof(T) < 4 ? (unsigned long)place % 4 : 0;
    at = (Word *)((char *)place - skipped);
    shift = 8 * skipped;
    mask = (Word)-1 >> 8 * (sizeof(Word) - sizeof(T)) << shift;
  }
  __device__ void extract(Word word, T *value) const {
    word >>= shift;
    memcpy(value, &word, sizeof(T));
  }
};

template <class T> GW_INLINE void gw_atomic_load(T *place, T *value) {
  gw_atomic_word<T> word(place);
  word.extract(*(volatile typename gw_word<sizeof(T)>::type *)word.at, value);
}

/* If it fails, `expected` becomes what the place holds. */
template <class T> GW_INLINE bool gw_atomic_replace(T *place, T *expected, const T *value) {
  typedef typename gw_word<sizeof(T)>::type Word;
  gw_atomic_word<T> word(place);
  Word others = sizeof(T) < 4 ? *(volatile Word *)word.at & ~word.mask : 0;
  Word before = others | gw_to_word(*expected) << word.shift;
  Word found = atomicCAS(word.at, before, others | gw_to_word(*value) << word.shift);
  word.extract(found, expected);
  return found == before;
}

/* Collectives */

GW_INLINE unsigned gw_thread_in_gang() { return threadIdx.y * blockDim.x + threadIdx.x; }

GW_INLINE unsigned gw_own_quarter() { return 0xffu << (gw_thread_in_gang() & 24); }

template <class T> GW_INLINE T gw_shuffle(T value, unsigned lane, unsigned members = ~0u) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  for (unsigned &word : words) word = __shfl_sync(members, word, lane);
  memcpy(&value, words, sizeof(T));
  return value;
}

/* Only lane 0 ends with the result. */
template <class T, class Op> GW_INLINE T gw_combine_in_first_lane(T value, Op op) {
  unsigned lane = gw_thread_in_gang() % 32;
  for (unsigned distance = 16; distance; distance /= 2) value = op(value, gw_shuffle(value, lane ^ distance));
  return value;
}

template <class T, class Op> GW_INLINE T gw_combine_worker(T value, Op op) {
  return gw_shuffle(gw_combine_in_first_lane(value, op), 0);
}

template <class T, class Op> GW_INLINE T gw_combine_quarter(T value, Op op) {
  unsigned lane = gw_thread_in_gang() % 32, members = gw_own_quarter();
  for (unsigned distance = 4; distance; distance /= 2) value = op(value, gw_shuffle(value, lane ^ distance, members));
  return gw_shuffle(value, lane & 24, members);
}

/* One buffer serves every collective of a kernel, which therefore ends with a barrier. */
template <class T> GW_INLINE T *gw_exchange_buffer() {
  __shared__ T buffer[32];
  return buffer;
}

template <class T, class Op> GW_INLINE T gw_combine_gang(T value, Op op) {
  T *by_warp = gw_exchange_buffer<T>();
  value = gw_combine_in_first_lane(value, op);
  if (gw_thread_in_gang() % 32 == 0) by_warp[gw_thread_in_gang() / 32] = value;
  __syncthreads();
  value = by_warp[0];
  for (unsigned warp = 1; warp < blockDim.x * blockDim.y / 32; warp++) value = op(value, by_warp[warp]);
  __syncthreads();
  return value;
}

template <class T> GW_INLINE T gw_broadcast_worker(T value, bool is_source) {
  return gw_shuffle(value, __ffs(__ballot_sync(~0u, is_source)) - 1);
}

template <class T> GW_INLINE T gw_broadcast_quarter(T value, bool is_source) {
  unsigned members = gw_own_quarter();
  return gw_shuffle(value, __ffs(__ballot_sync(members, is_source) & members) - 1, members);
}

template <class T> GW_INLINE T gw_broadcast_gang(T value, bool is_source) {
  __shared__ T slot;
  if (is_source) slot = value;
  __syncthreads();
  value = slot;
  __syncthreads();
  return value;
}

/* The barriers carry the first thread's fences over to the whole gang. atomicInc wraps the counter back to zero. */
GW_INLINE bool gw_finish(unsigned *finished) {
  bool is_first = gw_thread_in_gang() == 0, is_last = false;
  __syncthreads();
  if (is_first) {
    unsigned others = gridDim.x * gridDim.y * gridDim.z - 1;
    __threadfence();
    is_last = atomicInc(finished, others) == others;
    __threadfence();
  }
  return gw_broadcast_gang(is_last, is_first);
}
