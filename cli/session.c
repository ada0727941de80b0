#include "session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "files.h"
#include "hlorun/io.h"

void *new_array(size_t count, size_t size) {
  void *array = calloc(count + 1, size);
  if (array) return array;
  complain("out of memory");
  exit(EXIT_BAD_INPUT);
}

bool session_open_client(session *s) {
  hlorun_profiler profiler = {sizeof profiler, NULL, &s->profile, s->settings.perf_map};
  if (s->settings.profile || s->settings.trace) profiler.on_step = profile_on_step;
  hlorun_client_options options = {
      .struct_size = sizeof options,
      .profiler = &profiler,
      .engine = s->settings.engine,
      .thread_count = s->settings.thread_count,
      .plugin = s->settings.plugin,
  };
  if (!succeeded(s, create_client(s, options, &s->client))) return false;
  hlorun_client_set_seed(s->client, s->settings.seed);
  return session_register_handlers(s);
}

static bool load_standard_input(session *s) {
  hlorun_load_options options = {.struct_size = sizeof options, .name = "<stdin>"};
  char *bytes = NULL;
  size_t size = 0;
  bool done =
      (read_whole_file("-", &bytes, &size) ||
       REFUSE("cannot read standard input: %s", strerror(errno))) &&
      succeeded(s, hlorun_program_load(s->client, bytes, size, &options, &s->program, &s->err));
  free(bytes);
  return done;
}

static bool load_program(session *s) {
  const char *path = s->settings.program;
  if (strcmp(path, "-") == 0) return load_standard_input(s);
  struct stat about;
  if (stat(path, &about) == 0 && S_ISDIR(about.st_mode)) return session_load_folder(s);
  return succeeded(s, hlorun_program_load_file(s->client, path, NULL, &s->program, &s->err));
}

bool session_load(session *s) {
  return session_open_client(s) && load_program(s) && session_read_settings(s);
}

void session_note_fallback(const session *s) {
  const char *reason = hlorun_client_fallback_reason(s->client);
  if (reason) complain("note: using the evaluator, which is slower, because %s", reason);
}

bool session_compile(session *s) {
  session_note_fallback(s);
  return succeeded(s, hlorun_program_compile(s->program, &s->options, &s->function, &s->err));
}

// A position counts in the list that the inputs were given in. Gives -1 for a dropped argument.
static bool find_weight(session *s, const char *item, ptrdiff_t *out) {
  const hlorun_signature *signature = hlorun_function_signature(s->function);
  size_t index = strtoull(item, NULL, 10);
  if (!is_position(item)) {
    *out = -1;
    if (is_dropped(signature, item)) return true;
    if (!succeeded(s, hlorun_signature_find_argument(signature, item, &index, &s->err)))
      return false;
    *out = (ptrdiff_t)index;
    return true;
  }
  size_t count = s->has_full_list ? hlorun_signature_full_count(signature) : s->input_count;
  *out = s->has_full_list ? hlorun_signature_full_entry(signature, index, NULL) : (ptrdiff_t)index;
  return index < count ||
         REFUSE("--bind %s: there is no such argument among the %zu, counted from 0", item, count);
}

static void drop_inputs(session *s, const size_t *indices, size_t count) {
  for (size_t i = 0; i < count; i++) {
    hlorun_buffer_free(s->inputs[indices[i]]);
    s->inputs[indices[i]] = NULL;
  }
  size_t kept = 0;
  for (size_t i = 0; i < s->input_count; i++)
    if (s->inputs[i]) s->inputs[kept++] = s->inputs[i];
  s->input_count = kept;
}

static bool bind_list(session *s, char *list, size_t *indices, hlorun_buffer **weights) {
  size_t count = 0;
  for (char *item = strtok(list, ","); item; item = strtok(NULL, ",")) {
    ptrdiff_t index = -1;
    if (!find_weight(s, item, &index)) return false;
    if (index < 0) continue;
    indices[count] = (size_t)index;
    weights[count++] = s->inputs[index];
  }
  hlorun_function *bound = NULL;
  if (!succeeded(
          s, hlorun_function_bind_buffers(s->function, indices, weights, count, &bound, &s->err)))
    return false;
  hlorun_function_free(s->function);
  s->function = bound;
  drop_inputs(s, indices, count);
  return true;
}

bool session_bind(session *s) {
  if (!s->settings.bind) return true;
  size_t length = strlen(s->settings.bind);
  char *list = memcpy(new_array(length + 1, 1), s->settings.bind, length + 1);
  size_t *indices = new_array(length, sizeof *indices);
  hlorun_buffer **weights = new_array(length, sizeof(hlorun_buffer *));
  bool done = bind_list(s, list, indices, weights);
  free(weights);
  free(indices);
  free(list);
  return done;
}

bool session_call(session *s) {
  s->output_count = hlorun_signature_result_count(hlorun_function_signature(s->function));
  s->outputs = new_array(s->output_count, sizeof(hlorun_buffer *));
  return succeeded(s, hlorun_function_call_buffers(s->function, s->inputs, s->input_count,
                                                   s->outputs, s->output_count, NULL, &s->err));
}

bool session_write_outputs(session *s) {
  size_t size = strlen(s->settings.output) + sizeof "/out_18446744073709551615.npy";
  char *path = new_array(size, 1);
  snprintf(path, size, "%s/", s->settings.output);
  bool done = make_folders(path);
  for (size_t i = 0; done && i < s->output_count; i++) {
    if (hlorun_buffer_info(s->outputs[i])->dtype == HLORUN_DTYPE_NONE) continue;  // a token
    snprintf(path, size, "%s/out_%zu.npy", s->settings.output, i);
    done = succeeded(s, hlorun_npy_write(s->outputs[i], path, &s->err));
  }
  free(path);
  return done;
}

static void free_buffers(hlorun_buffer **buffers, size_t count) {
  for (size_t i = 0; i < count; i++) hlorun_buffer_free(buffers[i]);
  free(buffers);
}

void session_close(session *s) {
  free_buffers(s->inputs, s->input_count);
  free_buffers(s->outputs, s->output_count);
  for (char **path = s->sample; path && *path; path++) free(*path);
  free(s->sample);
  session_free_settings(s);
  hlorun_function_free(s->function);
  hlorun_weights_free(s->weights);
  hlorun_program_free(s->program);
  hlorun_client_free(s->client);
  profile_free(&s->profile);
}
