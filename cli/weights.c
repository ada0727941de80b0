// --weights, and the folder that torch_xla saves a model in.
#include <stdlib.h>
#include <string.h>

#include "session.h"

bool session_load_folder(session *s) {
  return succeeded(
      s, hlorun_torch_xla_load(s->client, s->settings.program, &s->program, &s->weights, &s->err));
}

bool session_open_weights(session *s) {
  for (size_t i = 0; i < s->settings.weights.count; i++) {
    const char *path = s->settings.weights.items[i];
    if (!succeeded(s, s->weights ? hlorun_weights_add(s->weights, path, &s->err)
                                 : hlorun_weights_open(path, &s->weights, &s->err)))
      return false;
  }
  return true;
}

bool session_bind_weights(session *s) {
  if (!session_open_weights(s)) return false;
  if (!s->weights) return true;
  // An argument that is given as NAME=INPUT takes that input, whatever the files hold.
  char **names = new_array(s->settings.input_count, sizeof *names);
  size_t name_count = 0;
  for (size_t i = 0; i < s->settings.input_count; i++) {
    size_t length = input_name_length(s->settings.inputs[i]);
    if (length > 0)
      names[name_count++] = memcpy(new_array(length + 1, 1), s->settings.inputs[i], length);
  }
  hlorun_weights_options options = {
      .struct_size = sizeof options,
      .flags = HLORUN_WEIGHTS_COUNT_INPUTS |
               (s->settings.allow_extra_weights ? HLORUN_WEIGHTS_ALLOW_EXTRA : 0),
      .input_names = (const char *const *)names,
      .input_name_count = name_count,
      .input_count = s->settings.input_count,
  };
  hlorun_function *bound = NULL;
  hlorun_status status =
      hlorun_weights_bind(s->weights, s->client, s->function, &options, &bound, &s->err);
  while (name_count > 0) free(names[--name_count]);
  free(names);
  if (!succeeded(s, status)) return false;
  hlorun_function_free(s->function);
  s->function = bound;
  return true;
}
