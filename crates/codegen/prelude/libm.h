/* The C library, for gcc and g++. Its own headers would cost compile time and bring macros that clash with names. */

#ifdef __cplusplus
extern "C" {
#endif
#define GW_ONE(name) double name(double); float name##f(float);
#define GW_TWO(name) double name(double, double); float name##f(float, float);
GW_ONE(acos) GW_ONE(acosh) GW_ONE(asin) GW_ONE(asinh) GW_ONE(atan) GW_ONE(atanh) GW_ONE(cbrt) GW_ONE(ceil)
GW_ONE(cos) GW_ONE(cosh) GW_ONE(erf) GW_ONE(erfc) GW_ONE(exp) GW_ONE(exp2) GW_ONE(expm1) GW_ONE(fabs) GW_ONE(floor)
GW_ONE(j0) GW_ONE(j1) GW_ONE(lgamma) GW_ONE(log) GW_ONE(log10) GW_ONE(log1p) GW_ONE(log2) GW_ONE(rint) GW_ONE(round)
GW_ONE(sin) GW_ONE(sinh) GW_ONE(sqrt) GW_ONE(tan) GW_ONE(tanh) GW_ONE(tgamma) GW_ONE(trunc) GW_ONE(y0) GW_ONE(y1)
GW_TWO(atan2) GW_TWO(copysign) GW_TWO(fdim) GW_TWO(fmax) GW_TWO(fmin) GW_TWO(fmod) GW_TWO(hypot) GW_TWO(nextafter)
GW_TWO(pow) GW_TWO(remainder)
double fma(double, double, double), ldexp(double, int);
float fmaf(float, float, float), ldexpf(float, int);
int ilogb(double), ilogbf(float), printf(const char *, ...);
#ifdef __cplusplus
}
#endif
