// Matches the inputs on the command line with the function's arguments, and reads them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "literal.h"
#include "print.h"
#include "session.h"

static bool is_token(const hlorun_tensor_info *info) { return info->dtype == HLORUN_DTYPE_NONE; }

size_t input_name_length(const char *word) {
  const char *equals = strchr(word, '=');
  return equals && access(word, F_OK) != 0 ? (size_t)(equals - word) : 0;
}

// The arguments as the inputs go by them: the signature's, or the full list.
typedef struct slots {
  const hlorun_signature *signature;
  bool is_full;
  size_t count;
  const char **sources;
} slots;

static ptrdiff_t argument_of(const slots *list, size_t slot, const char **name) {
  if (list->is_full) return hlorun_signature_full_entry(list->signature, slot, name);
  if (name) *name = hlorun_signature_argument(list->signature, slot)->name;
  return (ptrdiff_t)slot;
}

static bool takes_input(const slots *list, size_t slot) {
  ptrdiff_t index = argument_of(list, slot, NULL);
  return index < 0 || !is_token(hlorun_signature_argument(list->signature, (size_t)index));
}

static size_t input_count_of(const slots *list) {
  size_t count = 0;
  for (size_t i = 0; i < list->count; i++) count += takes_input(list, i);
  return count;
}

static size_t find_slot(const slots *list, const char *wanted) {
  size_t slot = 0;
  for (const char *name = ""; slot < list->count; slot++) {
    argument_of(list, slot, &name);
    if (strcmp(name, wanted) == 0) break;
  }
  return slot;
}

static slots full_list(const hlorun_signature *signature) {
  return (slots){signature, true, hlorun_signature_full_count(signature), NULL};
}

// Gives the slot of an argument that is spelled in another way, or else says what there is.
static bool find_respelled(session *s, const slots *list, const char *name, size_t *slot) {
  size_t index = 0;
  if (!find_named_argument(s, list->signature, name, &index)) return false;
  *slot = find_slot(list, hlorun_signature_argument(list->signature, index)->name);
  return true;
}

static bool assign_by_name(session *s, const slots *list, const char *word) {
  size_t length = input_name_length(word);
  const char *source = word + length + 1;
  char *name = new_text("%.*s", (int)length, word);
  size_t slot = find_slot(list, name);
  bool done = (slot < list->count || find_respelled(s, list, name, &slot)) &&
              (source[0] || REFUSE("%s needs a file or a literal after the \"=\"", word)) &&
              (!list->sources[slot] || REFUSE("argument \"%s\" is given twice", name));
  if (done) list->sources[slot] = source;
  free(name);
  return done;
}

// The shell has split it at its spaces, or it lacks its brackets.
static bool is_broken_literal(const char *word) {
  word += input_name_length(word) > 0 ? input_name_length(word) + 1 : 0;
  return strchr(word, ',') && strchr("[(-0123456789", word[0]) && !strchr(word, ']') &&
         access(word, F_OK) != 0;
}

static bool check_literals(const settings *given) {
  for (size_t i = 0; i < given->input_count; i++)
    if (is_broken_literal(given->inputs[i]))
      return REFUSE(
          "%s is no file or literal: write a literal in brackets and quotes, as in '[1, 2, 3]'",
          given->inputs[i]);
  return true;
}

static bool check_count(const session *s, const slots *list) {
  size_t expected = input_count_of(list);
  if (s->settings.input_count == expected) return true;
  complain("%s takes %zu input%s, got %zu", hlorun_signature_name(list->signature), expected,
           expected == 1 ? "" : "s", s->settings.input_count);
  for (size_t i = 0; i < s->input_count; i++)
    print_port(stderr, "  argument", i, hlorun_signature_argument(list->signature, i), "");
  if (s->settings.input_count < expected && expected > 1 && !s->weights)
    fputs("If some are weights, --weights FILE binds them by name.\n", stderr);
  slots full = full_list(list->signature);
  if (full.count > 0) {
    fprintf(stderr, "It also takes all %zu inputs of the Python function.\n",
            input_count_of(&full));
  } else if (!s->weights || s->settings.weights.count > 0) {  // a folder keeps all its arguments
    fputs("JAX drops unused arguments unless the function is jitted with keep_unused=True.\n",
          stderr);
  }
  return false;
}

// Gives each slot its source: first by name, then the rest in order. Tokens need none.
static bool assign_sources(session *s, const slots *list) {
  char *const *words = s->settings.inputs;
  for (size_t i = 0; i < s->settings.input_count; i++)
    if (input_name_length(words[i]) > 0 && !assign_by_name(s, list, words[i])) return false;
  if (!check_count(s, list)) return false;
  for (size_t i = 0, next = 0; i < s->settings.input_count; i++) {
    if (input_name_length(words[i]) > 0) continue;
    while (list->sources[next] || !takes_input(list, next)) next++;
    list->sources[next] = words[i];
  }
  return true;
}

bool read_input(session *s, const hlorun_tensor_info *argument, size_t index, const char *source,
                hlorun_buffer **out) {
  if (is_token(argument))
    return source ? REFUSE("argument \"%s\" is a token, and takes no input", argument->name)
                  : succeeded(s, hlorun_buffer_create(s->client, HLORUN_DTYPE_NONE, 0, NULL, NULL,
                                                      out, &s->err));
  if (!source) return REFUSE("argument %zu has no input", index);
  if (!is_literal(source))
    return succeeded(s, hlorun_argument_read(s->client, source, argument, out, &s->err));
  if (literal_parse(s->client, source, argument->dtype, out, &s->err)) return true;
  complain("%s", s->err.message);
  print_port(stderr, "  for argument", index, argument, "");
  return false;
}

bool session_read_inputs(session *s) {
  const hlorun_signature *signature = hlorun_function_signature(s->function);
  s->input_count = hlorun_signature_argument_count(signature);
  s->inputs = new_array(s->input_count, sizeof(hlorun_buffer *));
  slots list = full_list(signature);
  s->has_full_list = list.count > 0 && s->settings.input_count == input_count_of(&list);
  if (!s->has_full_list) list = (slots){signature, false, s->input_count, NULL};
  list.sources = new_array(list.count, sizeof *list.sources);
  bool done = check_literals(&s->settings) && assign_sources(s, &list);
  for (size_t slot = 0; done && slot < list.count; slot++) {
    ptrdiff_t index = argument_of(&list, slot, NULL);
    if (index < 0) continue;
    done = read_input(s, hlorun_signature_argument(signature, (size_t)index), (size_t)index,
                      list.sources[slot], &s->inputs[index]);
  }
  free(list.sources);
  return done;
}
