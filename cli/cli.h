// The command line's settings and its commands.
#ifndef HLORUN_CLI_CLI_H
#define HLORUN_CLI_CLI_H

#include "hlorun/hlorun.h"
#include "support.h"

// What an option that may be repeated was given, as NAME=VALUE.
typedef struct assignment {
  char *name;
  const char *value;
} assignment;

typedef struct assignments {
  assignment *items;
  size_t count;
} assignments;

typedef struct word_list {
  const char **items;
  size_t count;
} word_list;

typedef struct settings {
  const char *program;
  char **inputs;
  size_t input_count;
  const char *entry, *output, *name;  // NULL if not given
  assignments types, dims, values, callbacks, ffi_handlers;
  uint64_t seed, aot_targets;
  hlorun_engine engine;
  int thread_count;
  double seconds, tolerance;
  const char *trace;  // NULL if not given
  bool profile, perf_map;
  bool json, plan, flush_subnormals, fold_constants, help;
  word_list bind, weights;
  bool allow_extra_weights;
  const char *plugin, *cache, *target_config;  // NULL if not given
  word_list plugin_options, compiler_options;
  int device_index;
} settings;

typedef enum {
  COMMAND_RUN = 1,
  COMMAND_BENCH = 2,
  COMMAND_INSPECT = 4,
  COMMAND_CHECK = 8,
  COMMAND_CONVERT = 16,
  COMMAND_AOT = 32,
  COMMAND_DEVICES = 64,
  COMMAND_VERIFY = 128
} command_id;

typedef struct session session;

typedef struct command {
  command_id id;
  const char *name, *operands, *summary;
  bool (*execute)(session *s);
} command;

extern const command commands[];  // ends with a cleared one

// Here and throughout, a function that returns false has printed why.
bool command_run(session *s);
bool command_bench(session *s);
bool command_inspect(session *s);
bool command_check(session *s);
bool command_verify(session *s);
bool command_convert(session *s);
bool command_aot(session *s);
bool set_aot_targets(void *field, const char *list);
bool command_devices(session *s);

// `words` follow the command's name, and are reordered.
bool settings_parse(const command *c, char **words, int count, settings *out);
void settings_free(settings *s);  // also after a failure
void settings_print_options(const command *c);

#endif
