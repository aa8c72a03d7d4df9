/* What generated code calls on every device. GW_INLINE, bool and the C maths functions are defined before it. */

/* Integers */

#define GW_INTEGER(T, S)                                   \
  GW_INLINE T gw_min_##S(T a, T b) { return b < a ? b : a; } \
  GW_INLINE T gw_max_##S(T a, T b) { return a < b ? b : a; }
GW_INTEGER(int, i32)
GW_INTEGER(unsigned, u32)
GW_INTEGER(long, i64)
GW_INTEGER(unsigned long, u64)

GW_INLINE int gw_abs_i32(int a) { return a < 0 ? -a : a; }
GW_INLINE long gw_abs_i64(long a) { return a < 0 ? -a : a; }

GW_INLINE long gw_pow_int_i64(long base, long power) {
  if (power < 0) return base == 1 ? 1 : base == -1 ? 1 - 2 * (power & 1) : 0;
  unsigned long result = 1, square = base;
  for (; power; power >>= 1, square *= square)
    if (power & 1) result *= square;
  return result;
}

/* Floats. F is the suffix of the C functions, and I the integer of the same size. */

#define GW_FLOAT(T, S, F, I)                                               \
  GW_INLINE I gw_bits_of_##S(T x) {                                        \
    union { T value; I bits; } both;                                       \
    both.value = x;                                                        \
    return both.bits;                                                      \
  }                                                                        \
  GW_INLINE T gw_from_bits_##S(I bits) {                                   \
    union { T value; I bits; } both;                                       \
    both.bits = bits;                                                      \
    return both.value;                                                     \
  }                                                                        \
  GW_INLINE bool gw_is_nan_##S(T x) { return x != x; }                     \
  GW_INLINE bool gw_is_inf_##S(T x) { return fabs##F(x) == (T)gw_from_bits_f32(0x7f800000); } \
  GW_INLINE bool gw_sign_bit_##S(T x) { return gw_bits_of_##S(x) < 0; }    \
  GW_INLINE T gw_pow_int_##S(T base, long power) {                         \
    unsigned long left = power < 0 ? -(unsigned long)power : power;        \
    T result = left & 1 ? base : 1;                                        \
    while (left >>= 1) {                                                   \
      base *= base;                                                        \
      if (left & 1) result *= base;                                        \
    }                                                                      \
    return power < 0 ? 1 / result : result;                                \
  }
GW_FLOAT(float, f32, f, int)
GW_FLOAT(double, f64, , long)

/* The heap, and the order of accesses */

#ifdef __CUDA_ARCH__
GW_INLINE unsigned char *gw_malloc(unsigned long bytes) { return (unsigned char *)malloc(bytes); }
GW_INLINE void gw_free(unsigned char *address) { free(address); }
GW_INLINE void gw_fence(void) { __threadfence(); }
#elif defined GW_EMULATED
GW_INLINE unsigned char *gw_malloc(unsigned long bytes) { return (unsigned char *)gw_emu_malloc(bytes); }
GW_INLINE void gw_free(unsigned char *address) { gw_emu_free(address); }
GW_INLINE void gw_fence(void) { gw_emu_fence(); }
#else
GW_INLINE unsigned char *gw_malloc(unsigned long bytes) { return (unsigned char *)__builtin_malloc(bytes); }
GW_INLINE void gw_free(unsigned char *address) { __builtin_free(address); }
GW_INLINE void gw_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
#endif
