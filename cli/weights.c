// --weights, and the folders that hold a model with its weights.
#include <stdlib.h>
#include <unistd.h>

#include "session.h"

// The caller frees the path. NULL past the last input.
static char *sample_input(const char *folder, size_t index) {
  char *path = new_text("%s/sample/in_%zu.npy", folder, index);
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

// Names the arguments that --value or NAME=INPUT gives, which are not taken from the files. There
// is room for `spare` more.
static hlorun_weights_options new_options(const session *s, size_t spare, char ***out_names) {
  const settings *given = &s->settings;
  char **names = new_array(given->values.count + given->input_count + spare, sizeof *names);
  size_t count = 0;
  for (size_t i = 0; i < given->values.count; i++)
    names[count++] = new_text("%s", given->values.items[i].name);
  for (size_t i = 0; i < given->input_count; i++) {
    int length = (int)input_name_length(given->inputs[i]);
    if (length > 0) names[count++] = new_text("%.*s", length, given->inputs[i]);
  }
  *out_names = names;
  return (hlorun_weights_options){
      .struct_size = sizeof(hlorun_weights_options),
      .flags = given->allow_extra_weights ? HLORUN_WEIGHTS_ALLOW_EXTRA : 0,
      .input_names = (const char *const *)names,
      .input_name_count = count,
      .input_count = given->input_count};
}

bool session_read_weights(session *s, const hlorun_signature *signature, const bool *is_left_out,
                          hlorun_buffer **out) {
  if (!s->weights) return true;
  size_t count = hlorun_signature_argument_count(signature);
  char **names = NULL;
  hlorun_weights_options options = new_options(s, count, &names);
  for (size_t i = 0; is_left_out && i < count; i++)
    if (is_left_out[i])
      names[options.input_name_count++] =
          new_text("%s", hlorun_signature_argument(signature, i)->name);
  hlorun_status status =
      hlorun_weights_read_arguments(s->weights, s->client, signature, &options, out, &s->err);
  free_texts(names);
  return succeeded(s, status);
}

bool session_bind_weights(session *s) {
  if (!s->weights) return true;
  char **names = NULL;
  hlorun_weights_options options = new_options(s, 0, &names);
  // A folder has all its weights, so there it is an input that is missing, which a later step says.
  if (s->settings.weights.count > 0 && !s->settings.plan)
    options.flags |= HLORUN_WEIGHTS_COUNT_INPUTS;
  hlorun_function *bound = NULL;
  hlorun_status status =
      hlorun_weights_bind(s->weights, s->client, s->function, &options, &bound, &s->err);
  free_texts(names);
  return session_take_function(s, status, bound);
}
