// The plugin's one export.
#include "plugin/plugin.h"

#define DEFINE_REFUSAL(name)                                        \
  static PJRT_Error *refuse_##name(PJRT_##name##_Args *args) {      \
    (void)args;                                                     \
    return UNSUPPORTED("hlorun does not implement PJRT_%s", #name); \
  }
PJRT_SLOTS(DEFINE_REFUSAL)

#define AS_REFUSAL(name) .PJRT_##name = refuse_##name,
static PJRT_Api table = {
    .struct_size = sizeof table,
    .pjrt_api_version = {sizeof(PJRT_Api_Version), NULL, PJRT_API_MAJOR, PJRT_API_MINOR},
    PJRT_SLOTS(AS_REFUSAL)};

static void fill_table(void) {
  errors_fill_slots(&table);
  events_fill_slots(&table);
  client_fill_slots(&table);
  device_fill_slots(&table);
  buffer_fill_slots(&table);
  transfer_fill_slots(&table);
  executable_fill_slots(&table);
  execute_fill_slots(&table);
  layouts_add_extension(&table);
}

HLORUN_API const PJRT_Api *GetPjrtApi(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_table);
  return &table;
}
