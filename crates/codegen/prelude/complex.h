/* Complex numbers. They are structs, since NVRTC has no _Complex. T is the part, and F the suffix of its functions. */

#define GW_COMPLEX(Z, S, T, F)                                                                            \
  GW_INLINE Z gw_complex_##S(T re, T im) {                                                                \
    Z z = {re, im};                                                                                       \
    return z;                                                                                             \
  }                                                                                                       \
  GW_INLINE Z gw_negate_##S(Z a) { return gw_complex_##S(-a.re, -a.im); }                                 \
  GW_INLINE Z gw_conj_##S(Z a) { return gw_complex_##S(a.re, -a.im); }                                    \
  GW_INLINE Z gw_times_i_##S(Z a, T sign) { return gw_complex_##S(-sign * a.im, sign * a.re); }           \
  GW_INLINE Z gw_add_##S(Z a, Z b) { return gw_complex_##S(a.re + b.re, a.im + b.im); }                   \
  GW_INLINE Z gw_sub_##S(Z a, Z b) { return gw_complex_##S(a.re - b.re, a.im - b.im); }                   \
  GW_INLINE Z gw_mul_##S(Z a, Z b) {                                                                      \
    return gw_complex_##S(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);                          \
  }                                                                                                       \
  /* Smith's method, which does not overflow in squaring the divisor. */                                  \
  GW_INLINE Z gw_div_##S(Z a, Z b) {                                                                      \
    if (fabs##F(b.re) < fabs##F(b.im)) a = gw_times_i_##S(a, -1), b = gw_times_i_##S(b, -1);              \
    T ratio = b.im / b.re, scale = b.re + b.im * ratio;                                                   \
    return gw_complex_##S((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale);                  \
  }                                                                                                       \
  GW_INLINE bool gw_eq_##S(Z a, Z b) { return a.re == b.re && a.im == b.im; }                             \
  GW_INLINE bool gw_ne_##S(Z a, Z b) { return !gw_eq_##S(a, b); }                                         \
  GW_INLINE T gw_abs_##S(Z a) { return hypot##F(a.re, a.im); }                                            \
  GW_INLINE Z gw_sqrt_##S(Z a) {                                                                          \
    if (a.re == 0 && a.im == 0) return gw_complex_##S(0, a.im);                                           \
    T large = sqrt##F(gw_abs_##S(a) / 2 + fabs##F(a.re) / 2), small = fabs##F(a.im) / (2 * large);        \
    return a.re < 0 ? gw_complex_##S(small, copysign##F(large, a.im))                                     \
                    : gw_complex_##S(large, copysign##F(small, a.im));                                    \
  }                                                                                                       \
  GW_INLINE Z gw_exp_##S(Z a) {                                                                           \
    T size = exp##F(a.re);                                                                                \
    return gw_complex_##S(size * cos##F(a.im), a.im == 0 ? a.im : size * sin##F(a.im));                   \
  }                                                                                                       \
  GW_INLINE Z gw_log_##S(Z a) { return gw_complex_##S(log##F(gw_abs_##S(a)), atan2##F(a.im, a.re)); }     \
  GW_INLINE Z gw_pow_##S(Z a, Z b) {                                                                      \
    if (a.re == 0 && a.im == 0) return gw_complex_##S(b.re == 0 && b.im == 0, 0);                         \
    return gw_exp_##S(gw_mul_##S(b, gw_log_##S(a)));                                                      \
  }                                                                                                       \
  GW_INLINE Z gw_pow_int_##S(Z base, long power) {                                                        \
    Z one = gw_complex_##S(1, 0), result = one;                                                           \
    for (unsigned long left = power < 0 ? -(unsigned long)power : power; left; left >>= 1) {              \
      if (left & 1) result = gw_mul_##S(result, base);                                                    \
      base = gw_mul_##S(base, base);                                                                      \
    }                                                                                                     \
    return power < 0 ? gw_div_##S(one, result) : result;                                                  \
  }                                                                                                       \
  GW_INLINE Z gw_sinh_##S(Z a) {                                                                          \
    return gw_complex_##S(sinh##F(a.re) * cos##F(a.im), cosh##F(a.re) * sin##F(a.im));                    \
  }                                                                                                       \
  GW_INLINE Z gw_cosh_##S(Z a) {                                                                          \
    return gw_complex_##S(cosh##F(a.re) * cos##F(a.im), sinh##F(a.re) * sin##F(a.im));                    \
  }                                                                                                       \
  /* By the addition formula, since sinh and cosh overflow where their ratio does not. */                 \
  GW_INLINE Z gw_tanh_##S(Z a) {                                                                          \
    T x = tanh##F(a.re), y = tan##F(a.im);                                                                \
    return gw_div_##S(gw_complex_##S(x, y), gw_complex_##S(1, x * y));                                    \
  }                                                                                                       \
  GW_INLINE Z gw_sin_##S(Z a) { return gw_times_i_##S(gw_sinh_##S(gw_times_i_##S(a, 1)), -1); }           \
  GW_INLINE Z gw_cos_##S(Z a) { return gw_cosh_##S(gw_times_i_##S(a, 1)); }                               \
  GW_INLINE Z gw_tan_##S(Z a) { return gw_times_i_##S(gw_tanh_##S(gw_times_i_##S(a, 1)), -1); }

typedef struct { float re, im; } gw_c32;
typedef struct { double re, im; } gw_c64;
GW_COMPLEX(gw_c32, c32, float, f)
GW_COMPLEX(gw_c64, c64, double, )

GW_INLINE gw_c64 gw_resize_c32(gw_c32 a) { return gw_complex_c64(a.re, a.im); }
GW_INLINE gw_c32 gw_resize_c64(gw_c64 a) { return gw_complex_c32((float)a.re, (float)a.im); }
