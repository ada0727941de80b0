// From an op's name to its opcode, or to the reason why it has none.
#include "read/mlir_text/op.h"

static const struct {
  const char *name;
  op_kind kind;
} other_spellings[] = {
    {"call", {IR_CALL, FORM_PLAIN}},
    {"func.call", {IR_CALL, FORM_PLAIN}},
    {"return", {IR_OPCODE_COUNT, FORM_RETURN}},
    {"func.return", {IR_OPCODE_COUNT, FORM_RETURN}},
    {"stablehlo.return", {IR_OPCODE_COUNT, FORM_RETURN}},
    {"mhlo.return", {IR_OPCODE_COUNT, FORM_RETURN}},
    {"stablehlo.dot", {IR_DOT_GENERAL, FORM_DOT}},
    {"mhlo.dot", {IR_DOT_GENERAL, FORM_DOT}},
    {"stablehlo.broadcast", {IR_BROADCAST_IN_DIM, FORM_BROADCAST}},
    {"mhlo.broadcast", {IR_BROADCAST_IN_DIM, FORM_BROADCAST}},
    {"chlo.constant", {IR_CONSTANT, FORM_PLAIN}},
    {"chlo.square", {IR_MULTIPLY, FORM_SQUARE}},
    {"chlo.tan", {IR_TAN, FORM_PLAIN}},
    {"mhlo.topk", {IR_TOP_K, FORM_PLAIN}},
    {"mhlo.copy", {IR_OPCODE_COUNT, FORM_IDENTITY}},
    {"sdy.reshard", {IR_OPCODE_COUNT, FORM_IDENTITY}},
    {"sdy.sharding_constraint", {IR_OPCODE_COUNT, FORM_IDENTITY}},
};

// Real ops that have no opcode. Each name is followed by a space.
static const char unsupported_stablehlo[] =
    "after_all all_gather all_reduce all_to_all async_done async_start batch_norm_grad "
    "batch_norm_inference batch_norm_training cholesky collective_broadcast collective_permute "
    "collective_reduce create_token cross-replica-sum dynamic_broadcast_in_dim dynamic_conv "
    "dynamic_gather dynamic_iota dynamic_pad dynamic_reshape einsum fft infeed map outfeed "
    "partition_id real_dynamic_slice recv reduce_scatter replica_id rng rng_bit_generator send "
    "set_dimension_size torch_index_select triangular_solve unary_einsum uniform_dequantize "
    "uniform_quantize ";
static const char unsupported_chlo[] =
    "_asin_acos_kernel broadcast_add broadcast_and broadcast_atan2 broadcast_compare "
    "broadcast_complex broadcast_divide broadcast_maximum broadcast_minimum broadcast_multiply "
    "broadcast_next_after broadcast_or broadcast_polygamma broadcast_power broadcast_remainder "
    "broadcast_select broadcast_shift_left broadcast_shift_right_arithmetic "
    "broadcast_shift_right_logical broadcast_subtract broadcast_xor broadcast_zeta conj "
    "constant_like mulhi ragged_dot scan ";

static bool is_listed(const char *list, span name) {
  for (const char *end; (end = strchr(list, ' ')); list = end + 1)
    if (span_equal((span){list, (size_t)(end - list)}, name)) return true;
  return false;
}

enum { LONGEST_COMPARED = 40, CLOSE_DISTANCE = 2 };

// Levenshtein's.
static int edit_distance(span a, const char *b) {
  int length = (int)min_i64((int64_t)a.length, LONGEST_COMPARED);
  int row[LONGEST_COMPARED + 1];
  for (int i = 0; i <= LONGEST_COMPARED; i++) row[i] = i;
  for (; *b; b++) {
    int diagonal = row[0]++;
    for (int i = 1; i <= length; i++) {
      int replaced = diagonal + (a.start[i - 1] != *b);
      diagonal = row[i];
      row[i] = (int)min_i64(replaced, min_i64(row[i], row[i - 1]) + 1);
    }
  }
  return row[length];
}

// A short form such as "mul" counts as close to the name that it begins.
static ir_opcode nearest_opcode(span name) {
  ir_opcode best = 0;
  int best_distance = INT32_MAX;
  for (ir_opcode opcode = 0; opcode < IR_OPCODE_COUNT; opcode++) {
    const char *candidate = ir_opcode_name(opcode);
    int distance = edit_distance(name, candidate);
    if (distance > 1 && name.length >= 3 && strncmp(candidate, name.start, name.length) == 0)
      distance = 1;
    if (distance < best_distance) {
      best = opcode;
      best_distance = distance;
    }
  }
  return best;
}

static bool refuse_op(parser *p, span name, span dialect, span rest) {
  bool is_mhlo = span_is(dialect, "mhlo");
  bool is_chlo = span_is(dialect, "chlo");
  if (((is_mhlo || span_is(dialect, "stablehlo")) && is_listed(unsupported_stablehlo, rest)) ||
      ((is_mhlo || is_chlo) && is_listed(unsupported_chlo, rest)))
    return UNSUPPORTED(p, name.start, "%.*s is not supported yet", SPAN_ARGS(name));
  if (dialect.length > 0 && !is_mhlo && !is_chlo &&
      edit_distance(dialect, "stablehlo") > CLOSE_DISTANCE)
    return UNSUPPORTED(p, name.start,
                       "'%.*s' is not a StableHLO op; lower the program to StableHLO first",
                       SPAN_ARGS(name));
  ir_opcode nearest = nearest_opcode(rest);
  return INVALID(p, name.start, "unknown op '%.*s'; did you mean '%s.%s'?", SPAN_ARGS(name),
                 ir_opcode_dialect(nearest), ir_opcode_name(nearest));
}

bool look_up_op(parser *p, span name, op_kind *out) {
  const char *dot = memchr(name.start, '.', name.length);
  span dialect = {name.start, dot ? (size_t)(dot - name.start) : 0};
  span rest = dot ? (span){dot + 1, name.length - dialect.length - 1} : name;
  *out = (op_kind){ir_opcode_lookup(rest.start, rest.length), FORM_PLAIN};
  if (out->opcode <= IR_ZETA &&
      (span_is(dialect, ir_opcode_dialect(out->opcode)) || span_is(dialect, "mhlo")))
    return true;
  for (size_t i = 0; i < COUNT_OF(other_spellings); i++) {
    *out = other_spellings[i].kind;
    if (span_is(name, other_spellings[i].name)) return true;
  }
  return refuse_op(p, name, dialect, rest);
}
