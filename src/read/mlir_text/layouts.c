// The short spelling of a convolution's dimension numbers.
#include "read/mlir_text/attributes.h"

// The entries of `[b, 0, 1, f]`, as 0 for the batch, 1 for the feature and 2 + n for a number.
static bool parse_roles(parser *p, const char *batch, const char *feature, integer_list *out) {
  CHECK(expect_char(p, '['));
  for (int i = 0; next_item(p, i, ']'); i++) {
    int64_t role = -1;
    if (accept_word(p, batch)) {
      role = 0;
    } else if (accept_word(p, feature)) {
      role = 1;
    } else if (is_digit(peek(p))) {
      CHECK(parse_integer(p, &role));
      role = 2 + min_i64(role, IR_MAX_RANK);
    } else {
      CHECK(accept_char(p, '?') || skip_term(p));
    }
    CHECK(PUSH(p, out, role));
  }
  return still_ok(p);
}

// Fills three members: the batch, the feature and the spatial dimensions.
static bool parse_layout(parser *p, const char *batch, const char *feature, ir_attr *out) {
  const char *start = p->at;
  integer_list roles = {0};
  integer_list dims = {0};
  CHECK(parse_roles(p, batch, feature, &roles));
  do {
    int dimension = ir_ints_find((ir_ints){roles.count, roles.items}, dims.count);
    if (dimension < 0)
      return INVALID(p, start, "expected a layout with %s, %s and the numbers from 0, each once",
                     batch, feature);
    CHECK(PUSH(p, &dims, dimension));
  } while (dims.count < max_i64(roles.count, 2));
  out[0] = integer_attribute(dims.items[0]);
  out[1] = integer_attribute(dims.items[1]);
  return make_integers(p, (ir_ints){dims.count - 2, dims.items + 2}, &out[2]);
}

bool parse_convolution_layouts(parser *p, ir_attr *out) {
  enum { MEMBER_COUNT = 9 };
  ir_attr *members = ARENA_ARRAY(&p->m.scratch.memory, ir_attr, MEMBER_COUNT);
  CHECK(ALLOCATED(p, members) && parse_layout(p, "b", "f", members) && expect_char(p, 'x') &&
        parse_layout(p, "i", "o", members + 3) && expect_arrow(p) &&
        parse_layout(p, "b", "f", members + 6));
  // The op's first fields are these, in this order.
  for (int i = 0; i < MEMBER_COUNT; i++)
    members[i].name = ir_opcode_info(IR_CONVOLUTION)->fields[i].name;
  *out = (ir_attr){
      .kind = IR_ATTR_STRUCT, .mnemonic = "conv", .count = MEMBER_COUNT, .items = members};
  return true;
}
