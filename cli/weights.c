// --weights, and the folders that hold a model with its weights.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "session.h"

// The caller frees the path. NULL past the last input.
static char *sample_input(const char *folder, size_t index) {
  size_t size = strlen(folder) + sizeof "/sample/in_18446744073709551615.npy";
  char *path = new_array(size, 1);
  snprintf(path, size, "%s/sample/in_%zu.npy", folder, index);
  if (access(path, F_OK) == 0) return path;
  free(path);
  return NULL;
}

void session_default_to_sample(session *s) {
  if (s->settings.input_count > 0) return;
  size_t count = 0;
  for (char *path; (path = sample_input(s->settings.program, count)); count++) free(path);
  s->sample = new_array(count, sizeof *s->sample);
  for (size_t i = 0; i < count; i++) s->sample[i] = sample_input(s->settings.program, i);
  s->settings.inputs = s->sample;
  s->settings.input_count = count;
}

bool session_load_folder(session *s) {
  return succeeded(
      s, hlorun_folder_load(s->client, s->settings.program, &s->program, &s->weights, &s->err));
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
