/* For launchers and CPU kernels. */

#define GW_INLINE static inline __attribute__((always_inline))
#define bool _Bool
/* A launcher's time goes into the runtime, so gcc's would be wasted on it. */
#define GW_LAUNCHER __attribute__((visibility("hidden"), optimize("Og")))

/* A launcher may follow a chain of members from an absent variable: null stays null, and reads as zero. */
GW_INLINE void *gw_step(const void *from, long bytes) { return from ? (char *)from + bytes : 0; }
#define gw_load(T, address) (*((T *)(address) ?: (T[1]){0}))

/* The meaning of fmin and fmax, in a form that gcc vectorizes. */
#define GW_EXTREMES(T, S)                                              \
  GW_INLINE T gw_min_##S(T a, T b) { return (b < a) | (a != a) ? b : a; } \
  GW_INLINE T gw_max_##S(T a, T b) { return (a < b) | (a != a) ? b : a; }
GW_EXTREMES(float, f32)
GW_EXTREMES(double, f64)

GW_INLINE int gw_pop_count(unsigned long x) { return __builtin_popcountl(x); }
GW_INLINE int gw_leading_zeros(unsigned long x) { return x ? __builtin_clzl(x) : 64; }

GW_INLINE bool gw_on_device(int type) { return type == GW_DEVICE_HOST || type == GW_DEVICE_MULTICORE; }

#define gw_stop(file, line, reason) gw_fail(&(const struct gw_site){file, line}, reason)

#define gw_atomic_load(at, value) __atomic_load(at, value, __ATOMIC_RELAXED)
#define gw_atomic_replace(at, expected, value) \
  __atomic_compare_exchange(at, expected, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)

/* Out of line, since gcc does not unroll a loop that has another inside. */
#define GW_ATOMIC_ADD(T)                                                       \
  __attribute__((noinline, unused)) static T gw_atomic_add_##T(T *at, T addend) { \
    T old, next;                                                               \
    gw_atomic_load(at, &old);                                                  \
    do next = old + addend; while (!gw_atomic_replace(at, &old, &next));       \
    return old;                                                                \
  }
GW_ATOMIC_ADD(float)
GW_ATOMIC_ADD(double)

GW_INLINE bool gw_finish(unsigned *finished, long gangs) {
  if (__atomic_add_fetch(finished, 1, __ATOMIC_ACQ_REL) < gangs) return 0;
  *finished = 0;
  return 1;
}

/* A kernel is compiled once for each instruction set, and the runtime chooses. */
#define GW_VERSION(kernel, name, attributes) \
  attributes static void kernel##_##name(const void *arguments, long gang, long gangs) { kernel(arguments, gang, gangs); }
#define GW_PLAIN_VERSION(kernel) GW_VERSION(kernel, plain, )
#ifdef __x86_64__
#define GW_WIDE_VERSIONS(kernel)                                \
  GW_VERSION(kernel, avx2, __attribute__((target("avx2,fma")))) \
  GW_VERSION(kernel, avx512, __attribute__((target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl"))))
#define GW_WIDE_ENTRIES(kernel) .cpu_avx2 = kernel##_avx2, .cpu_avx512 = kernel##_avx512,
#else
#define GW_WIDE_VERSIONS(kernel)
#define GW_WIDE_ENTRIES(kernel)
#endif

/* The runtime finds launches that repeat by the bytes of their arguments. */
#if __GNUC__ >= 11
#define gw_clear_padding __builtin_clear_padding
#else
#define gw_clear_padding (void)
#endif
