// The steps from a program file to its results, which the commands share, and all that they own.
#ifndef HLORUN_CLI_SESSION_H
#define HLORUN_CLI_SESSION_H

#include "cli.h"
#include "profile.h"

struct session {
  settings settings;
  hlorun_error err;
  profile profile;
  hlorun_client *client;
  hlorun_program *program;
  hlorun_function *function;
  hlorun_buffer **inputs, **outputs;
  size_t input_count, output_count;
};

bool session_open_client(session *s);  // session_load starts with it

// In this order. Binding replaces the function, and takes the weights out of the inputs.
bool session_load(session *s);
bool session_compile(session *s);
bool session_read_inputs(session *s);
bool session_bind(session *s);
bool session_call(session *s);
bool session_write_outputs(session *s);
void session_close(session *s);  // after any of them

// Prints the library's message unless `status` is a success.
static inline bool succeeded(const session *s, hlorun_status status) {
  return status == HLORUN_OK || REFUSE("%s", s->err.message);
}

// A cleared array, also for a count of zero. Exits if memory runs out.
void *new_array(size_t count, size_t size);

#endif
