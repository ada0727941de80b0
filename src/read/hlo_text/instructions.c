// name = shape opcode(operands), key=value, ...
#include "read/hlo_text/parser.h"
#include "read/words.h"

static int position_among(span word, const char *words) {
  for (int i = 0; *words; i++)
    if (span_equal(word, take_word(&words))) return i;
  return -1;
}

bool hlo_parse_record(hlo_parser *p, hlo_record *record) {
  CHECK(hlo_expect(p, "{"));
  while (!hlo_accept(p, "}")) {
    span key;
    CHECK(hlo_parse_name(p, "a key or '}'", &key) && hlo_expect(p, "="));
    int number = position_among(key, record->number_keys);
    int text = position_among(key, record->text_keys);
    CHECK(number < 0 || hlo_parse_integer(p, &record->numbers[number]));
    CHECK(text < 0 || hlo_parse_string(p, &record->texts[text]));
    CHECK(number >= 0 || text >= 0 || hlo_skip_value(p, &key));
    hlo_accept(p, ",");
  }
  return true;
}

static bool parse_metadata(hlo_parser *p, hlo_instruction *instruction) {
  hlo_record metadata = {.number_keys = "source_line stack_frame_id",
                         .text_keys = "op_name source_file"};
  CHECK(hlo_parse_record(p, &metadata));
  instruction->op_name = metadata.texts[0];
  hlo_set_origin(&p->h, instruction, metadata.texts[1], metadata.numbers[0], metadata.numbers[1]);
  return hlo_ok(&p->h);
}

static void *parse_reference(hlo_parser *p, const name_table *table, const char *what) {
  const char *start = p->at;
  span name;
  if (!hlo_parse_name(p, what, &name)) return NULL;
  void *found = name_table_get(table, name);
  if (found) return found;
  if (hlo_is_cut_short(p)) {
    hlo_expected(p, what);
    return NULL;
  }
  p->at = start;
  TEXT_INVALID(p, "expected %s defined above, got %.*s", what, SPAN_ARGS(name));
  return NULL;
}

static bool parse_callee(hlo_parser *p, hlo_instruction *instruction, int slot) {
  hlo_computation *callee = parse_reference(p, &p->computations, "a computation");
  CHECK(callee);
  while (instruction->called.count <= slot) CHECK(HLO_PUSH(&p->h, &instruction->called, NULL));
  instruction->called.items[slot] = callee;
  return true;
}

static bool parse_callees(hlo_parser *p, hlo_instruction *instruction) {
  if (!hlo_accept(p, "{")) return parse_callee(p, instruction, 0);
  for (int i = 0; hlo_next_item(p, i, "}"); i++) CHECK(parse_callee(p, instruction, i));
  return hlo_ok(&p->h);
}

// A configuration is a string, or stands bare where it is within braces.
static bool parse_custom_call_attribute(hlo_parser *p, span key, hlo_custom_call *call) {
  if (span_is(key, "output_to_operand_aliasing"))
    return hlo_parse_aliases(p, false, &call->aliases);
  if (span_is(key, "operand_layout_constraints")) {
    call->has_layouts = true;
    return hlo_expect(p, "{") && hlo_parse_shape_list(p, "}", &call->operand_shapes);
  }
  return hlo_peek(p) == '"' ? hlo_parse_string(p, &call->config) : hlo_skip_value(p, &call->config);
}

static bool parse_attribute(hlo_parser *p, hlo_instruction *instruction) {
  span key;
  CHECK(hlo_parse_name(p, "an attribute", &key) && hlo_expect(p, "="));
  if (span_is(key, "metadata")) return parse_metadata(p, instruction);
  if (span_is(key, "sharding") && p->h.partition_count > 1)
    return hlo_skip_value(p, &instruction->sharding);
  if (span_is_among(key,
                    "calls to_apply body select true_computation branch_computations "
                    "called_computations"))
    return parse_callees(p, instruction);
  if (span_is_among(key, "condition scatter false_computation"))
    return parse_callee(p, instruction, 1);
  if (instruction->custom_call &&
      span_is_among(key,
                    "backend_config opaque output_to_operand_aliasing operand_layout_constraints"))
    return parse_custom_call_attribute(p, key, instruction->custom_call);
  if (span_is(key, "literal") && hlo_at_shape(p)) CHECK(hlo_parse_shape(p, &(hlo_shape){0}));
  // Several fields may come from one value.
  const char *value = p->at;
  for (const hlo_field *field = instruction->opcode->fields; field->name; field++) {
    CHECK(!span_is(key, field->key) || hlo_parse_field(p, instruction, field));
    p->at = value;
  }
  return hlo_skip_value(p, &key);
}

