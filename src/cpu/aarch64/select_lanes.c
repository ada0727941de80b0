// Conversions, moves between lanes, and memory.
#include "cpu/aarch64/select.h"

// These take the size of the narrower lane, and give whole registers or their low halves.
static mir_value widen(selector *s, bool is_signed, int lane, mir_value v) {
  return a64_vector(s, is_signed ? A64_VSXTL : A64_VUXTL, 16, lane, v, 0, 0);
}

static mir_value narrow(selector *s, int lane, mir_value v) {
  return a64_vector(s, A64_VXTN, 8, lane, v, 0, 0);
}

static mir_value half_to_float(selector *s, mir_value v) {
  return a64_vector(s, A64_VFCVTL, 16, 4, narrow(s, 2, v), 0, 0);
}

static mir_value float_to_half(selector *s, mir_value v) {
  return widen(s, false, 2, a64_vector(s, A64_VFCVTN, 8, 4, v, 0, 0));
}

static mir_value convert_scalar(selector *s, kir_op op, kir_type to, int from_size, mir_value a) {
  int size = element_size(to);
  switch (op) {
    case KIR_BITCAST:
      return is_general(to) ? a64_to_general(s, a, size) : a64_to_vector(s, a, size);
    case KIR_SIGN_EXTEND: return a64_general(s, A64_SXTW, 8, a, 0, 0);
    case KIR_ZERO_EXTEND: return a64_general(s, A64_AND_IMM, 8, a, 0, UINT32_MAX);
    case KIR_TRUNCATE: return a;
    case KIR_FLOAT_RESIZE:
      return a64_vector(s, size == 8 ? A64_FCVT_UP : A64_FCVT_DOWN, size, size, a, 0, 0);
    case KIR_INT_TO_FLOAT:
      return a64_vector(s, from_size == 8 ? A64_SCVTF_X : A64_SCVTF_W, size, size, a, 0, 0);
    case KIR_FLOAT_TO_INT: {
      mir_insn insn = a64_describe(size == 8 ? A64_FCVTZS_X : A64_FCVTZS_W, MIR_GENERAL, size,
                                   from_size, a, 0, 0);
      return select_add(s, &insn);
    }
    case KIR_HALF_TO_FLOAT: return half_to_float(s, a64_to_vector(s, a, 4));
    default: return a64_to_general(s, float_to_half(s, a), 4);
  }
}

static mir_value convert_vector(selector *s, kir_op op, kir_type to, int from_size, mir_value a) {
  int size = byte_size(to), lane = element_size(to);
  switch (op) {
    case KIR_BITCAST: return a;
    case KIR_SIGN_EXTEND:
    case KIR_ZERO_EXTEND: return widen(s, op == KIR_SIGN_EXTEND, 4, a);
    case KIR_TRUNCATE: return narrow(s, 4, a);
    case KIR_FLOAT_RESIZE:
      return a64_vector(s, lane == 8 ? A64_VFCVTL : A64_VFCVTN, size, 8, a, 0, 0);
    case KIR_INT_TO_FLOAT:
      return a64_vector(s, A64_VSCVTF, size, lane, from_size < lane ? widen(s, true, 4, a) : a, 0,
                        0);
    case KIR_FLOAT_TO_INT:
      if (from_size > lane) return narrow(s, 4, a64_vector(s, A64_VFCVTZS, 16, 8, a, 0, 0));
      if (from_size < lane) a = a64_vector(s, A64_VFCVTL, 16, 8, a, 0, 0);
      return a64_vector(s, A64_VFCVTZS, size, lane, a, 0, 0);
    case KIR_HALF_TO_FLOAT: return half_to_float(s, a);
    default: return float_to_half(s, a);
  }
}

mir_value a64_select_conversion(selector *s, const kir_insn *insn) {
  int from_size = element_size(type_of(s, insn->a));
  return (insn->type.lanes == 1 ? convert_scalar : convert_vector)(s, insn->op, insn->type,
                                                                   from_size, s->values[insn->a]);
}

