// Locations, which give ops their place in the exporter's source and arguments their names.
#include "read/mlir_text/attributes.h"

// What lies deeper is left unread, which also ends a cycle of aliases.
enum { MAX_LOCATION_DEPTH = 32 };

// The outermost name and the innermost frame.
typedef struct location {
  span name, file;
  int64_t line;
  bool is_bare_name;   // loc("x"), as an argument has
  const char *origin;  // once it has been written out
} location;

bool skip_location(parser *p, const char **position) {
  *position = NULL;
  if (!accept_word(p, "loc")) return true;
  *position = p->at;
  return (peek(p) == '(' || EXPECTED(p, "'('")) && skip_term(p);
}

bool parse_location(parser *p, const char **origin) {
  const char *at = NULL;
  return skip_location(p, &at) &&
         (!at || !origin || PUSH(p, &p->locations, (pending_location){.at = at, .origin = origin}));
}

static bool parse_place(parser *p, int depth, location *out);

static bool write_origin(parser *p, location *place) {
  if (place->origin || (place->name.length == 0 && place->file.length == 0)) return true;
  char *origin = mlir_origin(&p->m, place->name, place->file, place->line);
  CHECK(origin);
  resolve_escapes(origin, strlen(origin));
  place->origin = origin;
  return true;
}

// An alias that is not defined is taken as an unknown place: the program can run without it.
static bool parse_alias(parser *p, int depth, location *out) {
  span name;
  CHECK(parse_sigil_name(p, '#', "a location", &name));
  attribute_alias *alias = name_table_get(&p->aliases, name);
  if (!alias) return true;
  if (!alias->location) {
    alias->location = ARENA_NEW(&p->m.scratch.memory, location);
    CHECK(ALLOCATED(p, alias->location));
    p->at = alias->value.start;
    CHECK(expect_word(p, "loc") && expect_char(p, '(') &&
          parse_place(p, depth + 1, alias->location));
    CHECK(depth > 0 || write_origin(p, alias->location));
  }
  *out = *alias->location;
  return true;
}

// "file":line:column, "name" or "name"(location)
static bool parse_quoted_place(parser *p, int depth, location *out) {
  span text;
  CHECK(parse_string(p, &text));
  if (accept_char(p, ':')) {
    out->file = text;
    return parse_integer(p, &out->line);
  }
  bool has_child = accept_char(p, '(');
  CHECK(!has_child || parse_place(p, depth + 1, out));
  *out = (location){.name = text, .file = out->file, .line = out->line, .is_bare_name = !has_child};
  return true;
}

// Reads only the first part of a call site or a fusion, so it leaves the cursor anywhere.
static bool parse_place(parser *p, int depth, location *out) {
  if (depth > MAX_LOCATION_DEPTH || accept_word(p, "unknown")) return true;
  if (peek(p) == '#') return parse_alias(p, depth, out);
  if (peek(p) == '"') return parse_quoted_place(p, depth, out);
  if (accept_word(p, "callsite")) return expect_char(p, '(') && parse_place(p, depth + 1, out);
  if (!accept_word(p, "fused")) return EXPECTED(p, "a location");
  if (accept_char(p, '<')) CHECK(skip_attribute(p) && expect_char(p, '>'));
  return expect_char(p, '[') && (peek(p) == ']' || parse_place(p, depth + 1, out));
}

bool resolve_locations(parser *p) {
  for (int i = 0; i < p->locations.count; i++) {
    pending_location pending = p->locations.items[i];
    location place = {0};
    seek(p, pending.at + 1);
    CHECK(parse_place(p, 0, &place));
    if (pending.origin) {
      CHECK(write_origin(p, &place));
      *pending.origin = place.origin;
    } else if (place.is_bare_name && place.name.length > 0) {
      *pending.arg_name = keep_string(p, place.name);
    }
  }
  return still_ok(p);
}
