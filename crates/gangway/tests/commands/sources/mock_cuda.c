/* A strict stand-in for libcuda.so.1 with two GPUs. Kernels do nothing, the host cannot touch device memory, and
   copies with pinned memory wait until their stream is synchronized. A call that the driver's manual forbids aborts.
   With `-include cuda.h` it compiles against NVIDIA's own declarations. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef CUDA_VERSION
typedef int CUresult, CUdevice, CUdevice_attribute, CUpointer_attribute, CUlimit;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void **kernelParams, **extra;
} CUDA_KERNEL_NODE_PARAMS_v1;
typedef struct {
  size_t srcXInBytes, srcY;
  int srcMemoryType;
  const void *srcHost;
  CUdeviceptr srcDevice;
  void *srcArray;
  size_t srcPitch, dstXInBytes, dstY;
  int dstMemoryType;
  void *dstHost;
  CUdeviceptr dstDevice;
  void *dstArray;
  size_t dstPitch, WidthInBytes, Height;
} CUDA_MEMCPY2D;
enum {
  CUDA_ERROR_OUT_OF_MEMORY = 2, CUDA_ERROR_NO_BINARY_FOR_GPU = 209, CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_ILLEGAL_ADDRESS = 700, CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE = 2, CU_LIMIT_STACK_SIZE = 0,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2, CU_POINTER_ATTRIBUTE_IS_MANAGED = 8, CU_MEM_ATTACH_GLOBAL = 1,
  CU_MEMHOSTALLOC_PORTABLE = 1, CU_MEMHOSTALLOC_DEVICEMAP = 2, CU_STREAM_NON_BLOCKING = 1, CU_EVENT_DISABLE_TIMING = 2,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76
};
#endif
#undef cuEventElapsedTime /* Drivers before 12.8 have only the first version. */
#undef cuGraphAddKernelNode

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "mock: %s needs %s\n", __func__, #condition), abort()))
#define SAY(...) (getenv("MOCK_LOG") ? fprintf(stderr, "mock: " __VA_ARGS__) : 0)
#define IN_CONTEXT                                                       \
  __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&lock); \
  REQUIRE(current)

enum { memory_bytes = 256 << 20, most = 4096 };
enum space { device, pinned, managed };

struct task { char *to; const char *from; size_t bytes; CUstream awaited; int awaited_tasks; };
struct CUstream_st { CUcontext context; int number, queued, done; struct task tasks[most]; };
struct CUctx_st { size_t used; struct CUstream_st stream; };
struct CUevent_st { CUcontext context; unsigned flags; CUstream stream; int tasks; };
struct CUmod_st { CUcontext context; };
struct CUfunc_st { CUcontext context; const char *name; };
struct CUgraph_st { CUcontext context; size_t nodes; };
struct CUgraphExec_st { CUcontext context; size_t nodes; };

static struct block { char *start, *contents; size_t bytes; enum space space; CUcontext context; } blocks[most];
static struct CUctx_st contexts[2];
static __thread CUcontext current;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int streams, fault;

static void unlock(int *held) { pthread_mutex_unlock(&lock); }

static struct block *block_at(const void *address) {
  for (struct block *block = blocks; block < blocks + most; block++)
    if ((size_t)((char *)address - block->start) < block->bytes) return block;
  return 0;
}

static char *contents(const void *address, size_t bytes) {
  struct block *block = block_at(address);
  REQUIRE(!block || (char *)address + bytes <= block->start + block->bytes);
  return block ? block->contents + ((char *)address - block->start) : (char *)address;
}

static int is_on_device(CUdeviceptr address) { return block_at((void *)address) && block_at((void *)address)->space != pinned; }

static CUstream own(CUstream stream) {
  REQUIRE(!stream || stream->context == current);
  return stream ? stream : &current->stream;
}

static void run(CUstream stream, int tasks) {
  while (stream->done < tasks) {
    struct task task = stream->tasks[stream->done++ % most];
    if (task.awaited) run(task.awaited, task.awaited_tasks);
    else if (task.from) memmove(task.to, task.from, task.bytes);
    else if (task.to) memset(task.to, 0, task.bytes);
  }
}

static CUresult push(CUstream stream, struct task task) {
  stream = own(stream);
  run(stream, stream->queued - most + 1);
  stream->tasks[stream->queued++ % most] = task;
  return 0;
}

