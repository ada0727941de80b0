// Gives each lane of a vector an instruction of its own, for C without vector extensions.
#include "cpu/c/writer.h"

typedef struct scalarizer {
  arena *memory;
  const kir_program *program;
  const kir_insn *insns;
  kir_value **lanes;  // of each old value
  LIST(kir_insn) out;
} scalarizer;

static kir_value add(scalarizer *s, kir_insn insn) {
  return LIST_PUSH(s->memory, &s->out, insn) ? (kir_value)s->out.count - 1 : 0;
}

static int lane_count(const scalarizer *s, kir_value v) {
  return (int)max_i64(s->insns[v].type.lanes, 1);
}

static kir_value lane_of(const scalarizer *s, kir_value v, int64_t lane) {
  return s->lanes[v][lane_count(s, v) > 1 ? lane : 0];
}

static kir_value lane_of_both(const scalarizer *s, const kir_insn *insn, int lane) {
  int count = lane_count(s, insn->a);
  return lane < count ? lane_of(s, insn->a, lane) : lane_of(s, insn->b, lane - count);
}

static kir_value mask_bits(scalarizer *s, kir_value mask) {
  kir_type type = kir_scalar(KIR_I32);
  kir_value zero = add(s, (kir_insn){.op = KIR_CONST, .type = type}), bits = zero;
  for (int i = 0; i < lane_count(s, mask); i++) {
    kir_value bit = add(s, (kir_insn){.op = KIR_CONST, .type = type, .imm = 1 << i});
    bit = add(s, (kir_insn){KIR_SELECT, type, .a = lane_of(s, mask, i), .b = bit, .c = zero});
    bits = add(s, (kir_insn){KIR_OR, type, .a = bits, .b = bit});
  }
  return bits;
}

static kir_value translate_lane(scalarizer *s, const kir_insn *insn, int lane) {
  kir_insn part = *insn;
  part.type.lanes = insn->type.lanes > 0;
  switch (insn->op) {
    case KIR_MASK_BITS: return mask_bits(s, insn->a);
    case KIR_SPLAT: return lane_of(s, insn->a, insn->imm);
    case KIR_EXTRACT: return lane_of(s, insn->a, insn->imm + lane);
    case KIR_CONCAT: return lane_of_both(s, insn, lane);
    case KIR_SHUFFLE: return lane_of_both(s, insn, s->program->pool[insn->imm + lane]);
    case KIR_LANES: part.imm += lane * kir_element_size(insn->type.element); break;
    case KIR_LOAD: part.imm += lane * kir_stored_size(insn->storage, insn->type.element); break;
    case KIR_STORE:
      part.imm += lane * kir_stored_size(insn->storage, s->insns[insn->c].type.element);
      break;
    default: break;
  }
  part.a = lane_of(s, insn->a, lane);
  part.b = lane_of(s, insn->b, lane);
  part.c = lane_of(s, insn->c, lane);
  return add(s, part);
}

bool c_scalarize(arena *memory, const kir_program *program, kir_function *function) {
  scalarizer s = {.memory = memory,
                  .program = program,
                  .insns = function->insns,
                  .lanes = ARENA_ARRAY(memory, kir_value *, function->count)};
  for (kir_value v = 0; v < (kir_value)function->count && !memory->failed; v++) {
    const kir_insn *insn = &s.insns[v];
    kir_value shaped = v;
    if (insn->op == KIR_STORE) shaped = insn->c;
    if (insn->op == KIR_NEXT || insn->op == KIR_YIELD) shaped = insn->a;
    int count = lane_count(&s, shaped);
    s.lanes[v] = ARENA_ARRAY(memory, kir_value, count);
    for (int i = 0; s.lanes[v] && i < count; i++) s.lanes[v][i] = translate_lane(&s, insn, i);
  }
  function->insns = s.out.items;
  function->count = s.out.count;
  return !memory->failed;
}
