// From an op's name to the way it is built, or to the reason why there is none.
#include "read/mlir/site.h"

static const mlir_op_kind *const tables[] = {
    mlir_stablehlo_kinds, mlir_chlo_kinds,  mlir_call_kinds,   mlir_sdy_kinds,
    mlir_extent_kinds,    mlir_arith_kinds, mlir_formula_kinds};

bool mlir_is_terminator(span name) {
  static const char *const names[] = {
      "return",     "func.return", "stablehlo.return",    "mhlo.return",
      "sdy.return", "std.return",  "shape.assuming_yield"};
  char last = (char)(name.length > 0 ? name.start[name.length - 1] : 0);
  for (size_t i = 0; (last == 'n' || last == 'd') && i < COUNT_OF(names); i++)
    if (span_is(name, names[i])) return true;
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

typedef struct {
  span whole, dialect, rest;
} op_name;

static op_name split_name(span name) {
  const char *dot = memchr(name.start, '.', name.length);
  if (!dot) return (op_name){name, {name.start, 0}, name};
  size_t length = (size_t)(dot - name.start);
  return (op_name){name, {name.start, length}, {dot + 1, name.length - length - 1}};
}

// MHLO has the ops of StableHLO and of CHLO.
static bool is_of_dialect(op_name name, span dialect) {
  return span_equal(name.dialect, dialect) ||
         (span_is(name.dialect, "mhlo") &&
          (span_is(dialect, "stablehlo") || span_is(dialect, "chlo")));
}

static const mlir_op_kind *find_in_tables(op_name name) {
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    for (const mlir_op_kind *kind = tables[i]; kind->name; kind++) {
      op_name listed = split_name(span_of(kind->name));
      if (span_equal(name.rest, listed.rest) && is_of_dialect(name, listed.dialect)) return kind;
    }
  return NULL;
}

static bool build_plain(mlir_site *s) { return site_append_read(s, s->kind->opcode); }

static const mlir_op_kind *find_opcode(mlir_builder *m, op_name name) {
  ir_opcode opcode = ir_opcode_lookup(name.rest.start, name.rest.length);
  if (opcode >= IR_UNSPECIFIED || opcode == IR_IMPLICIT_BROADCAST || opcode == IR_ANNOTATION ||
      !is_of_dialect(name, span_of(ir_opcode_dialect(opcode))))
    return NULL;
  mlir_op_kind *kind = mlir_scratch(m, 1, sizeof *kind);
  if (kind) *kind = (mlir_op_kind){ir_opcode_name(opcode), build_plain, IR_VARIADIC, opcode};
  return kind;
}

static void refuse_op(ir_builder *b, op_name name) {
  if (name.dialect.length > 0 && !span_is(name.dialect, "mhlo") && !span_is(name.dialect, "chlo") &&
      edit_distance(name.dialect, "stablehlo") > CLOSE_DISTANCE) {
    ir_fail(b, HLORUN_UNSUPPORTED,
            "'%.*s' is not a StableHLO op; lower the program to StableHLO first",
            SPAN_ARGS(name.whole));
    return;
  }
  ir_opcode nearest = nearest_opcode(name.rest);
  ir_fail(b, HLORUN_INVALID_INPUT, "unknown op '%.*s'; did you mean '%s.%s'?",
          SPAN_ARGS(name.whole), ir_opcode_dialect(nearest), ir_opcode_name(nearest));
}

const mlir_op_kind *mlir_find_op(mlir_builder *m, span name) {
  const mlir_op_kind *kind = name_table_get(&m->kinds, name);
  if (kind) return kind;
  op_name parts = split_name(name);
  kind = find_in_tables(parts);
  if (!kind) kind = find_opcode(m, parts);
  if (!kind) {
    refuse_op(&m->b, parts);
    return NULL;
  }
  span key = {arena_copy_string(&m->scratch.memory, name.start, name.length), name.length};
  return (key.start && name_table_set(&m->scratch.memory, &m->kinds, key, kind)) ||
                 ir_fail_no_memory(&m->b)
             ? kind
             : NULL;
}