static CUresult copy(void *to, const void *from, size_t bytes, CUstream stream) {
  int is_pageable = !block_at(to) || !block_at(from);
  SAY("copy %zu %s on stream %d\n", bytes, is_pageable ? "pageable" : "locked", own(stream)->number);
  push(stream, (struct task){contents(to, bytes), contents(from, bytes), bytes});
  if (is_pageable) run(own(stream), own(stream)->queued);
  return 0;
}

static CUresult allocate(void *result, size_t bytes, enum space space) {
  REQUIRE(bytes > 0);
  if (space == device && current->used + bytes > memory_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  struct block *block = blocks;
  while (block->bytes) block++;
  char *contents = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *start = space == device ? mmap(0, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : contents;
  *block = (struct block){start, memset(contents, 0xAB, bytes), bytes, space, current};
  current->used += space == device ? bytes : 0;
  memcpy(result, &start, sizeof start);
  return 0;
}

static CUresult release(void *address, int is_pinned) {
  struct block *block = block_at(address);
  REQUIRE(block && block->start == address && (block->space == pinned) == is_pinned);
  block->context->used -= block->space == device ? block->bytes : 0;
  munmap(block->contents, block->bytes);
  block->bytes = 0;
  return 0;
}

static void *made(size_t bytes) {
  CUcontext *handle = calloc(1, bytes);
  *handle = current;
  return handle;
}

CUresult cuInit(unsigned flags) { return getenv("MOCK_INIT") ? atoi(getenv("MOCK_INIT")) : flags; }
CUresult cuDriverGetVersion(int *version) { return *version = 13000, 0; }
CUresult cuGetErrorName(CUresult status, const char **text) { return *text = status == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : 0, 0; }
CUresult cuGetErrorString(CUresult status, const char **text) { return *text = "as the test asked", 0; }
CUresult cuDeviceGetCount(int *count) { return *count = 2, 0; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return REQUIRE(ordinal < 2), *device = ordinal, 0; }
CUresult cuDeviceGetName(char *name, int room, CUdevice device) { return snprintf(name, room, "Mock %d", device), 0; }
CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) { return *bytes = memory_bytes, 0; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return SAY("context %d\n", device), *context = &contexts[device], 0; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, 0; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = 9, 0;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = 0, 0;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 132, 0;
  default: return *value = 1024, 0;
  }
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) { IN_CONTEXT; REQUIRE(limit == CU_LIMIT_STACK_SIZE); return SAY("stack %zu\n", value), 0; }
CUresult cuMemGetInfo_v2(size_t *free, size_t *total) { IN_CONTEXT; return *free = (*total = memory_bytes) - current->used, 0; }
CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) { IN_CONTEXT; return allocate(address, bytes, device); }
CUresult cuMemFree_v2(CUdeviceptr address) { IN_CONTEXT; return release((void *)address, 0); }
CUresult cuMemFreeHost(void *address) { IN_CONTEXT; return release(address, 1); }

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
  IN_CONTEXT;
  REQUIRE(flags == CU_MEM_ATTACH_GLOBAL);
  return allocate(address, bytes, managed);
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
  IN_CONTEXT;
  REQUIRE(flags == (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
  SAY("pin %zu\n", bytes);
  return allocate(address, bytes, pinned);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr address) {
  IN_CONTEXT;
  struct block *block = block_at((void *)address);
  for (unsigned k = 0; k < count; k++) {
    int is_type = attributes[k] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    REQUIRE(is_type || attributes[k] == CU_POINTER_ATTRIBUTE_IS_MANAGED);
    unsigned type = block && block->space == pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    *(unsigned *)values[k] = !block ? 0 : is_type ? type : block->space == managed;
  }
  return 0;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) { IN_CONTEXT; return copy((void *)to, (void *)from, bytes, stream); }

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  IN_CONTEXT;
  REQUIRE(is_on_device(to) && !is_on_device((CUdeviceptr)from));
  return copy((void *)to, from, bytes, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  IN_CONTEXT;
  REQUIRE(is_on_device(from) && !is_on_device((CUdeviceptr)to));
  return copy(to, (void *)from, bytes, stream);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *it, CUstream stream) {
  IN_CONTEXT;
  int is_upload = it->srcMemoryType == CU_MEMORYTYPE_HOST;
  REQUIRE((is_upload ? it->dstMemoryType : it->srcMemoryType) == CU_MEMORYTYPE_DEVICE);
  REQUIRE(is_on_device(is_upload ? it->dstDevice : it->srcDevice));
  REQUIRE(it->srcPitch >= it->WidthInBytes && it->dstPitch >= it->WidthInBytes);
  REQUIRE(!it->srcXInBytes && !it->srcY && !it->dstXInBytes && !it->dstY);
  SAY("rows %zu of %zu\n", it->Height, it->WidthInBytes);
  char *to = is_upload ? (char *)it->dstDevice : it->dstHost;
  const char *from = is_upload ? it->srcHost : (char *)it->srcDevice;
  for (size_t row = 0; row < it->Height; row++) copy(to + row * it->dstPitch, from + row * it->srcPitch, it->WidthInBytes, stream);
  return 0;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  IN_CONTEXT;
  REQUIRE(is_on_device(to) && value == 0);
  return push(stream, (struct task){contents((void *)to, bytes), 0, bytes});
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  IN_CONTEXT;
  int is_cubin = !memcmp(image, "\177ELF", 4);
  REQUIRE(is_cubin ? (size_t)image % 8 == 0 : !!strstr(image, ".target sm_"));
  if (is_cubin && getenv("MOCK_REFUSES_CUBINS")) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  SAY("load %s\n", is_cubin ? "cubin" : "ptx");
  return *module = made(sizeof **module), 0;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  IN_CONTEXT;
  REQUIRE(module->context == current);
  return *function = made(sizeof **function), (*function)->name = name, 0;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream stream, void **parameters, void **extra) {
  IN_CONTEXT;
  REQUIRE(function->context == current && parameters[0] && !extra);
  REQUIRE(gx && gy && gz && gy < 65536 && gz < 65536 && bx * by * bz - 1 < 1024);
  SAY("launch on gpu %d stream %d\n", (int)(current - contexts), own(stream)->number);
  struct { size_t *address, value; } *mark = parameters[1];
  if (mark->address && !fault) *mark->address = mark->value;
  /* Those kernels fail whose names hold this. */
  if (getenv("MOCK_FAULTS") && strstr(function->name, getenv("MOCK_FAULTS"))) fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  return push(stream, (struct task){0});
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) { IN_CONTEXT; REQUIRE(!flags); return *graph = made(sizeof **graph), 0; }
CUresult cuGraphDestroy(CUgraph graph) { return free(graph), 0; }

/* Only chains are made. */
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_KERNEL_NODE_PARAMS_v1 *it) {
  IN_CONTEXT;
  REQUIRE(graph->nodes ? count == 1 && *after == (CUgraphNode)graph->nodes : count == 0);
  REQUIRE(it->func->context == current && it->gridDimX && it->blockDimZ == 1 && it->kernelParams[1] && !it->extra);
  return *node = (CUgraphNode)++graph->nodes, 0;
}

