// A linked tool sees a construct's events in order, and the error callback sees why the program stops.
// devices: emu nvidia
// stdout: init compute create:a upload:400 launch:16 download:400 delete end
// stdout: error at line 42
// stops: `a` .*is not present
#include <acc_prof.h>
#include <assert.h>
#include <stdio.h>
#include <string.h>

static int a[100];

static void note(acc_prof_info *info, acc_event_info *event, acc_api_info *api);

static void work(void) {
#pragma acc parallel loop copy(a) vector_length(64)
  for (int i = 0; i < 100; i++) a[i] = i;
}

static void failed(acc_callback_info *info, acc_event_info *event, acc_api_info *api) {
  assert(event->error_event.error_code == acc_error_not_present && strstr(event->error_event.error_message, "`a`"));
  printf("error at line %d\n", info->line_no);
}

void acc_register_library(acc_prof_reg add, acc_prof_reg remove, acc_prof_lookup_func look_up) {
  acc_event_t events[] = {acc_ev_device_init_start,     acc_ev_compute_construct_start,
                          acc_ev_create,                acc_ev_enqueue_upload_start,
                          acc_ev_enqueue_launch_start,  acc_ev_enqueue_download_end,
                          acc_ev_delete,                acc_ev_compute_construct_end,
                          acc_ev_wait_start};
  for (int k = 0; k < 9; k++) add(events[k], note, acc_reg);
  remove(acc_ev_wait_start, note, acc_reg);
}

int main(void) {
  work();
  acc_prof_unregister(acc_ev_none, 0, acc_toggle);
  work();
  acc_prof_register(acc_ev_none, 0, acc_toggle);
  acc_callback_register(acc_ev_error, failed, acc_reg);
  // The data left the device with its construct.
#pragma acc update self(a)
}

static void note(acc_prof_info *info, acc_event_info *event, acc_api_info *api) {
  assert(info->valid_bytes == sizeof *info && info->event_type == event->event_type && info->version == _OPENACC);
  switch (event->event_type) {
  case acc_ev_device_init_start: printf("init"); break;
  case acc_ev_compute_construct_start: printf(" compute"), event->other_event.tool_info = a; break;
  case acc_ev_create: printf(" create:%s", event->data_event.var_name); break;
  case acc_ev_enqueue_upload_start: printf(" upload:%zu", event->data_event.bytes); break;
  case acc_ev_enqueue_download_end: printf(" download:%zu", event->data_event.bytes); break;
  case acc_ev_delete: printf(event->data_event.host_ptr == a ? " delete" : " other"); break;
  case acc_ev_compute_construct_end: puts(event->other_event.tool_info == a ? " end" : " lost"); break;
  default:
    assert(event->launch_event.valid_bytes == sizeof event->launch_event && event->launch_event.vector_length == 64);
    printf(" launch:%d", info->line_no);
  }
}
