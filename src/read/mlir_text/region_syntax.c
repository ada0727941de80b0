// The pretty forms of the ops that have regions.
#include "read/mlir_text/op.h"

// Turns a0 b0 a1 b1 ... into a0 a1 ... b0 b1 ...
static bool unzip(parser *p, void *items, int count, size_t size) {
  const char *zipped = arena_copy(&p->m.scratch.memory, items, (size_t)count, size);
  CHECK(ALLOCATED(p, zipped));
  for (int i = 0; i < count; i++)
    memcpy((char *)items + (size_t)(i / 2 + i % 2 * (count / 2)) * size, zipped + (size_t)i * size,
           size);
  return true;
}

// `(%a init: %x), (%b init: %y)`
static bool parse_reduce_operands(parser *p, op_text *op) {
  do {
    CHECK(expect_char(p, '(') && parse_operand(p, op) && expect_word(p, "init") &&
          expect_char(p, ':') && parse_operand(p, op) && expect_char(p, ')'));
  } while (accept_char(p, ','));
  int count = op->operands.count;
  return unzip(p, (void *)op->operands.items, count, sizeof(ir_value *)) &&
         unzip(p, (void *)op->operand_positions.items, count, sizeof(char *));
}

// `reducer(%a0: type, %b0: type) (%a1: type, %b1: type) {...}`
static bool parse_reducer(parser *p, op_text *op) {
  arg_list args = {0};
  CHECK(expect_word(p, "reducer"));
  while (accept_char(p, '('))
    CHECK(parse_region_arg(p, &args) && expect_char(p, ',') && parse_region_arg(p, &args) &&
          expect_char(p, ')'));
  return unzip(p, args.items, args.count, sizeof *args.items) && parse_op_region(p, op, &args);
}

static bool apply_reducer(parser *p, op_text *op, span name) {
  const mlir_op_kind *kind = mlir_find_op(&p->m, name);
  CHECK(kind);
  if (kind->opcode == MLIR_NO_OPCODE || !ir_is_commutative(kind->opcode))
    return INVALID(p, name.start, "expected an op such as stablehlo.add, found '%.*s'",
                   SPAN_ARGS(name));
  ir_region *body =
      ir_combiner(&p->m.b, kind->opcode, op->operands.items[op->operands.count - 1]->type);
  return body && PUSH(p, &op->regions, body);
}

bool parse_reduce(parser *p, op_text *op) {
  span applied = {0};
  CHECK(parse_reduce_operands(p, op));
  if (accept_word(p, "applies")) CHECK(parse_word(p, "an op's name", &applied));
  CHECK(expect_word(p, "across") && expect_word(p, "dimensions") && expect_char(p, '=') &&
        parse_named(p, &op->attributes, "dimensions", NULL) && parse_signature(p, op));
  return applied.start ? apply_reducer(p, op, applied) : parse_reducer(p, op);
}

// `(%i = %a, %x = %b) : type, type cond {...} do {...}`
bool parse_while(parser *p, op_text *op) {
  arg_list args = {0};
  CHECK(expect_char(p, '('));
  for (int i = 0; next_item(p, i, ')'); i++) {
    region_arg arg = {0};
    CHECK(parse_sigil_name(p, '%', "a name for the loop's state", &arg.name) &&
          skip_location(p, &arg.location) && expect_char(p, '=') && parse_operand(p, op));
    arg.type = op->operands.items[i]->type;
    CHECK(PUSH(p, &args, arg) && PUSH(p, &op->result_types, arg.type));
  }
  CHECK(still_ok(p) &&
        (args.count == 0 || (expect_char(p, ':') && parse_types(p, &op->operand_types))));
  return parse_keyword_dictionary(p, &op->attributes) && expect_word(p, "cond") &&
         parse_op_region(p, op, &args) && expect_word(p, "do") && parse_op_region(p, op, &args);
}

// `(%x) inits (%c) dimension = 0 attributes {...} {...}`
bool parse_scan(parser *p, op_text *op) {
  CHECK(parse_operand_list(p, op));
  int64_t inputs = op->operands.count;
  ir_attr segments;
  return expect_word(p, "inits") && parse_operand_list(p, op) &&
         make_integers(p, (ir_ints){2, (int64_t[]){inputs, op->operands.count - inputs}},
                       &segments) &&
         add_attribute(p, &op->attributes, "operandSegmentSizes", segments) &&
         expect_word(p, "dimension") && expect_char(p, '=') &&
         parse_named(p, &op->attributes, "dimension", NULL) &&
         parse_keyword_dictionary(p, &op->attributes) && parse_op_region(p, op, &(arg_list){0}) &&
         parse_signature(p, op);
}
