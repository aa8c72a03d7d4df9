/* A profiler of both kinds: OpenACC's callbacks, and NVTX's ranges. With `-include nvtx3/nvToolsExt.h` it compiles
   against NVIDIA's own declarations. */
#include <acc_prof.h>
#include <stdio.h>

#ifndef NVTX_VERSION
enum { NVTX_ETID_CALLBACKS = 1, NVTX_CB_MODULE_CORE = 1, NVTX_CBID_CORE_RangePushA = 9, NVTX_CBID_CORE_RangePop = 11 };
typedef void (*NvtxFunctionPointer)(void), (***NvtxFunctionTable)(void);
typedef struct {
  size_t struct_size;
  int (*GetModuleFunctionTable)(int module, NvtxFunctionTable *table, unsigned *size);
} NvtxExportTableCallbacks;
#endif

static int push(const char *name) { return printf("[%s ", name); }
static int pop(void) { return printf("]"); }
static void launch(acc_prof_info *info, acc_event_info *event, acc_api_info *api) { printf("queue %zd", info->async); }

void acc_register_library(acc_prof_reg add, acc_prof_reg remove, acc_prof_lookup_func look_up) {
  add(acc_ev_enqueue_launch_start, launch, acc_reg);
}

int InitializeInjectionNvtx2(const void *(*export_table)(unsigned)) {
  const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table;
  unsigned size;
  if (callbacks->struct_size < sizeof *callbacks) return 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) || size <= NVTX_CBID_CORE_RangePop) return 0;
  *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
  return 1;
}
