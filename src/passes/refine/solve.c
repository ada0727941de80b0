// From dimension variables back to the arguments' sizes.
//
// An export derives each variable from the sizes, and asserts the other sizes equal to expressions
// of the variables. These are equations. One with a single unknown is solved by bisection, so that
// it does not matter how the exporter spells its arithmetic.
#include <inttypes.h>

#include "base/text.h"
#include "passes/refine.h"
#include "passes/refine/dynamism.h"
#include "passes/refine/outline.h"

enum { KNOWN = -1, OPAQUE = -2 };
enum { LARGEST_SIZE = INT32_MAX, MAX_CANDIDATES = 1 << 16 };

// A size of an argument, or its contents if it is an integer scalar.
typedef struct variable {
  bool known;
  int64_t value;
} variable;

typedef struct term {
  int unknown;    // the one variable that it waits for, KNOWN, or OPAQUE
  bool is_plain;  // it is that variable itself
  int64_t value;
} term;

typedef struct solver {
  outline o;
  const refine_argument *arguments;
  int *first_variable;  // by argument: its contents, which its sizes follow
  variable *variables;
  term *terms;  // by value id
  LIST(const ir_op *) assertions;
} solver;

static term term_of_variable(const solver *s, int index) {
  return (term){s->variables[index].known ? KNOWN : index, true, s->variables[index].value};
}

static bool is_integer_scalar(const ir_type *type) {
  return type->kind == IR_TENSOR && type->count == 1 && dtype_is_integer(type->dtype);
}

static term term_of_op(const solver *s, const ir_op *op) {
  const term opaque = {.unknown = OPAQUE};
  if (op->opcode == IR_GET_DIMENSION_SIZE) {
    const ir_value *x = op->operands[0];
    if (x->op || op->attrs.dimension >= s->arguments[x->index].rank) return opaque;
    return term_of_variable(s, s->first_variable[x->index] + 1 + (int)op->attrs.dimension);
  }
  if (op->operand_count > 3) return opaque;
  term result = {.unknown = KNOWN};
  int64_t operands[3] = {0};
  for (int i = 0; i < op->operand_count; i++) {
    term operand = s->terms[op->operands[i]->id];
    operands[i] = operand.value;
    result.is_plain = operand.is_plain && op->opcode == IR_CONVERT;
    if (operand.unknown == KNOWN || operand.unknown == result.unknown) continue;
    result.unknown = result.unknown == KNOWN ? operand.unknown : OPAQUE;
  }
  return scalar_evaluate(op, operands, &result.value) ? result : opaque;
}

static void propagate(solver *s) {
  const ir_region *body = s->o.body;
  for (int i = 0; i < body->arg_count; i++)
    s->terms[body->args[i]->id] = is_integer_scalar(body->args[i]->type)
                                      ? term_of_variable(s, s->first_variable[i])
                                      : (term){.unknown = OPAQUE};
  for (const ir_op *op = body->first; op; op = op->next)
    for (int i = 0; i < op->result_count; i++) s->terms[op->results[i]->id] = term_of_op(s, op);
}

static const ir_op *failed_assertion(const solver *s) {
  for (int i = 0; i < s->assertions.count; i++) {
    term holds = s->terms[s->assertions.items[i]->operands[0]->id];
    if (holds.unknown == KNOWN && !holds.value) return s->assertions.items[i];
  }
  return NULL;
}

// One side of an equation, as a function of its unknown.
typedef struct function {
  solver *s;
  const ir_value *side;
  variable *unknown;
  int direction;  // 1 if it rises, -1 if it falls
} function;

static int64_t value_at(const function *f, int64_t x) {
  *f->unknown = (variable){true, x};
  propagate(f->s);
  return f->s->terms[f->side->id].value;
}

