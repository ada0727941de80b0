// Options, from one table. getopt would take the literal -1.5 for some.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum { MAX_THREADS = 4096, MAX_SECONDS = 86400 };

static bool set_engine(void *field, const char *value) {
  bool is_native = strcmp(value, "native") == 0;
  *(hlorun_engine *)field = is_native ? HLORUN_ENGINE_NATIVE : HLORUN_ENGINE_EVAL;
  return is_native || strcmp(value, "eval") == 0 ||
         REFUSE("--engine takes native or eval, not \"%s\"", value);
}

static bool set_threads(void *field, const char *value) {
  char *end = NULL;
  long count = strtol(value, &end, 10);
  if (*end != '\0' || count < 1 || count > MAX_THREADS)
    return REFUSE("--threads takes a number from 1 to %d, not \"%s\"", MAX_THREADS, value);
  *(int *)field = (int)count;
  return true;
}

static bool set_seconds(void *field, const char *value) {
  char *end = NULL;
  double seconds = strtod(value, &end);
  if (*end != '\0' || !(seconds > 0 && seconds <= MAX_SECONDS))
    return REFUSE("--time takes a number of seconds above 0 and up to %d, not \"%s\"", MAX_SECONDS,
                  value);
  *(double *)field = seconds;
  return true;
}

static bool set_tolerance(void *field, const char *value) {
  char *end = NULL;
  *(double *)field = strtod(value, &end);
  return (*end == '\0' && *(double *)field > 0 && *(double *)field < 1) ||
         REFUSE("--tolerance takes a number between 0 and 1, such as 1e-3, not \"%s\"", value);
}

static bool set_text(void *field, const char *value) {
  *(const char **)field = value;
  return true;
}

static bool set_flag(void *field, const char *value) {
  (void)value;
  *(bool *)field = true;
  return true;
}

static bool set_device(void *field, const char *value) {
  *(int *)field = (int)strtol(value, NULL, 10);
  return (is_position(value) && strlen(value) < 7) ||
         REFUSE("--device takes a number from `hlorun devices`, not \"%s\"", value);
}

static bool add_word(void *field, const char *word) {
  word_list *list = field;
  list->items = grow_array(list->items, list->count, list->count + 1, sizeof *list->items);
  list->items[list->count++] = word;
  return true;
}

static bool add_assignment(assignments *list, const char *text, const char *example) {
  const char *equals = strchr(text, '=');
  if (!equals || equals == text || equals[1] == '\0')
    return REFUSE("\"%s\" needs a name and a value, as in %s", text, example);
  list->items = grow_array(list->items, list->count, list->count + 1, sizeof *list->items);
  list->items[list->count++] =
      (assignment){new_text("%.*s", (int)(equals - text), text), equals + 1};
  return true;
}

static bool add_type(void *field, const char *text) {
  return add_assignment(field, text, "--type x=128x256xf32");
}

static bool add_value(void *field, const char *text) {
  return add_assignment(field, text, "--value steps=10");
}

static bool add_handler(void *field, const char *text) {
  return add_assignment(field, text, "rms_norm=kernels.so:RmsNorm");
}

static bool set_seed(void *field, const char *value) {
  char *end = NULL;
  errno = 0;
  *(uint64_t *)field = strtoull(value, &end, 10);
  return (*end == '\0' && errno == 0 && !strchr(value, '-')) ||
         REFUSE("--seed takes a whole number from 0 to 2^64 - 1, not \"%s\"", value);
}

static bool add_dim(void *field, const char *text) {
  if (!add_assignment(field, text, "--dim batch_size=128")) return false;
  char *end = NULL;
  errno = 0;
  strtoll(strchr(text, '=') + 1, &end, 10);
  return (*end == '\0' && errno == 0) || REFUSE("--dim takes a whole number, not \"%s\"", text);
}

void settings_free(settings *s) {
  free(s->bind.items);
  free(s->weights.items);
  free(s->plugin_options.items);
  free(s->compiler_options.items);
  const assignments *lists[] = {&s->types,     &s->dims,         &s->values,
                                &s->callbacks, &s->ffi_handlers, NULL};
  for (const assignments **list = lists; *list; list++) {
    for (size_t i = 0; i < (*list)->count; i++) free((*list)->items[i].name);
    free((*list)->items);
  }
}

typedef struct option {
  const char *name;
  const char *value_name;  // NULL for a flag
  unsigned commands;
  size_t field;
  bool (*set)(void *field, const char *value);
  const char *help;
} option;

enum {
  CALLERS = COMMAND_RUN | COMMAND_BENCH,
  COMPILERS = CALLERS | COMMAND_INSPECT | COMMAND_CHECK | COMMAND_VERIFY,
  SHAPERS = CALLERS | COMMAND_INSPECT | COMMAND_CONVERT | COMMAND_AOT,  // of one entry function
  HOSTS = COMPILERS | COMMAND_DEVICES,                                  // of a plugin
  ALL = HOSTS | SHAPERS
};
#define FIELD(name) offsetof(settings, name)

