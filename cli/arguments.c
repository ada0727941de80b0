// Finds the arguments that the command line names.
#include <stdlib.h>
#include <string.h>

#include "session.h"

// Gives the length of the next part of a name, and moves to its start.
static size_t next_part(const char **name) {
  static const char separators[] = "./[]'\"";
  *name += strspn(*name, separators);
  return strcspn(*name, separators);
}

typedef enum { UNRELATED, LIES_UNDER, IS_SAME } relation;

// As among weights, params.w is params['w'], which spares the user the shell's quotes.
static relation relate(const char *name, const char *given) {
  size_t length = next_part(&given);
  if (length == 0) return UNRELATED;
  for (; length > 0; length = next_part(&given)) {
    if (next_part(&name) != length || strncmp(name, given, length) != 0) return UNRELATED;
    name += length;
    given += length;
  }
  return next_part(&name) == 0 ? IS_SAME : LIES_UNDER;
}

bool find_named_argument(session *s, const hlorun_signature *signature, const char *given,
                         size_t *out) {
  hlorun_status status = hlorun_signature_find_argument(signature, given, out, &s->err);
  size_t matches = 0;
  for (size_t i = 0; status != HLORUN_OK && i < hlorun_signature_argument_count(signature); i++) {
    if (relate(hlorun_signature_argument(signature, i)->name, given) != IS_SAME) continue;
    *out = i;
    matches++;
  }
  return matches == 1 || succeeded(s, status);
}

static bool read_position(const char *option, const char *given, size_t count, size_t *out) {
  *out = strtoull(given, NULL, 10);
  return *out < count || REFUSE("%s %s: there is no such argument among the %zu, counted from 0",
                                option, given, count);
}

bool find_argument(session *s, const hlorun_signature *signature, const char *option,
                   const char *given, size_t *out) {
  if (!is_position(given)) return find_named_argument(s, signature, given, out);
  return read_position(option, given, hlorun_signature_argument_count(signature), out);
}

static bool names_dropped(const hlorun_signature *signature, const char *given) {
  for (size_t i = 0; i < hlorun_signature_full_count(signature); i++) {
    const char *name = "";
    if (hlorun_signature_full_entry(signature, i, &name) < 0 && relate(name, given) != UNRELATED)
      return true;
  }
  return false;
}

static bool mark(const char *given, size_t index, bool *is_bound) {
  if (is_bound[index]) return REFUSE("--bind %s: argument %zu is bound twice", given, index);
  return is_bound[index] = true;
}

static bool mark_item(session *s, const hlorun_signature *signature, const char *given,
                      bool *is_bound) {
  size_t index = 0;
  if (is_position(given) && s->has_full_list) {
    if (!read_position("--bind", given, hlorun_signature_full_count(signature), &index))
      return false;
    ptrdiff_t kept = hlorun_signature_full_entry(signature, index, NULL);
    return kept < 0 || mark(given, (size_t)kept, is_bound);
  }
  bool found = false;
  for (size_t i = 0; !is_position(given) && i < hlorun_signature_argument_count(signature); i++) {
    if (relate(hlorun_signature_argument(signature, i)->name, given) == UNRELATED) continue;
    if (!mark(given, i, is_bound)) return false;
    found = true;
  }
  if (found || (!is_position(given) && names_dropped(signature, given))) return true;
  return find_argument(s, signature, "--bind", given, &index) && mark(given, index, is_bound);
}

bool mark_bound_arguments(session *s, const hlorun_signature *signature, bool *is_bound) {
  bool done = true;
  for (size_t i = 0; done && i < s->settings.bind.count; i++) {
    char *list = new_text("%s", s->settings.bind.items[i]);
    for (char *item = strtok(list, ","); done && item; item = strtok(NULL, ","))
      done = mark_item(s, signature, item, is_bound);
    free(list);
  }
  return done;
}
