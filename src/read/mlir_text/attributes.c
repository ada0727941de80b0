#include "read/mlir_text/attributes.h"

// The position of the value at the cursor, or of the one for which it is an alias.
static const char *value_position(parser *p) {
  if (peek(p) != '#') return p->at;
  const char *start = p->at++;
  span word = peek_word(p);
  p->at = start;
  const attribute_alias *alias = name_table_get(&p->aliases, (span){start, word.length + 1});
  return alias ? alias->value : start;
}

// Terms are joined in `1 : i32`, `@a::@b`, `(i32) -> i32` and `array <i64: 1>`.
bool skip_attribute(parser *p) {
  do {
    CHECK(skip_term(p));
  } while (accept_text(p, "::") || accept_char(p, ':') || accept_text(p, "->") || peek(p) == '<');
  return true;
}

bool parse_attribute_alias(parser *p) {
  span name;
  attribute_alias *alias = ARENA_NEW(&p->scratch.memory, attribute_alias);
  CHECK(ALLOCATED(p, alias) && parse_sigil_name(p, '#', "an alias", &name) && expect_char(p, '='));
  alias->value = value_position(p);
  return skip_attribute(p) && define_name(p, &p->aliases, name, alias);
}

bool note_term(parser *p, attribute_list *list, const char *name) {
  return PUSH(p, list, (attribute){span_of(name), value_position(p)}) && skip_term(p);
}

bool parse_entries(parser *p, char close, attribute_list *list) {
  for (int i = 0; next_item(p, i, close); i++) {
    if (accept_char(p, close)) break;  // after a trailing comma
    span name;
    CHECK(parse_word_or_string(p, "an attribute's name", &name));
    if (accept_char(p, '='))
      CHECK(PUSH(p, list, (attribute){name, value_position(p)}) && skip_attribute(p));
  }
  return still_ok(p);
}

bool parse_dictionary(parser *p, attribute_list *list) {
  return !accept_char(p, '{') || parse_entries(p, '}', list);
}

bool parse_keyword_dictionary(parser *p, attribute_list *list) {
  return !accept_word(p, "attributes") || (expect_char(p, '{') && parse_entries(p, '}', list));
}

bool parse_properties(parser *p, attribute_list *list) {
  return !accept_char(p, '<') ||
         (expect_char(p, '{') && parse_entries(p, '}', list) && expect_char(p, '>'));
}

const char *find_attribute(const attribute_list *list, const char *name) {
  span wanted = span_of(name);
  for (int i = 0; i < list->count; i++)
    if (span_equal(list->items[i].name, wanted)) return list->items[i].value;
  return NULL;
}

bool accept_attribute(parser *p, const attribute_list *list, const char *name) {
  const char *value = find_attribute(list, name);
  if (value) p->at = value;
  return value != NULL;
}