static const option options[] = {
    {"--output", "DIR", CALLERS, FIELD(output), set_text,
     "write the results to DIR/out_0.npy, out_1.npy, ..."},
    {"--output", "FILE", COMMAND_CONVERT, FIELD(output), set_text,
     "write the text to FILE (default: standard output)"},
    {"--name", "NAME", COMMAND_AOT, FIELD(name), set_text,
     "of the C function and its files (required)"},
    {"--output", "DIR", COMMAND_AOT, FIELD(output), set_text,
     "write DIR/NAME.c and NAME.h (default: this folder)"},
    {"--target", "LIST", COMMAND_AOT, FIELD(aot_targets), set_aot_targets,
     "some of avx512, avx2, simd128 and c99, which is plain C (default: all)"},
    {"--entry", "NAME", SHAPERS, FIELD(entry), set_text,
     "the function to use (default: main, or the only public one)"},
    {"--type", "ARG=TYPE", SHAPERS | COMMAND_VERIFY, FIELD(types), add_type,
     "narrow an argument, by name or position, as in x=128x256xf32"},
    {"--dim", "NAME=N", SHAPERS | COMMAND_VERIFY, FIELD(dims), add_dim,
     "set a dimension variable or another global constant"},
    {"--value", "ARG=INPUT", SHAPERS, FIELD(values), add_value,
     "put a constant in place of an argument"},
    {"--bind", "ARG,...", CALLERS, FIELD(bind), add_word,
     "fix these arguments, by position or name, beforehand as weights"},
    {"--bind", "ARG,...", COMMAND_AOT, FIELD(bind), add_word,
     "have NAME_prepare take and pack these arguments, by position or name"},
    {"--weights", "FILE", CALLERS | COMMAND_INSPECT, FIELD(weights), add_word,
     "bind arguments by name from .npz or safetensors files"},
    {"--weights", "FILE", COMMAND_AOT, FIELD(weights), add_word,
     "embed arguments by name from .npz or safetensors files"},
    {"--allow-extra-weights", NULL, CALLERS | COMMAND_INSPECT | COMMAND_AOT,
     FIELD(allow_extra_weights), set_flag, "ignore weights that no argument takes"},
    {"--engine", "native|eval", COMPILERS, FIELD(engine), set_engine,
     "machine code or the evaluator (default: native if possible)"},
    {"--plugin", "NAME|FILE", HOSTS, FIELD(plugin), set_text,
     "run on a PJRT plugin, such as cuda or xla-cpu"},
    {"--plugin-option", "K=V", HOSTS, FIELD(plugin_options), add_word,
     "for the plugin's client, as in memory_fraction=0.5"},
    {"--compiler-option", "K=V", COMPILERS, FIELD(compiler_options), add_word,
     "for the plugin's compiler, as in xla_gpu_autotune_level=0"},
    {"--device", "N", COMPILERS, FIELD(device_index), set_device,
     "which of the plugin's devices to use (default: 0)"},
    {"--cache", "DIR", COMPILERS, FIELD(cache), set_text, "keep what the plugin compiles in DIR"},
    {"--target-config", "FILE", COMMAND_INSPECT, FIELD(target_config), set_text,
     "have the plugin compile for a GPU that FILE describes"},
    {"--threads", "N", COMPILERS, FIELD(thread_count), set_threads,
     "threads that share a call (default: the usable processors)"},
    {"--flush-subnormals", NULL, CALLERS | COMMAND_VERIFY, FIELD(flush_subnormals), set_flag,
     "take subnormal numbers for zero, as XLA does"},
    {"--seed", "N", CALLERS | COMMAND_CHECK, FIELD(seed), set_seed,
     "the seed of the op rng (default: 0)"},
    {"--call", "TARGET=LIB[:FN]", COMPILERS, FIELD(callbacks), add_handler,
     "serve a custom call with a C callback from a shared library"},
    {"--ffi", "TARGET=LIB[:FN]", COMPILERS, FIELD(ffi_handlers), add_handler,
     "serve a custom call with an XLA FFI handler"},
    {"--tolerance", "RATIO", COMMAND_VERIFY, FIELD(tolerance), set_tolerance,
     "the error to accept, of a result's largest element (default: the folder's)"},
    {"--time", "SECONDS", COMMAND_BENCH, FIELD(seconds), set_seconds,
     "how long to time calls for (default: 1)"},
    {"--json", NULL, COMMAND_BENCH, FIELD(json), set_flag, "print the timings as JSON"},
    {"--profile", NULL, COMMAND_BENCH, FIELD(profile), set_flag,
     "list the steps with their share of the time"},
    {"--trace", "FILE", COMMAND_BENCH, FIELD(trace), set_text,
     "write the steps of a few calls as a Chrome trace"},
    {"--perf-map", NULL, CALLERS, FIELD(perf_map), set_flag, "name the generated code for perf"},
    {"--plan", NULL, COMMAND_INSPECT, FIELD(plan), set_flag,
     "compile, and show the steps and their memory"},
    {"--fold-constants", NULL, COMMAND_CHECK, FIELD(fold_constants), set_flag,
     "let the compiler see the tests' constants"},
    {"--help", NULL, ALL, FIELD(help), set_flag, "show this text"},
};
enum { OPTION_COUNT = sizeof options / sizeof options[0] };

