// hlorun aot
#include "hlorun/aot.h"

#include <stdlib.h>
#include <string.h>

#include "files.h"
#include "session.h"

static const struct {
  const char *name;
  hlorun_aot_target bit;
} targets[] = {{"avx512", HLORUN_AOT_AVX512},
               {"avx2", HLORUN_AOT_AVX2},
               {"simd128", HLORUN_AOT_SIMD128},
               {"c99", HLORUN_AOT_C99}};
enum { TARGET_COUNT = sizeof targets / sizeof targets[0], ALL_TARGETS = (1 << TARGET_COUNT) - 1 };

static bool is_word(const char *text, size_t length, const char *word) {
  return strlen(word) == length && strncmp(text, word, length) == 0;
}

bool set_aot_targets(void *field, const char *list) {
  for (const char *item = list;; item++) {
    size_t length = strcspn(item, ",");
    uint64_t found = is_word(item, length, "all") ? ALL_TARGETS : 0;
    for (int i = 0; i < TARGET_COUNT; i++)
      if (is_word(item, length, targets[i].name)) found = targets[i].bit;
    if (!found)
      return REFUSE("--target takes all, or some of avx512, avx2, simd128 and c99, not \"%.*s\"",
                    (int)length, item);
    *(uint64_t *)field |= found;
    item += length;
    if (*item == '\0') return true;
  }
}

static bool find_argument(session *s, const hlorun_signature *entry, const char *item,
                          size_t *out) {
  if (!is_position(item))
    return succeeded(s, hlorun_signature_find_argument(entry, item, out, &s->err));
  *out = strtoull(item, NULL, 10);
  size_t count = hlorun_signature_argument_count(entry);
  return *out < count ||
         REFUSE("--bind %s: there is no such argument among the %zu, counted from 0", item, count);
}

typedef enum { STAYS_INPUT, IS_BOUND, IS_EMBEDDED } argument_role;

// What becomes of the arguments, as they are numbered in the program.
typedef struct arguments {
  const hlorun_signature *entry;
  size_t count;
  argument_role *roles;
  hlorun_buffer **weights;  // from --weights
} arguments;

static bool mark_values(session *s, const arguments *a) {
  for (size_t i = 0; i < s->settings.values.count; i++) {
    size_t index = 0;
    if (!find_argument(s, a->entry, s->settings.values.items[i].name, &index)) return false;
    a->roles[index] = IS_EMBEDDED;
  }
  return true;
}

static bool mark_bound(session *s, const arguments *a) {
  const char *given = s->settings.bind ? s->settings.bind : "";
  char *list = memcpy(new_array(strlen(given), 1), given, strlen(given));
  bool done = true;
  for (char *item = strtok(list, ","); done && item; item = strtok(NULL, ",")) {
    size_t index = 0;
    if (is_dropped(a->entry, item)) continue;
    done = find_argument(s, a->entry, item, &index) &&
           (a->roles[index] != IS_EMBEDDED ||
            REFUSE("argument %s has a --value, so it is embedded: leave it out of --bind", item));
    if (done) a->roles[index] = IS_BOUND;
  }
  free(list);
  return done;
}

// What --value or --bind names is not taken from the files.
static bool read_weights(session *s, const arguments *a) {
  if (!session_open_weights(s)) return false;
  if (!s->weights) return true;
  const char **names = new_array(a->count, sizeof *names);
  hlorun_weights_options options = {
      .struct_size = sizeof options,
      .flags = s->settings.allow_extra_weights ? HLORUN_WEIGHTS_ALLOW_EXTRA : 0,
      .input_names = names};
  for (size_t i = 0; i < a->count; i++)
    if (a->roles[i] != STAYS_INPUT)
      names[options.input_name_count++] = hlorun_signature_argument(a->entry, i)->name;
  hlorun_status status =
      hlorun_weights_read_arguments(s->weights, s->client, a->entry, &options, a->weights, &s->err);
  free((void *)names);
  return succeeded(s, status);
}

// Makes the program static, with constants in place of the embedded arguments.
static bool refine(session *s, const arguments *a) {
  const hlorun_argument_setting *given = s->options.arguments;
  size_t count = s->options.argument_count;
  hlorun_argument_setting *all = new_array(count + a->count, sizeof *all);
  memcpy(all, given, count * sizeof *all);
  for (size_t i = 0; i < a->count; i++) {
    if (!a->weights[i]) continue;
    a->roles[i] = IS_EMBEDDED;
    all[count++] =
        (hlorun_argument_setting){.struct_size = sizeof *all,
                                  .position = i,
                                  .value = hlorun_buffer_data(a->weights[i]),
                                  .value_size = hlorun_buffer_info(a->weights[i])->byte_size};
  }
  bool has_shapes = s->settings.types.count + s->settings.dims.count > 0;
  s->options.arguments = all;
  s->options.argument_count = count;
  bool done = succeeded(s, session_refine(s));
  s->options.arguments = given;
  free(all);
  if (!done && !has_shapes) complain("C output needs fixed shapes, which --type and --dim give");
  return done;
}

static bool write_text(void *text, FILE *to) { return fputs(text, to) >= 0; }

static bool write_files(const settings *given, const hlorun_aot *aot) {
  const char *folder = given->output ? given->output : ".";
  size_t size = strlen(folder) + strlen(given->name) + sizeof "/.c";
  char *path = new_array(size, 1);
  snprintf(path, size, "%s/%s.c", folder, given->name);
  bool done =
      make_folders(path) && write_whole_file(path, write_text, (void *)hlorun_aot_source(aot));
  path[size - 2] = 'h';
  done = done && write_whole_file(path, write_text, (void *)hlorun_aot_header(aot));
  free(path);
  for (int i = 0; done && !given->aot_targets && i < TARGET_COUNT; i++)
    if (hlorun_aot_targets(aot) == targets[i].bit)
      printf("The weights are large, so %s.c has code for %s alone. --target chooses others.\n",
             given->name, targets[i].name);
  return done;
}

static bool generate(session *s, const arguments *a) {
  size_t *bound = new_array(a->count, sizeof *bound);
  hlorun_aot_options options = {.struct_size = sizeof options,
                                .name = s->settings.name,
                                .entry = s->settings.entry,
                                .targets = s->settings.aot_targets,
                                .bound = bound};
  for (size_t i = 0, position = 0; i < a->count; i++) {
    if (a->roles[i] == IS_BOUND) bound[options.bound_count++] = position;
    position += a->roles[i] != IS_EMBEDDED;
  }
  hlorun_aot *aot = NULL;
  bool done = succeeded(s, hlorun_aot_generate(s->program, &options, &aot, &s->err)) &&
              write_files(&s->settings, aot);
  hlorun_aot_free(aot);
  free(bound);
  return done;
}

bool command_aot(session *s) {
  arguments a = {0};
  if (!session_load(s) || !succeeded(s, hlorun_program_find_signature(s->program, s->settings.entry,
                                                                      &a.entry, &s->err)))
    return false;
  a.count = hlorun_signature_argument_count(a.entry);
  a.roles = new_array(a.count, sizeof *a.roles);
  a.weights = new_array(a.count, sizeof(hlorun_buffer *));
  bool done = mark_values(s, &a) && mark_bound(s, &a) && read_weights(s, &a) && refine(s, &a) &&
              generate(s, &a);
  for (size_t i = 0; i < a.count; i++) hlorun_buffer_free(a.weights[i]);
  free(a.weights);
  free(a.roles);
  return done;
}
