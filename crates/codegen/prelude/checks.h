/* Checks on subscripts, for the emulator and for -gpu=check. `dimension` counts as the user's language does. */

#if defined __CUDACC_RTC__
/* Only an assertion reaches the standard error stream, and it takes no format. */
static __device__ char gw_failure[1024];

static __device__ __noinline__ char *gw_put_text(char *end, const char *text) {
  for (int left = 256; *text && left; left--) *end++ = *text++;
  return end;
}

static __device__ __noinline__ char *gw_put_number(char *end, long number) {
  unsigned long size = number < 0 ? -(unsigned long)number : number, scale = 1;
  if (number < 0) *end++ = '-';
  while (size / scale >= 10) scale *= 10;
  for (; scale; scale /= 10) *end++ = '0' + size / scale % 10;
  return end;
}

/* Only the first thread speaks. The others go on inside the array until it has stopped the kernel. */
static __device__ unsigned gw_has_failed;
static __device__ __noinline__ long gw_bad_index(const char *file, int line, const char *name, int dimension,
                                                 long index, long lower, long extent) {
  if (!atomicExch(&gw_has_failed, 1)) {
    char *end = gw_put_number(gw_put_text(gw_failure, "subscript "), dimension);
    end = gw_put_number(gw_put_text(gw_put_text(gw_put_text(end, " of `"), name), "` is "), index);
    end = gw_put_number(gw_put_text(end, ", outside its bounds "), lower);
    gw_put_number(gw_put_text(end, " to "), lower + extent - 1);
    __threadfence_system();
    __assertfail("a subscript is outside its bounds", file, line, gw_failure, 1);
  }
  return lower;
}
#else
static __attribute__((cold, noinline)) long gw_bad_index(const char *file, int line, const char *name, int dimension,
                                                         long index, long lower, long extent) {
  struct gw_site site = {file, (unsigned)line};
  gw_fail_index(&site, name, dimension, index, lower, extent);
  return lower;
}
#endif

GW_INLINE long gw_index(long index, long lower, long extent, const char *file, int line, const char *name,
                        int dimension) {
  if (index >= lower && index - lower < extent) return index;
  return gw_bad_index(file, line, name, dimension, index, lower, extent);
}

#ifdef GW_EMULATED
/* The emulator is told of each access before it happens. `base` is the array's, or null if it is not at hand. */
#define GW_AT(file, line, name) ({ static gw_access access = {{file, line}, name}; &access; })

template <class T> GW_INLINE const T &gw_watched_read(gw_access *access, const void *base, const T *at) {
  gw_emu_access(access, gw_read, base, at, sizeof(T), 0);
  return *at;
}

template <class T, class V> GW_INLINE void gw_watched_write(gw_access *access, const void *base, T *at, V given) {
  T value = given;
  gw_emu_access(access, gw_write, base, at, sizeof(T), &value);
  *at = value;
}

template <class T> GW_INLINE T *gw_watched_atomic(gw_access *access, unsigned touch, const void *base, T *at) {
  gw_emu_access(access, touch, base, at, sizeof(T), 0);
  return at;
}
#endif
