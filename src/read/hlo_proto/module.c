// Modules, computations and instructions. Field numbers are those of XLA's hlo.proto.
#include "read/hlo_proto/hlo_proto.h"
#include "read/hlo_proto/messages.h"

enum { NAME = 1 };  // of all three
enum {
  COMPUTATIONS = 3,
  PROGRAM_SHAPE,
  ENTRY_ID = 6,
  ALIASES = 8,
  STACK_FRAMES = 17,
  DONORS,
  PAYLOADS = 22
};
enum { INSTRUCTIONS = 2, COMPUTATION_ID = 5, ROOT_ID };
enum {
  OPCODE = 2,
  SHAPE,
  METADATA = 7,
  LITERAL,
  PARAMETER_NUMBER,
  INSTRUCTION_ID = 35,
  OPERAND_IDS,
  CALLED_IDS = 38,
  CONFIG = 43,
  CONSTRAINS_LAYOUT = 56,
  OPERAND_SHAPES,
  OPERAND_ALIASES = 74,
  CONFIG_PAYLOAD = 99
};

enum { MOST_WRAPPERS = 2 };

typedef struct {
  hlo_module h;
  LIST(span) payloads;
  name_table computations, instructions;  // by id
} proto_reader;

static bool is_word(span text) {
  for (size_t i = 0; i < text.length; i++)
    if ((text.start[i] < 'a' || text.start[i] > 'z') && !strchr("-2", text.start[i])) return false;
  return text.length > 0;
}

static bool is_module(byte_reader message) {
  byte_reader instruction = proto_find(proto_find(message, COMPUTATIONS).bytes, INSTRUCTIONS).bytes;
  return proto_find(instruction, OPCODE).wire_type == WIRE_BYTES &&
         is_word(text_in(instruction, OPCODE));
}

// Each wrapper has the next in its first field. `whole` is false if one of them is cut short.
static bool unwrap(byte_reader *message, bool *whole) {
  *whole = true;
  for (int i = 0; i <= MOST_WRAPPERS; i++) {
    proto_field first;
    byte_reader rest = *message;
    bool is_there = proto_next(&rest, &first);
    if (first.number == 0 || first.number > COMPUTATIONS || first.wire_type != WIRE_BYTES)
      return false;
    if (is_module(*message)) return true;
    *whole &= is_there;
    *message = first.bytes;
  }
  return false;
}

// An unoptimized snapshot may be written with its length before it, and its arguments after.
static bool find_module(byte_reader bytes, byte_reader *out, bool *whole) {
  *out = bytes;
  if (unwrap(out, whole)) return true;
  uint64_t length = proto_read_varint(&bytes);
  *out = bytes_take(&bytes, length);
  return unwrap(out, whole);
}

bool is_hlo_proto(byte_reader bytes) { return find_module(bytes, &(byte_reader){0}, &(bool){0}); }

// An instruction's id has its computation's in the upper half, or not; the lower half is enough.
static span key_of(const int64_t *id) { return (span){(const char *)id, sizeof(uint32_t)}; }

static bool define_id(proto_reader *r, name_table *table, int64_t id, const void *value) {
  int64_t *kept = HLO_ARRAY(&r->h, int64_t, 1);
  CHECK(kept);
  *kept = id;
  if (name_table_get(table, key_of(kept))) return proto_fail_damaged(&r->h, "its ids");
  return name_table_set(&r->h.m.scratch.memory, table, key_of(kept), value) ||
         ir_fail_no_memory(&r->h.m.b);
}

static void *find_id(proto_reader *r, const name_table *table, int64_t id) {
  void *found = name_table_get(table, key_of(&id));
  if (!found) proto_fail_damaged(&r->h, "its ids");
  return found;
}

static bool read_references(proto_reader *r, byte_reader message, hlo_instruction *out) {
  ir_ints operands;
  ir_ints called;
  CHECK(proto_integers_in(&r->h, message, OPERAND_IDS, &operands) &&
        proto_integers_in(&r->h, message, CALLED_IDS, &called));
  for (int i = 0; i < operands.count; i++)
    CHECK(HLO_PUSH(&r->h, &out->operands, find_id(r, &r->instructions, operands.items[i])));
  for (int i = 0; i < called.count; i++)
    CHECK(HLO_PUSH(&r->h, &out->called, find_id(r, &r->computations, called.items[i])));
  return hlo_ok(&r->h);
}

// An alias has a result's path, an operand and a path in that; a donor has only the last two.
static bool read_aliases(hlo_module *h, byte_reader message, uint32_t number, bool of_donors,
                         hlo_alias_list *out) {
  uint32_t operand = of_donors ? 1 : 2;
  EACH_FIELD(entry, message, number) {
    hlo_alias alias = {.operand = number_in(entry.is.bytes, operand), .is_donor = of_donors};
    CHECK((of_donors || proto_integers_in(h, entry.is.bytes, 1, &alias.result_path)) &&
          proto_integers_in(h, entry.is.bytes, operand + 1, &alias.operand_path) &&
          HLO_PUSH(h, out, alias));
  }
  return true;
}

