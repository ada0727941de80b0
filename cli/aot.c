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

// --bind counts in the program's signature, from which --value takes arguments away.
static bool renumber(session *s, const hlorun_signature *entry, const char *item, size_t *index) {
  size_t original = *index;
  for (size_t i = 0; i < s->settings.values.count; i++) {
    size_t valued = 0;
    if (!find_argument(s, entry, s->settings.values.items[i].name, &valued)) return false;
    if (valued == original)
      return REFUSE("argument %s has a --value, so it is embedded: leave it out of --bind", item);
    *index -= valued < original;
  }
  return true;
}

static bool find_bound(session *s, char *list, size_t *bound, size_t *count) {
  const hlorun_signature *entry = NULL;
  if (!succeeded(s, hlorun_program_find_signature(s->program, s->settings.entry, &entry, &s->err)))
    return false;
  for (char *item = strtok(list, ","); item; item = strtok(NULL, ",")) {
    if (is_dropped(entry, item)) continue;
    if (!find_argument(s, entry, item, &bound[*count]) || !renumber(s, entry, item, &bound[*count]))
      return false;
    ++*count;
  }
  return true;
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

static bool generate(session *s, const size_t *bound, size_t bound_count) {
  if (!succeeded(s, session_refine(s))) {
    if (!session_has_settings(s)) complain("--type and --dim give the shapes that C output needs");
    return false;
  }
  hlorun_aot_options options = {.struct_size = sizeof options,
                                .name = s->settings.name,
                                .entry = s->settings.entry,
                                .targets = s->settings.aot_targets,
                                .bound = bound,
                                .bound_count = bound_count};
  hlorun_aot *aot = NULL;
  bool done = succeeded(s, hlorun_aot_generate(s->program, &options, &aot, &s->err)) &&
              write_files(&s->settings, aot);
  hlorun_aot_free(aot);
  return done;
}

bool command_aot(session *s) {
  const char *given = s->settings.bind ? s->settings.bind : "";
  size_t length = strlen(given), count = 0;
  char *list = memcpy(new_array(length + 1, 1), given, length + 1);
  size_t *bound = new_array(length, sizeof *bound);
  bool done = session_load(s) && find_bound(s, list, bound, &count) && generate(s, bound, count);
  free(bound);
  free(list);
  return done;
}
