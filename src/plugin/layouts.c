// PJRT's layouts extension, which JAX needs for `array.format`. Every layout is row-major, so one
// is just the text for its rank, such as "{2,1,0}".
#include <stdio.h>

#include "plugin/buffer.h"
#include "plugin/executable.h"

static char texts[PLUGIN_MAX_RANK + 1][3 * PLUGIN_MAX_RANK + 2];

void *layout_for_rank(size_t rank) { return texts[rank]; }

ANSWER(Layouts_MemoryLayout_Destroy, )
ANSWER(Layouts_MemoryLayout_Serialize, SET_TEXT(serialized_bytes, args->layout),
       args->serialized_layout = NULL, args->serialized_layout_deleter = keep_forever)
ANSWER(Layouts_PJRT_Buffer_MemoryLayout, args->layout = texts[args->buffer->info.rank])

SLOT(Layouts_PJRT_Client_GetDefaultLayout) {
  if (args->num_dims > PLUGIN_MAX_RANK) return UNSUPPORTED("the rank is above hlorun's limit");
  args->layout = texts[args->num_dims];
  return NULL;
}

static PJRT_Error *refuse_topology(void *args) {
  (void)args;
  return UNSUPPORTED("hlorun has no topologies");
}

SLOT(Layouts_PJRT_Executable_GetOutputLayouts) {
  const PJRT_LoadedExecutable *e = as_loaded(args->executable);
  args->num_outputs = e->result_count;
  args->layouts = e->layouts + e->argument_count;
  return NULL;
}

ANSWER(Layouts_PJRT_Executable_GetParameterLayouts,
       args->num_parameters = as_loaded(args->executable)->argument_count,
       args->layouts = as_loaded(args->executable)->layouts)

void layouts_add_extension(PJRT_Api *api) {
  static PJRT_Layouts_Extension extension = {
      {sizeof extension, PJRT_Extension_Type_Layouts, NULL},
      Layouts_MemoryLayout_Destroy,
      Layouts_MemoryLayout_Serialize,
      Layouts_PJRT_Client_GetDefaultLayout,
      Layouts_PJRT_Buffer_MemoryLayout,
      refuse_topology,
      Layouts_PJRT_Executable_GetOutputLayouts,
      Layouts_PJRT_Executable_GetParameterLayouts,
  };
  api->extension_start = &extension;
  for (int rank = 0; rank <= PLUGIN_MAX_RANK; rank++) {
    char *at = stpcpy(texts[rank], "{");
    for (int d = rank - 1; d >= 0; d--) at += sprintf(at, d > 0 ? "%d," : "%d", d);
    stpcpy(at, "}");
  }
}
