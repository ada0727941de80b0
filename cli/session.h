// The steps from a program file to its results, which the commands share, and all that they own.
#ifndef HLORUN_CLI_SESSION_H
#define HLORUN_CLI_SESSION_H

#include "cli.h"
#include "hlorun/io.h"
#include "profile.h"

struct session {
  settings settings;
  hlorun_error err;
  profile profile;
  hlorun_client *client;
  hlorun_program *program;
  hlorun_compile_options options;  // with the settings
  hlorun_function *function;
  hlorun_weights *weights;  // or NULL
  char **sample;            // the paths that stand in for the inputs, ending in NULL; or NULL
  hlorun_buffer **inputs, **outputs;
  size_t input_count, output_count;
  bool has_full_list;  // the inputs were given with those that JAX dropped
};

// Adds the plugin's options from the settings. Prints nothing.
hlorun_status create_client(session *s, hlorun_client_options options, hlorun_client **out);
void session_default_to_sample(session *s);  // without inputs, takes an exported folder's

// Parts of the steps below, which some commands need alone.
bool session_open_client(session *s);
bool session_register_handlers(session *s);
void session_note_fallback(const session *s);
// Puts `function` in the place of the session's, if the call that made it succeeded.
bool session_take_function(session *s, hlorun_status status, hlorun_function *function);
// Gives a buffer for each argument that has a weight, and NULL for the rest. `is_left_out` is NULL,
// or marks the arguments that take none whatever the files hold.
bool session_read_weights(session *s, const hlorun_signature *signature, const bool *is_left_out,
                          hlorun_buffer **out);

// In this order. Binding replaces the function, and takes the weights out of the inputs.
bool session_load(session *s);
bool session_compile(session *s);
bool session_bind_weights(session *s);
bool session_read_inputs(session *s);
bool session_bind(session *s);
bool session_specialize(session *s);  // replaces a dynamic function by the one for the inputs
bool session_call(session *s);
bool session_write_outputs(session *s);
void session_close(session *s);  // after any of them

// --type, --dim and --value. session_load ends by reading them.
bool session_read_settings(session *s);
bool session_has_settings(const session *s);
// Replaces the program by its static form, and uses the settings up. Prints nothing.
hlorun_status session_refine(session *s);
void session_free_settings(session *s);

// `given` is a name, with any separators. find_argument takes a position too.
bool find_named_argument(session *s, const hlorun_signature *signature, const char *given,
                         size_t *out);
bool find_argument(session *s, const hlorun_signature *signature, const char *option,
                   const char *given, size_t *out);
// Those of --bind. A name covers all that lies under it, and a position counts in the list that the
// inputs were given in.
bool mark_bound_arguments(session *s, const hlorun_signature *signature, bool *is_bound);

// `source` is a file or a literal, or NULL for a token.
bool read_input(session *s, const hlorun_tensor_info *argument, size_t index, const char *source,
                hlorun_buffer **out);
// The length of NAME in NAME=INPUT, or 0. A file may have "=" in its own name.
size_t input_name_length(const char *word);
void free_buffers(hlorun_buffer **buffers, size_t count);  // and their array

// Prints the library's message unless `status` is a success.
static inline bool succeeded(const session *s, hlorun_status status) {
  return status == HLORUN_OK || REFUSE("%s", s->err.message);
}

#endif
