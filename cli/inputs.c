// Matches the inputs on the command line with the function's arguments, and reads them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hlorun/io.h"
#include "literal.h"
#include "print.h"
#include "session.h"

static bool is_token(const hlorun_tensor_info *info) { return info->dtype == HLORUN_DTYPE_NONE; }

// The length of NAME in NAME=INPUT, or 0. A file may have "=" in its own name.
static size_t name_length(const char *word) {
  const char *equals = strchr(word, '=');
  return equals && access(word, F_OK) != 0 ? (size_t)(equals - word) : 0;
}

static bool assign_by_name(session *s, const hlorun_signature *signature, const char *word,
                           const char **sources) {
  size_t length = name_length(word), index = 0;
  char *name = memcpy(new_array(length + 1, 1), word, length);
  bool done = succeeded(s, hlorun_signature_find_argument(signature, name, &index, &s->err)) &&
              (!sources[index] || REFUSE("argument \"%s\" is given twice", name));
  if (done) sources[index] = word + length + 1;
  free(name);
  return done;
}

static bool check_count(const session *s, const hlorun_signature *signature) {
  size_t expected = 0;
  for (size_t i = 0; i < s->input_count; i++)
    expected += !is_token(hlorun_signature_argument(signature, i));
  if (s->settings.input_count == expected) return true;
  complain("%s takes %zu input%s, got %zu", hlorun_signature_name(signature), expected,
           expected == 1 ? "" : "s", s->settings.input_count);
  for (size_t i = 0; i < s->input_count; i++)
    print_port(stderr, "  argument", i, hlorun_signature_argument(signature, i));
  fputs("JAX drops unused arguments unless the function is jitted with keep_unused=True.\n",
        stderr);
  return false;
}

// Gives each argument its source: first by name, then the rest in order. Tokens need none.
static bool assign_sources(session *s, const hlorun_signature *signature, const char **sources) {
  char *const *words = s->settings.inputs;
  for (size_t i = 0; i < s->settings.input_count; i++)
    if (name_length(words[i]) > 0 && !assign_by_name(s, signature, words[i], sources)) return false;
  if (!check_count(s, signature)) return false;
  for (size_t i = 0, next = 0; i < s->settings.input_count; i++) {
    if (name_length(words[i]) > 0) continue;
    while (sources[next] || is_token(hlorun_signature_argument(signature, next))) next++;
    sources[next] = words[i];
  }
  return true;
}

static bool read_input(session *s, const hlorun_tensor_info *argument, size_t index,
                       const char *source) {
  hlorun_buffer **out = &s->inputs[index];
  if (is_token(argument))
    return source ? REFUSE("argument \"%s\" is a token, and takes no input", argument->name)
                  : succeeded(s, hlorun_buffer_create(s->client, HLORUN_DTYPE_NONE, 0, NULL, NULL,
                                                      out, &s->err));
  if (!source) return REFUSE("argument %zu has no input", index);
  if (!is_literal(source))
    return succeeded(s, hlorun_npy_read(s->client, source, argument->dtype, out, &s->err));
  if (literal_parse(s->client, source, argument->dtype, out, &s->err)) return true;
  complain("%s", s->err.message);
  print_port(stderr, "  for argument", index, argument);
  return false;
}

bool session_read_inputs(session *s) {
  const hlorun_signature *signature = hlorun_function_signature(s->function);
  s->input_count = hlorun_signature_argument_count(signature);
  s->inputs = new_array(s->input_count, sizeof(hlorun_buffer *));
  const char **sources = new_array(s->input_count, sizeof *sources);
  bool done = assign_sources(s, signature, sources);
  for (size_t i = 0; done && i < s->input_count; i++)
    done = read_input(s, hlorun_signature_argument(signature, i), i, sources[i]);
  free(sources);
  return done;
}