mir_value a64_extract(selector *s, mir_value v, int offset, int size) {
  if (offset == 0) return v;
  return a64_vector(s, A64_VDUP_LANE, 2 * size, size, v, 0, offset / size);
}

mir_value a64_concat(selector *s, mir_value low, mir_value high, int part_size) {
  return a64_vector(s, A64_VZIP1, 2 * part_size, part_size, low, high, 0);
}

static mir_value in_vector(selector *s, kir_value v) {
  kir_type type = type_of(s, v);
  return is_general(type) ? a64_to_vector(s, s->values[v], element_size(type)) : s->values[v];
}

// `first` is a multiple of the result's lanes.
static mir_value take_lanes(selector *s, kir_type type, kir_value from, int first) {
  int lane = element_size(type);
  mir_value v = s->values[from];
  if (type_of(s, from).lanes == 1) return v;
  if (is_general(type)) return a64_general(s, A64_UMOV, lane, v, 0, first);
  return a64_extract(s, v, first * lane, byte_size(type));
}

static mir_value splat(selector *s, const kir_insn *insn) {
  if (insn->type.lanes == 1) return take_lanes(s, insn->type, insn->a, (int)insn->imm);
  return a64_vector(s, is_general(type_of(s, insn->a)) ? A64_VDUP : A64_VDUP_LANE,
                    byte_size(insn->type), element_size(insn->type), s->values[insn->a], 0,
                    insn->imm);
}

// Of the bytes of two vectors of `size`, the one that a permuting instruction puts at `at`.
static int permuted_byte(a64_op op, int size, int step, int at) {
  int count = size / step, i = at / step, from = i + 1;
  if (op == A64_VZIP1 || op == A64_VZIP2)
    from = i % 2 * count + i / 2 + (op == A64_VZIP2) * count / 2;
  if (op == A64_VUZP1 || op == A64_VUZP2) from = 2 * i + (op == A64_VUZP2);
  if (op == A64_VTRN1 || op == A64_VTRN2) from = i % 2 * count + i / 2 * 2 + (op == A64_VTRN2);
  return from * step + at % step;
}

// `wanted` counts the bytes of a, then those of b. Gives 0 if the instruction does not do it. The
// step is a lane's size, or for EXT its offset.
static mir_value try_permutation(selector *s, const kir_insn *insn, const uint8_t *wanted,
                                 a64_op op, int step) {
  int size = byte_size(insn->type);
  const mir_value sides[] = {s->values[insn->a], s->values[insn->b]};
  for (int order = 0; order < 4; order++) {
    const int side[] = {order / 2, order % 2};
    int at = 0;
    for (; at < size; at++) {
      int from = op == A64_VEXT ? at + step : permuted_byte(op, size, step, at);
      if (wanted[at] != side[from / size] * size + from % size) break;
    }
    if (at == size)
      return a64_vector(s, op, size, op == A64_VEXT ? 1 : step, sides[side[0]], sides[side[1]],
                        op == A64_VEXT ? step : 0);
  }
  return 0;
}

// An index past a table gives zero, or with TBX leaves the lane as it was.
static mir_value look_up(selector *s, const kir_insn *insn, const uint8_t *wanted) {
  int size = byte_size(insn->type);
  mir_value result = 0;
  for (int side = 0; side < 2; side++) {
    uint8_t indices[16];
    bool is_used = false;
    for (int at = 0; at < size; at++) {
      is_used |= wanted[at] / size == side;
      indices[at] = (uint8_t)(wanted[at] / size == side ? wanted[at] % size : UINT8_MAX);
    }
    if (!is_used) continue;
    mir_value table = s->values[side ? insn->b : insn->a], order = select_pooled(s, indices, size);
    result = result ? a64_update(s, A64_VTBX, size, 1, result, table, order, 0)
                    : a64_vector(s, A64_VTBL, size, 1, table, order, 0);
  }
  return result;
}