// In newer dumps, the operand `%tuple#1` stands for an instruction that takes that member.
static const hlo_instruction *parse_member(hlo_parser *p, const hlo_instruction *tuple) {
  int64_t index = 0;
  hlo_instruction *member = HLO_ARRAY(&p->h, hlo_instruction, 1);
  if (!member || !hlo_parse_integer(p, &index)) return NULL;
  if (index < 0 || index >= tuple->shape.member_count) {
    TEXT_INVALID(p, "%.*s has no member %lld", SPAN_ARGS(tuple->name), (long long)index);
    return NULL;
  }
  *member = (hlo_instruction){
      .name = tuple->name, .loc = p->h.m.b.loc, .shape = tuple->shape.members[index]};
  return hlo_set_opcode(&p->h, member, span_of("get-tuple-element")) &&
                 HLO_PUSH(&p->h, &member->operands, tuple) &&
                 hlo_add_number(&p->h, member, member->opcode->fields, index) &&
                 hlo_add_instruction(&p->h, p->computation, member)
             ? member
             : NULL;
}

static bool parse_operands(hlo_parser *p, hlo_instruction *instruction) {
  if (instruction->opcode->form == FORM_CONSTANT)
    return hlo_parse_literal(p, instruction) && hlo_expect(p, ")");
  if (instruction->opcode->form == FORM_PARAMETER)
    return hlo_parse_integer(p, &instruction->parameter_number) && hlo_expect(p, ")");
  for (int i = 0; hlo_next_item(p, i, ")"); i++) {
    CHECK(!hlo_at_shape(p) || hlo_parse_shape(p, &(hlo_shape){0}));
    const hlo_instruction *operand = parse_reference(p, &p->instructions, "an instruction");
    while (operand && hlo_accept(p, "#")) operand = parse_member(p, operand);
    CHECK(operand && HLO_PUSH(&p->h, &instruction->operands, operand));
  }
  return hlo_ok(&p->h);
}

bool hlo_parse_instruction(hlo_parser *p) {
  hlo_instruction *instruction = HLO_ARRAY(&p->h, hlo_instruction, 1);
  CHECK(instruction);
  hlo_mark(p);
  instruction->loc = p->h.m.b.loc;
  bool is_root = hlo_accept_word(p, "ROOT");
  span opcode;
  CHECK(hlo_parse_name(p, "an instruction or '}'", &instruction->name) && hlo_expect(p, "=") &&
        hlo_parse_shape(p, &instruction->shape) && hlo_parse_name(p, "an opcode", &opcode) &&
        hlo_expect(p, "(") && hlo_set_opcode(&p->h, instruction, opcode) &&
        parse_operands(p, instruction));
  while (hlo_accept(p, ",")) CHECK(parse_attribute(p, instruction));
  if (p->at == p->end) return hlo_expected(p, "'}'");
  if (name_table_get(&p->instructions, instruction->name))
    return HLO_INVALID(&p->h, "%.*s is already defined", SPAN_ARGS(instruction->name));
  if (is_root && p->computation->root)
    return HLO_INVALID(&p->h, "a computation may have only one ROOT");
  if (is_root) p->computation->root = instruction;
  return hlo_add_instruction(&p->h, p->computation, instruction) &&
         (name_table_set(&p->h.m.scratch.memory, &p->instructions, instruction->name,
                         instruction) ||
          ir_fail_no_memory(&p->h.m.b));
}
