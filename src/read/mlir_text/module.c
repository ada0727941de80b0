// The top level of a file: aliases, the module, and what it holds.
#include "read/mlir_text/mlir_text.h"
#include "read/mlir_text/op.h"

// Gives whether the op `name` stands at the cursor, in either form, and passes its name if so.
static bool accept_op(parser *p, const char *name) {
  const char *start = p->at;
  if (accept_word(p, name) || (accept_char(p, '"') && accept_word(p, name) && accept_char(p, '"')))
    return true;
  p->at = start;
  return false;
}

// Meshes only matter to programs that run on several devices.
static bool skip_mesh(parser *p, bool is_generic) {
  attribute_list ignored = {0};
  if (is_generic) {
    CHECK(skip_term(p) && parse_properties(p, &ignored) && parse_dictionary(p, &ignored) &&
          expect_char(p, ':') && skip_attribute(p));
  } else {
    CHECK(parse_symbol(p, &(span){0}) && expect_char(p, '=') && skip_term(p) &&
          parse_dictionary(p, &ignored));
  }
  return parse_location(p, NULL);
}

static bool parse_member(parser *p, const char *expected) {
  bool is_generic = peek(p) == '"';
  p->b.loc.text = locate(p, p->at);
  if (accept_op(p, "func.func") || accept_op(p, "func")) return parse_function(p, is_generic);
  if (accept_op(p, "sdy.mesh")) return skip_mesh(p, is_generic);
  const char *start = p->at;
  if (accept_op(p, "vhlo.func_v1"))
    return UNSUPPORTED(p, start, "VHLO text is not supported; convert it to StableHLO first");
  return EXPECTED(p, expected);
}

static bool parse_module(parser *p, bool is_generic) {
  attribute_list attributes = {0};
  span name = {0};
  if (is_generic) {
    CHECK(parse_generic_head(p, &attributes));
  } else {
    CHECK((peek(p) != '@' || parse_symbol(p, &name)) && parse_keyword_dictionary(p, &attributes));
  }
  CHECK(expect_char(p, '{') &&
        (peek(p) != '^' ||
         (parse_sigil_name(p, '^', "a block label", &(span){0}) && expect_char(p, ':'))));
  while (!accept_char(p, '}')) CHECK(parse_member(p, "'func.func' or '}'"));
  CHECK((!is_generic || parse_generic_tail(p, &attributes)) && parse_location(p, NULL));
  const char *end = p->at;
  CHECK(!accept_attribute(p, &attributes, "sym_name") || parse_string(p, &name));
  p->at = end;
  if (name.start) p->b.module->name = keep_string(p, name);
  return still_ok(p);
}

static bool parse_top_level(parser *p, int *module_count) {
  const char *start = p->at;
  p->b.loc.text = locate(p, start);
  if (peek(p) == '#') return parse_attribute_alias(p);
  if (peek(p) == '!') return parse_type_alias(p);
  if (accept_text(p, "{-#")) return parse_resource_section(p);
  if (!accept_op(p, "module") && !accept_op(p, "builtin.module"))
    return parse_member(p, "StableHLO text, which starts with 'module' or 'func.func'");
  if (++*module_count > 1) return UNSUPPORTED(p, start, "a file may hold only one module");
  return parse_module(p, *start == '"');
}

static bool parse_file(parser *p) {
  int module_count = 0;
  for (seek(p, p->start); p->at < p->end;) CHECK(parse_top_level(p, &module_count));
  if (p->b.module->functions.count == 0) return EXPECTED(p, "a function");
  return resolve_locations(p) && resolve_resources(p) && resolve_calls(p);
}

hlorun_status read_mlir_text(ir_module *module, const char *text, size_t size, const char *file,
                             hlorun_error *err) {
  parser p = {.start = text,
              .end = text + size,
              .b = {.module = module, .err = err},
              .scratch = {.memory = {.allocator = module->memory.allocator}},
              .file = file};
  parse_file(&p);
  arena_free(&p.scratch.memory);
  return p.b.status;
}
