// Turns a test's constants into arguments, and what it checks into results.
#include "check/harness.h"
#include "passes/refine.h"
#include "passes/translate.h"

typedef struct test_writer {
  test_harness *harness;
  ir_region *body;
  value_list args, results;
  bool hides_constants;  // here: a reducer or a comparator keeps its own
  const bool *stays;     // by constant, in order: it decides a shape; or NULL
  int constant_count;
} test_writer;

#define HARNESS_PUSH(t, list, item) \
  (LIST_PUSH(&(t)->b.module->memory, list, item) || ir_fail_no_memory(&(t)->b))

static bool hide_constant(translator *t, const ir_op *op) {
  test_writer *w = t->context;
  int number = w->constant_count++;
  if (w->stays && w->stays[number]) return translate_copy(t, op);
  ir_region *holder = ir_new_region(&t->b, 1, &op->results[0]->type);
  CHECK(holder);
  holder->args[0]->index = w->args.count;
  return HARNESS_PUSH(t, &w->args, holder->args[0]) &&
         HARNESS_PUSH(t, &w->harness->constants, op) &&
         translate_assign(t, 1, op->results, holder->args);
}

static bool expose_check(translator *t, const ir_op *op) {
  test_writer *w = t->context;
  CHECK(verify_check(&t->b, op));
  if (t->b.region != w->body) {
    w->harness->nested_check_count++;
    return translate_copy(t, op);
  }
  for (int i = 0; i < op->result_count; i++)
    CHECK(translate_assign_one(t, op->results[i], 1,
                               (ir_value *[]){ir_filled(&t->b, op->results[i]->type, 1)}));
  return HARNESS_PUSH(t, &w->harness->checks, op) &&
         translate_values(t, 2, op->operands, &w->results);
}

// The functions that a custom call names must lie in the new module too.
static bool copy_custom_call(translator *t, const ir_op *op) {
  ir_functions called = op->attrs.call.computations;
  const ir_function **copies = ir_allocate(&t->b, (size_t)called.count, sizeof(ir_function *));
  CHECK(copies);
  for (int i = 0; i < called.count; i++) {
    ir_region *body = translate_region(t, called.items[i]->body);
    copies[i] = ir_add_function(&t->b, called.items[i]->name, body);
  }
  ir_op renamed = *op;
  renamed.attrs.call.computations.items = copies;
  return translate_copy(t, &renamed);
}

static bool write_op(translator *t, const ir_op *op) {
  test_writer *w = t->context;
  if (op->opcode == IR_CALL || op->opcode == IR_COMPOSITE) return translate_call(t, op);
  if (op->opcode == IR_CONSTANT && w->hides_constants) return hide_constant(t, op);
  if (is_check(op)) return expose_check(t, op);
  bool outer = w->hides_constants;
  w->hides_constants &= is_control_flow(op) || op->opcode == IR_IF;
  bool done = op->opcode == IR_CUSTOM_CALL ? copy_custom_call(t, op) : translate_copy(t, op);
  w->hides_constants = outer;
  return done;
}

static hlorun_status write_test(const ir_module *source, const ir_function *test, test_writer w,
                                ir_module *out, hlorun_error *err) {
  static const translation rules = {NULL, write_op};
  *w.harness = (test_harness){0};
  out->functions.count = 0;
  translator t;
  if (translator_start(&t, &rules, source, out, err)) {
    t.context = &w;
    t.b.loc = test->loc;
    t.b.region = w.body = ir_new_region(&t.b, 0, NULL);
  }
  if (w.body && translate_inline(&t, test->body, NULL, &w.results)) {
    w.body->arg_count = w.args.count;
    w.body->args = w.args.items;
    ir_set_results(&t.b, w.body, w.results.count, w.results.items);
    w.harness->entry = ir_add_function(&t.b, test->name, w.body);
  }
  return translator_finish(&t);
}

hlorun_status harness_build(const ir_module *source, const ir_function *test, bool hides_constants,
                            ir_module *out, test_harness *harness, hlorun_error *err) {
  ir_share_module_attributes(out, source);
  test_writer w = {.harness = harness, .hides_constants = hides_constants};
  TRY(write_test(source, test, w, out, err));
  refine_needs needs;
  TRY(refine_find_needs(out, harness->entry, &out->memory, &needs, err));
  w.stays = needs.contents;
  return needs.refinement ? write_test(source, test, w, out, err) : HLORUN_OK;
}

static bool mark_calls(const ir_region *region, bool *is_called, const bool *reaches_check) {
  bool reaches = false;
  for (const ir_op *op = region->first; op; op = op->next) {
    reaches |= is_check(op);
    if (op->opcode == IR_CALL || op->opcode == IR_COMPOSITE) {
      is_called[op->attrs.call.callee->index] = true;
      reaches |= reaches_check[op->attrs.call.callee->index];
    }
    for (int i = 0; i < op->region_count; i++)
      reaches |= mark_calls(op->regions[i], is_called, reaches_check);
  }
  return reaches;
}

bool *find_checked_functions(const ir_module *module, arena *memory) {
  int count = module->functions.count;
  bool *is_called = ARENA_ARRAY(memory, bool, count), *reaches = ARENA_ARRAY(memory, bool, count);
  if (!is_called || !reaches) return NULL;
  for (bool changed = true; changed;) {
    changed = false;
    for (int i = 0; i < count; i++) {
      bool found = mark_calls(module->functions.items[i]->body, is_called, reaches);
      changed |= found != reaches[i];
      reaches[i] = found;
    }
  }
  for (int i = 0; i < count; i++) reaches[i] &= !is_called[i];
  return reaches;
}
