#include "literal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "element.h"
#include "support.h"

enum { MAX_RANK = 64, UNKNOWN = -1 };

typedef struct parser {
  const char *text, *at;
  hlorun_dtype dtype;
  char *next_element;
  int rank;
  int64_t dims[MAX_RANK];
  hlorun_error *err;
} parser;

static bool is_scalar_of(hlorun_dtype dtype, const char *text) {
  _Alignas(double) char element[MAX_ELEMENT_SIZE];
  const char *end = element_parse(dtype, text, element);
  return end && *end == '\0';
}

bool is_literal(const char *text) {
  if (text[0] == '[') return access(text, F_OK) != 0;
  char *end = NULL;
  strtod(text, &end);  // takes numbers that are too large for any type, too
  return (end > text && *end == '\0') || is_scalar_of(HLORUN_BOOL, text) ||
         is_scalar_of(HLORUN_C128, text);
}

static bool expected(const parser *p, const char *what) {
  snprintf(p->err->message, sizeof p->err->message,
           "in the literal \"%.200s\", at character %td: expected %s", p->text, p->at - p->text + 1,
           what);
  return false;
}

static bool accept(parser *p, char token) {
  p->at += strspn(p->at, " \t\r\n");
  if (*p->at != token) return false;
  p->at++;
  return true;
}

static bool parse_element(parser *p) {
  p->at += strspn(p->at, " \t\r\n");
  const char *end = element_parse(p->dtype, p->at, p->next_element);
  if (!end || !strchr(" \t\r\n,]", *end)) return expected(p, element_description(p->dtype));
  p->at = end;
  p->next_element += hlorun_dtype_size(p->dtype);
  return true;
}

static bool parse_level(parser *p, int depth) {
  if (depth == p->rank) return parse_element(p);
  if (!accept(p, '[')) return expected(p, "\"[\"");
  int64_t count = 0;
  for (; !accept(p, ']'); count++) {
    if (!parse_level(p, depth + 1)) return false;
    if (!accept(p, ',') && *p->at != ']') return expected(p, "\",\" or \"]\"");
  }
  if (p->dims[depth] == UNKNOWN) p->dims[depth] = count;
  return p->dims[depth] == count || expected(p, "rows of equal length");
}

static bool parse_tensor(parser *p) {
  // The brackets at the start give the rank.
  while (p->rank < MAX_RANK && accept(p, '[')) p->dims[p->rank++] = UNKNOWN;
  p->at = p->text;
  return parse_level(p, 0) && (accept(p, '\0') || expected(p, "the end"));
}

bool literal_parse(hlorun_client *client, const char *text, hlorun_dtype dtype, hlorun_buffer **out,
                   hlorun_error *err) {
  char *elements = new_array(strlen(text) + 1, hlorun_dtype_size(dtype));
  parser p = {.text = text, .at = text, .dtype = dtype, .next_element = elements, .err = err};
  bool done = parse_tensor(&p) &&
              hlorun_buffer_create(client, dtype, p.rank, p.dims, elements, out, err) == HLORUN_OK;
  free(elements);
  return done;
}