void settings_print_options(const command *c) {
  puts("Options:");
  for (const option *o = options; o < options + OPTION_COUNT; o++) {
    if (!(o->commands & c->id)) continue;
    printf("  %s %-*s%s\n", o->name, 23 - (int)strlen(o->name), o->value_name ? o->value_name : "",
           o->help);
  }
  if (c->id & COMPILERS) puts("\nHLORUN_ISA=avx2 in the environment caps the instruction set.");
}

static const option *find_option(const command *c, const char *word) {
  for (const option *o = options; o < options + OPTION_COUNT; o++)
    if (o->commands & c->id && is_word(word, strcspn(word, "="), o->name)) return o;
  return NULL;
}

static const option *nearest_option(const command *c, const char *word) {
  word += strspn(word, "-");
  const option *nearest = NULL;
  size_t least = SIZE_MAX, length = strcspn(word, "=");
  for (const option *o = options; o < options + OPTION_COUNT; o++) {
    const char *name = o->name + strlen("--");
    size_t distance = length == 1 && word[0] == name[0] ? 1 : slip_distance(word, length, name);
    if (!(o->commands & c->id) || distance >= least) continue;
    least = distance;
    nearest = o;
  }
  return nearest;
}

static bool refuse_option(const command *c, const char *word) {
  for (const command *other = commands; other->name; other++)
    if (find_option(other, word))
      return REFUSE("%s has no option %s, but `hlorun %s` has", c->name, word, other->name);
  const option *nearest = nearest_option(c, word);
  return nearest ? REFUSE("%s has no option %s: did you mean %s?", c->name, word, nearest->name)
                 : REFUSE("%s has no option %s", c->name, word);
}

// Takes words[*at], as "--name", "--name=value" or "--name value", and leaves *at on its last word.
static bool parse_option(const command *c, char **words, int count, int *at, settings *out) {
  const char *word = strcmp(words[*at], "-h") == 0 ? "--help" : words[*at];
  const option *o = find_option(c, word);
  if (!o) return refuse_option(c, word);
  const char *equals = strchr(word, '='), *value = equals ? equals + 1 : "";
  if (!o->value_name && equals) return REFUSE("%s takes no value", o->name);
  if (o->value_name && !equals && *at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
    value = words[++*at];
  if (o->value_name && value[0] == '\0')
    return REFUSE("%s needs a value: %s %s", o->name, o->name, o->value_name);
  return o->set((char *)out + o->field, value);
}

static bool is_option(const char *word) {
  char *end = NULL;
  strtod(word, &end);
  return word[0] == '-' && word[1] != '\0' && end == word;
}

bool settings_parse(const command *c, char **words, int count, settings *out) {
  *out = (settings){.seconds = 1};
  size_t plain_count = 0;
  bool options_ended = false;
  for (int at = 0; at < count; at++) {
    if (options_ended || !is_option(words[at])) {
      words[plain_count++] = words[at];
    } else if (strcmp(words[at], "--") == 0) {
      options_ended = true;
    } else if (!parse_option(c, words, count, &at, out)) {
      return false;
    }
  }
  if (out->help) return true;
  if (out->plugin && out->engine != HLORUN_ENGINE_DEFAULT)
    return REFUSE("give either --plugin or --engine, not both");
  if (!out->plugin && (out->plugin_options.count || out->compiler_options.count ||
                       out->device_index || out->cache || out->target_config))
    return REFUSE("the options for a plugin need --plugin too");
  if (c->id == COMMAND_DEVICES)
    return plain_count == 0 || REFUSE("devices takes no file, but got \"%s\"", words[0]);
  const char *operand = c->id == COMMAND_VERIFY ? "folder" : "program file";
  if (plain_count == 0) return REFUSE("%s needs a %s", c->name, operand);
  if (plain_count > 1 && !(c->id & (CALLERS | COMMAND_CHECK)))
    return REFUSE("%s takes one %s, but got \"%s\" too%s", c->name, operand, words[1],
                  find_option(c, "--output") ? ": what it writes is named by --output" : "");
  if (c->id == COMMAND_AOT && !out->name)
    return REFUSE("aot needs a name for the C function, as in --name policy");
  out->program = words[0];
  out->inputs = words + 1;
  out->input_count = plain_count - 1;
  return true;
}