CUresult cuGraphInstantiate_v2(CUgraphExec *replay, CUgraph graph, CUgraphNode *failed, char *log, size_t room) {
  IN_CONTEXT;
  return *replay = made(sizeof **replay), (*replay)->nodes = graph->nodes, 0;
}

CUresult cuGraphLaunch(CUgraphExec replay, CUstream stream) {
  IN_CONTEXT;
  REQUIRE(replay->context == current);
  SAY("graph of %zu on stream %d\n", replay->nodes, own(stream)->number);
  return push(stream, (struct task){0});
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  IN_CONTEXT;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  return *stream = made(sizeof **stream), (*stream)->number = ++streams, 0;
}

CUresult cuStreamSynchronize(CUstream stream) {
  IN_CONTEXT;
  SAY("wait for stream %d\n", own(stream)->number);
  return run(own(stream), own(stream)->queued), fault;
}

/* Each look lets one task finish. */
CUresult cuStreamQuery(CUstream stream) {
  IN_CONTEXT;
  stream = own(stream);
  return stream->done == stream->queued ? fault : (run(stream, stream->done + 1), CUDA_ERROR_NOT_READY);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) { IN_CONTEXT; return *event = made(sizeof **event), (*event)->flags = flags, 0; }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  IN_CONTEXT;
  REQUIRE(event->context == current);
  SAY("event on stream %d\n", own(stream)->number);
  return event->stream = own(stream), event->tasks = event->stream->queued, 0;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  IN_CONTEXT;
  REQUIRE(event->stream && !flags);
  return push(stream, (struct task){.awaited = event->stream, .awaited_tasks = event->tasks});
}

/* Each task takes a millisecond. */
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  IN_CONTEXT;
  REQUIRE(start->stream && start->stream == end->stream && !((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING));
  return end->stream->done < end->tasks ? CUDA_ERROR_NOT_READY : (*milliseconds = end->tasks - start->tasks, 0);
}