static bool find_direction(function *f) {
  bool rises = false, falls = false;
  int64_t previous = value_at(f, 0);
  for (int64_t x = 1; x <= LARGEST_SIZE; x += 1 + x / 3) {
    int64_t value = value_at(f, x);
    rises |= value > previous;
    falls |= value < previous;
    previous = value;
  }
  f->direction = rises ? 1 : -1;
  return rises != falls;
}

// The first x at which the function has reached the target, or with `passed`, left it behind.
static int64_t bisect(const function *f, int64_t target, bool passed) {
  int64_t low = 0, high = (int64_t)LARGEST_SIZE + 1;
  while (low < high) {
    int64_t middle = (low + high) / 2, value = value_at(f, middle);
    bool beyond = f->direction > 0 ? value > target : value < target;
    if (beyond || (!passed && value == target)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// A division gives one value for several sizes, of which the assertions may accept just one. If
// they accept none, any will do to bring out their message.
static variable search(function *f, int64_t target) {
  if (!find_direction(f)) return (variable){0};
  int64_t first = bisect(f, target, false), end = bisect(f, target, true);
  if (first == end) return (variable){true, min_i64(first, LARGEST_SIZE)};
  if (end - first > MAX_CANDIDATES) return (variable){0};
  variable found = {true, first};
  for (int64_t x = first, accepted = 0; x < end; x++) {
    value_at(f, x);
    if (failed_assertion(f->s)) continue;
    if (++accepted > 1) return (variable){0};
    found.value = x;
  }
  return found;
}

// True if that has made a variable known.
static bool solve_for(solver *s, const ir_value *side, int64_t target) {
  term t = s->terms[side->id];
  CHECK(t.unknown >= 0 && !s->variables[t.unknown].known);
  variable *unknown = &s->variables[t.unknown];
  if (t.is_plain) {
    *unknown = (variable){true, target};
    return true;
  }
  *unknown = search(&(function){s, side, unknown, 0}, target);
  propagate(s);
  return unknown->known;
}

static bool solve_assertion(solver *s, const ir_op *assertion) {
  const ir_value *holds = assertion->operands[0];
  CHECK(ir_is(holds, IR_COMPARE) && holds->op->attrs.compare.direction == IR_EQ);
  for (int i = 0; i < 2; i++) {
    term other = s->terms[holds->op->operands[1 - i]->id];
    if (other.unknown == KNOWN && solve_for(s, holds->op->operands[i], other.value)) return true;
  }
  return false;
}

static bool refuse_name(solver *s, const char *name) {
  text_buffer names = {.allocator = s->o.t.scratch.allocator};
  for (int i = 0; i < s->o.constants.count; i++)
    text_printf(&names, "%s%s", i ? ", " : ": it has ", s->o.constants.items[i].name);
  ir_fail(&s->o.t.b, HLORUN_NOT_FOUND,
          "the function has no dimension variable or global constant named \"%.200s\"%s", name,
          names.data ? names.data : ": it has none, so give its arguments' types");
  text_free(&names);
  return false;
}

static bool solve(solver *s, const refine_constant *constants, int count) {
  for (bool progress = true; progress;) {
    progress = false;
    propagate(s);
    for (int i = 0; i < count; i++) {
      const ir_value *value = outline_constant(&s->o, constants[i].name);
      if (!value) return refuse_name(s, constants[i].name);
      progress |= solve_for(s, value, constants[i].value);
    }
    if (progress) continue;
    for (int i = 0; i < s->assertions.count; i++)
      progress |= solve_assertion(s, s->assertions.items[i]);
  }
  return true;
}

static bool check_solution(solver *s, const refine_constant *constants, int count) {
  for (int i = 0; i < count; i++) {
    term t = s->terms[outline_constant(&s->o, constants[i].name)->id];
    if (t.unknown == KNOWN && t.value != constants[i].value)
      return ir_fail(&s->o.t.b, HLORUN_INVALID_ARGUMENT,
                     "%.200s is set to %" PRId64 ", but the arguments make it %" PRId64
                     "; change the one or the other",
                     constants[i].name, constants[i].value, t.value);
  }
  const ir_op *failed = failed_assertion(s);
  if (!failed) return true;
  int64_t *values = translator_allocate(&s->o.t, failed->operand_count, sizeof *values);
  bool *known = translator_allocate(&s->o.t, failed->operand_count, sizeof *known);
  CHECK(values && known);
  for (int i = 1; i < failed->operand_count; i++) {
    values[i - 1] = s->terms[failed->operands[i]->id].value;
    known[i - 1] = s->terms[failed->operands[i]->id].unknown == KNOWN;
  }
  return fail_assertion(&s->o.t.b, failed, values, known);
}

static bool set_up(solver *s) {
  translator *t = &s->o.t;
  const ir_region *body = s->o.body;
  s->first_variable = translator_allocate(t, body->arg_count + 1, sizeof(int));
  CHECK(s->first_variable);
  for (int i = 0; i < body->arg_count; i++)
    s->first_variable[i + 1] = s->first_variable[i] + 1 + (int)max_i64(s->arguments[i].rank, 0);
  s->variables = translator_allocate(t, s->first_variable[body->arg_count], sizeof(variable));
  s->terms = translator_allocate(t, s->o.module.value_count, sizeof(term));
  CHECK(s->variables && s->terms);
  for (int i = 0; i < body->arg_count; i++) {
    const refine_argument *argument = &s->arguments[i];
    variable *own = &s->variables[s->first_variable[i]];
    const ir_type *type = body->args[i]->type;
    if (argument->contents && is_integer_scalar(type))
      own[0] = (variable){true, dtype_load_integer(type->dtype, argument->contents)};
    for (int d = 0; d < argument->rank; d++)
      own[1 + d] = (variable){argument->dims[d] != IR_DYNAMIC, argument->dims[d]};
  }
  for (const ir_op *op = body->first; op; op = op->next)
    if (call_role_of(op) == CALL_ASSERTION && op->operand_count > 0)
      CHECK(TRANSLATOR_PUSH(t, &s->assertions, op));
  return true;
}

static bool write_argument(solver *s, int index, refine_argument *argument, arena *memory) {
  ir_builder *b = &s->o.t.b;
  const variable *own = &s->variables[s->first_variable[index]];
  hlorun_dtype dtype = s->o.body->args[index]->type->dtype;
  int64_t *dims = ARENA_ARRAY(memory, int64_t, max_i64(argument->rank, 0) + 1);
  CHECK(dims || ir_fail_no_memory(b));
  for (int d = 0; d < argument->rank; d++) {
    dims[d] = own[1 + d].known ? own[1 + d].value : IR_DYNAMIC;
    if (own[1 + d].known && dims[d] < 0)
      return ir_fail(b, HLORUN_INVALID_ARGUMENT,
                     "the constants give dimension %d of argument %d the size %" PRId64
                     ", which must not be negative",
                     d, index, dims[d]);
  }
  argument->dims = dims;
  if (!own[0].known || argument->contents) return true;
  void *contents = &dims[max_i64(argument->rank, 0)];
  dtype_store_integer(dtype, contents, own[0].value);
  argument->contents = contents;
  return dtype_load_integer(dtype, contents) == own[0].value ||
         ir_fail(b, HLORUN_INVALID_ARGUMENT, "argument %d is an %s, which cannot hold %" PRId64,
                 index, dtype_name(dtype), own[0].value);
}

hlorun_status refine_apply_constants(const ir_module *source, const ir_function *entry,
                                     const refine_constant *constants, int constant_count,
                                     refine_argument *arguments, arena *memory, hlorun_error *err) {
  solver s = {.arguments = arguments};
  bool solved = outline_start(&s.o, source, entry, true, memory->allocator, err) && set_up(&s) &&
                solve(&s, constants, constant_count) &&
                check_solution(&s, constants, constant_count);
  for (int i = 0; solved && i < s.o.body->arg_count; i++)
    solved = write_argument(&s, i, &arguments[i], memory);
  return outline_finish(&s.o);
}