static bool read_custom_call(proto_reader *r, byte_reader message, hlo_custom_call *out) {
  enum { PAYLOAD_VALUE = 1, PAYLOAD_ID };
  proto_field payload = proto_find(message, CONFIG_PAYLOAD);
  out->config = payload.number ? text_in(payload.bytes, PAYLOAD_VALUE) : text_in(message, CONFIG);
  proto_field shared = proto_find(payload.bytes, PAYLOAD_ID);
  if (shared.number) {
    if ((uint64_t)shared.value >= (uint64_t)r->payloads.count)
      return proto_fail_damaged(&r->h, "a configuration");
    out->config = r->payloads.items[shared.value];
  }
  out->has_layouts = number_in(message, CONSTRAINS_LAYOUT);
  return read_proto_shapes(&r->h, message, OPERAND_SHAPES, &out->operand_shapes) &&
         read_aliases(&r->h, message, OPERAND_ALIASES, false, &out->aliases);
}

static void read_metadata(hlo_module *h, byte_reader metadata, hlo_instruction *out) {
  enum { OP_NAME = 2, SOURCE_FILE, SOURCE_LINE, FRAME_ID = 15 };
  out->op_name = text_in(metadata, OP_NAME);
  out->loc.text = source_place(h->source);
  hlo_set_origin(h, out, text_in(metadata, SOURCE_FILE), number_in(metadata, SOURCE_LINE),
                 number_in(metadata, FRAME_ID));
  h->m.b.loc = out->loc;
}

static bool read_instruction(proto_reader *r, byte_reader message, hlo_computation *computation) {
  hlo_module *h = &r->h;
  hlo_instruction *out = HLO_ARRAY(h, hlo_instruction, 1);
  CHECK(out && check_message(h, message, "an instruction"));
  out->name = text_in(message, NAME);
  out->parameter_number = number_in(message, PARAMETER_NUMBER);
  read_metadata(h, proto_find(message, METADATA).bytes, out);
  CHECK(hlo_set_opcode(h, out, text_in(message, OPCODE)) &&
        read_proto_shape(h, proto_find(message, SHAPE).bytes, &out->shape) &&
        read_references(r, message, out));
  for (const hlo_field *field = out->opcode->fields; field->name; field++)
    CHECK(read_proto_field(h, message, out, field));
  CHECK(!out->custom_call || read_custom_call(r, message, out->custom_call));
  CHECK(out->opcode->form != FORM_CONSTANT ||
        read_proto_literal(h, proto_find(message, LITERAL).bytes, out));
  return hlo_add_instruction(h, computation, out) &&
         define_id(r, &r->instructions, number_in(message, INSTRUCTION_ID), out);
}

static bool read_computation(proto_reader *r, byte_reader message) {
  hlo_computation *out = HLO_ARRAY(&r->h, hlo_computation, 1);
  CHECK(out && check_message(&r->h, message, "a computation"));
  out->name = text_in(message, NAME);
  r->instructions = (name_table){0};
  EACH_FIELD(instruction, message, INSTRUCTIONS)
  CHECK(read_instruction(r, instruction.is.bytes, out));
  r->h.m.b.loc.origin = NULL;
  out->root = find_id(r, &r->instructions, number_in(message, ROOT_ID));
  return out->root && hlo_finish_computation(&r->h, out) &&
         define_id(r, &r->computations, number_in(message, COMPUTATION_ID), out);
}

static bool read_stack_frames(hlo_module *h, byte_reader tables) {
  enum { FILE_NAMES = 1, FILE_LOCATIONS = 3, FRAMES };
  enum { FILE_ID = 1, LINE = 3, LOCATION_ID = 1 };
  EACH_FIELD(file, tables, FILE_NAMES) CHECK(HLO_PUSH(h, &h->files, text_of(file.is)));
  EACH_FIELD(place, tables, FILE_LOCATIONS) {
    hlo_file_line file_line = {number_in(place.is.bytes, FILE_ID), number_in(place.is.bytes, LINE)};
    CHECK(HLO_PUSH(h, &h->file_lines, file_line));
  }
  EACH_FIELD(frame, tables, FRAMES)
  CHECK(HLO_PUSH(h, &h->frames, number_in(frame.is.bytes, LOCATION_ID)));
  return true;
}

static bool read_module(proto_reader *r) {
  hlo_module *h = &r->h;
  byte_reader message;
  bool whole = false;
  // The program's shape follows the computations, so without it some of those may be missing.
  if (!find_module(h->source->bytes, &message, &whole) || !whole ||
      !proto_is_well_formed(message) || !proto_find(message, PROGRAM_SHAPE).number)
    return HLO_INVALID(h,
                       "this HloModuleProto is truncated; copy it again, in binary mode, or export "
                       "it anew");
  h->name = text_in(message, NAME);
  EACH_FIELD(payload, message, PAYLOADS) CHECK(HLO_PUSH(h, &r->payloads, text_of(payload.is)));
  CHECK(read_stack_frames(h, proto_find(message, STACK_FRAMES).bytes) &&
        read_aliases(h, proto_find(message, ALIASES).bytes, 1, false, &h->aliases) &&
        read_aliases(h, proto_find(message, DONORS).bytes, 1, true, &h->aliases));
  EACH_FIELD(computation, message, COMPUTATIONS) CHECK(read_computation(r, computation.is.bytes));
  h->entry = name_table_get(&r->computations, key_of(&(int64_t){number_in(message, ENTRY_ID)}));
  return h->entry ||
         HLO_INVALID(h, "this HloModuleProto is truncated, or names no entry; export it anew");
}

hlorun_status read_hlo_proto(ir_module *module, program_source *source, hlorun_error *err) {
  proto_reader r = {.h = hlo_start(module, source, err)};
  read_module(&r);
  return hlo_finish(&r.h);
}
