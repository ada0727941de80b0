// Regions, and the names of the values in them.
#include "read/call_graph.h"
#include "read/mlir_text/op.h"

// What `%name` stands for, and `%name#1` in a group of results.
typedef struct binding {
  int count;  // 0 while the name is out of scope
  ir_value *const *values;
  ir_value *single;  // holds a lone value, which may come from a list that is used again
} binding;

typedef struct {
  span name;
  int64_t count;
} result_group;

typedef LIST(result_group) result_list;

static bool bind_name(parser *p, span name, int count, ir_value *const *values) {
  binding *entry = name_table_get(&p->values, name);
  if (entry && entry->count > 0)
    return INVALID(p, name.start, "%.*s is already defined", SPAN_ARGS(name));
  if (!entry) {
    entry = ARENA_NEW(&p->m.scratch.memory, binding);
    CHECK(ALLOCATED(p, entry) && define_name(p, &p->values, name, entry));
  }
  *entry = (binding){count, count == 1 ? &entry->single : values, values[0]};
  return PUSH(p, &p->scope, entry);
}

bool parse_operand(parser *p, op_text *op) {
  span name;
  uint64_t index = 0;
  CHECK(parse_sigil_name(p, '%', "an operand such as %0", &name) &&
        (!accept_char(p, '#') || parse_magnitude(p, &index)));
  const binding *entry = name_table_get(&p->values, name);
  if (!entry || entry->count == 0)
    return INVALID(p, name.start, "%.*s is not defined here", SPAN_ARGS(name));
  if (index >= (uint64_t)entry->count)
    return INVALID(p, name.start, "%.*s has no result #%llu: the last is #%d", SPAN_ARGS(name),
                   (unsigned long long)index, entry->count - 1);
  return PUSH(p, &op->operands, entry->values[index]) &&
         PUSH(p, &op->operand_positions, name.start);
}

bool parse_region_arg(parser *p, arg_list *args) {
  region_arg arg = {0};
  CHECK(parse_sigil_name(p, '%', "an argument such as %arg0", &arg.name) && expect_char(p, ':') &&
        parse_type(p, &arg.type));
  CHECK(peek(p) != '{' || parse_attribute(p, &arg.attributes));
  return skip_location(p, &arg.location) && PUSH(p, args, arg);
}

// `%a, %b:2 =`
static bool parse_result_names(parser *p, result_list *groups) {
  groups->count = 0;
  if (peek(p) != '%') return true;
  do {
    result_group group = {.count = 1};
    CHECK(parse_sigil_name(p, '%', "a result's name", &group.name) &&
          (!accept_char(p, ':') || parse_integer(p, &group.count)));
    if (group.count < 1 || group.count > INT32_MAX)
      return INVALID(p, group.name.start, "expected a positive count of results");
    CHECK(PUSH(p, groups, group));
  } while (accept_char(p, ','));
  return expect_char(p, '=');
}

static int result_count(const op_text *op) {
  return op->has_implied_result ? 1 : op->result_types.count;
}

static bool check_result_count(parser *p, const result_list *groups, const op_text *op) {
  int64_t named = 0;
  for (int i = 0; i < groups->count; i++) named += groups->items[i].count;
  if (named == 0 || named == result_count(op)) return true;
  return INVALID(p, groups->items[0].name.start,
                 "expected as many names as results, %d, found %lld", result_count(op),
                 (long long)named);
}

static bool add_op(parser *p, const result_list *groups, const op_text *op) {
  ir_op *before = p->m.b.region->last;
  source_loc place = p->m.b.loc.text;
  ir_attr attributes = dictionary_of(&op->attributes);
  mlir_op whole = {.name = op->name,
                   .operand_count = op->operands.count,
                   .region_count = op->regions.count,
                   .result_count = result_count(op),
                   .operands = op->operands.items,
                   .regions = op->regions.items,
                   .result_types = op->has_implied_result ? NULL : op->result_types.items,
                   .attributes = &attributes};
  ir_value *const *results = NULL;
  CHECK(mlir_build_op(&p->m, &whole, &results));
  for (int i = 0; i < groups->count; results += groups->items[i++].count)
    CHECK(bind_name(p, groups->items[i].name, (int)groups->items[i].count, results));
  const char *location = NULL;
  CHECK(skip_location(p, &location));
  // Those that come from an inlined region have places of their own.
  for (ir_op *made = p->m.b.region->last; location && made != before; made = made->previous)
    if (made->loc.text.line == place.line && made->loc.text.column == place.column)
      CHECK(
          PUSH(p, &p->locations, (pending_location){.at = location, .origin = &made->loc.origin}));
  return true;
}

static bool parse_block(parser *p) {
  op_text op = {0};
  result_list groups = {0};
  for (;;) {
    if (peek(p) == '}') return EXPECTED(p, "a return at the end of the region");
    CHECK(parse_result_names(p, &groups) && parse_op(p, &op) &&
          check_result_count(p, &groups, &op));
    if (!op.kind) break;
    CHECK(add_op(p, &groups, &op));
  }
  p->terminator = op.name;
  ir_set_results(&p->m.b, p->m.b.region, op.operands.count, op.operands.items);
  return still_ok(p) && parse_location(p, NULL);
}

static bool parse_label(parser *p, arg_list *args) {
  span label;
  CHECK(parse_sigil_name(p, '^', "a block label", &label));
  if (args->count > 0)
    return INVALID(p, label.start, "this region's arguments are already declared");
  if (accept_char(p, '('))
    for (int i = 0; next_item(p, i, ')'); i++) CHECK(parse_region_arg(p, args));
  return still_ok(p) && expect_char(p, ':');
}

static bool open_region(parser *p, const arg_list *args) {
  type_list types = {0};
  for (int i = 0; i < args->count; i++) CHECK(PUSH(p, &types, args->items[i].type));
  ir_region *region = ir_new_region(&p->m.b, types.count, types.items);
  CHECK(region);
  for (int i = 0; i < args->count; i++)
    CHECK(bind_name(p, args->items[i].name, 1, &region->args[i]));
  p->m.b.region = region;
  return true;
}

bool parse_region(parser *p, arg_list *args, ir_region **out) {
  if (++p->depth > READ_MAX_NESTING)
    return UNSUPPORTED(p, p->at, "regions nest more than %d deep", READ_MAX_NESTING);
  ir_builder outer = p->m.b;
  int outer_scope = p->scope.count;
  CHECK(expect_char(p, '{') && (peek(p) != '^' || parse_label(p, args)) && open_region(p, args) &&
        parse_block(p));
  if (peek(p) == '^') return UNSUPPORTED(p, p->at, "a region may have only one block");
  *out = p->m.b.region;
  p->m.b = outer;
  while (p->scope.count > outer_scope) p->scope.items[--p->scope.count]->count = 0;
  p->depth--;
  return expect_char(p, '}');
}