static mir_value shuffle(selector *s, const kir_insn *insn) {
  const uint8_t *from = s->program->pool + insn->imm;
  if (insn->type.lanes == 1) return s->values[from[0] ? insn->b : insn->a];
  int size = byte_size(insn->type), lane = element_size(insn->type);
  uint8_t wanted[16];
  for (int at = 0; at < size; at++) wanted[at] = (uint8_t)(from[at / lane] * lane + at % lane);
  mir_value result = 0;
  for (int step = lane; step < size && !result; step *= 2)
    for (int op = A64_VZIP1; op <= A64_VTRN2 && !result; op++)
      result = try_permutation(s, insn, wanted, op, step);
  for (int step = lane; step < size && !result; step += lane)
    result = try_permutation(s, insn, wanted, A64_VEXT, step);
  return result ? result : look_up(s, insn, wanted);
}

mir_value a64_select_lanes(selector *s, const kir_insn *insn) {
  if (insn->op == KIR_SPLAT) return splat(s, insn);
  if (insn->op == KIR_EXTRACT) return take_lanes(s, insn->type, insn->a, (int)insn->imm);
  if (insn->op == KIR_SHUFFLE) return shuffle(s, insn);
  mir_value low = in_vector(s, insn->a);
  return a64_concat(s, low, in_vector(s, insn->b), byte_size(insn->type) / 2);
}

// The accesses of a block share the sum of a base and an index.
static mir_value at_address(selector *s, mir_insn out, const kir_insn *at) {
  const kir_insn *base = &s->insns[at->a];
  bool is_on_stack = !at->b && base->op == KIR_STACK && base->imm + at->imm <= INT32_MAX;
  out.flags = MIR_HAS_ADDRESS | (out.bank == MIR_NO_BANK ? MIR_HAS_EFFECT : 0);
  out.in[MIR_BASE] = is_on_stack ? 0 : s->values[at->a];
  out.displacement = (int32_t)(at->imm + (is_on_stack ? base->imm : 0));
  if (at->b) {
    mir_insn sum = a64_describe(A64_ADD, MIR_GENERAL, 8, 8, s->values[at->a], s->values[at->b],
                                __builtin_ctz(at->scale));
    out.in[MIR_BASE] = select_add_or_reuse(s, &sum);
  }
  return select_add(s, &out);
}

static mir_value load(selector *s, const kir_insn *insn) {
  kir_type type = insn->type;
  int lane = kir_stored_size(insn->storage, type.element), size = lane * type.lanes;
  bool is_signed = insn->storage == KIR_MEM_I8 || insn->storage == KIR_MEM_I16;
  if (is_general(type))
    return at_address(
        s,
        a64_describe(is_signed ? A64_LDRS : A64_LDR, MIR_GENERAL, byte_size(type), size, 0, 0, 0),
        insn);
  mir_value v =
      at_address(s, a64_describe(A64_VLDR, MIR_VECTOR, byte_size(type), size, 0, 0, 0), insn);
  for (; lane < 4; lane *= 2) v = widen(s, is_signed, lane, v);
  return v;
}

static mir_value store(selector *s, const kir_insn *insn) {
  kir_type type = type_of(s, insn->c);
  int lane = kir_stored_size(insn->storage, type.element);
  mir_value v = s->values[insn->c];
  for (int step = 2; step >= lane && !is_general(type); step /= 2) v = narrow(s, step, v);
  a64_op op = is_general(type) ? A64_STR : A64_VSTR;
  return at_address(s, a64_describe(op, MIR_NO_BANK, 0, lane * type.lanes, v, 0, 0), insn);
}

mir_value a64_select_memory(selector *s, const kir_insn *insn) {
  if (insn->op == KIR_LOAD) return load(s, insn);
  if (insn->op == KIR_STORE) return store(s, insn);
  return at_address(s, a64_describe(A64_PRFM, MIR_NO_BANK, 0, 8, 0, 0, 0), insn);
}
