// The constructors, the attribute table and the verifier.
#include "ir/build.h"
#include "ir/verify.h"
#include "support/program_text.h"

// clang-format off
#include <setjmp.h>
#include <cmocka.h>
// clang-format on

#define INTS(...) ((ir_ints){COUNT_OF(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__}})

typedef struct {
  ir_module module;
  ir_builder b;
  hlorun_error err;
  ir_value *x;  // a tensor<2x3xf32>
} fixture;

static int set_up(void **state) {
  fixture *f = test_calloc(1, sizeof *f);
  f->b = (ir_builder){.module = &f->module, .err = &f->err};
  const ir_type *type = ir_tensor_type(&f->b, HLORUN_F32, 2, (int64_t[]){2, 3});
  f->b.region = ir_new_region(&f->b, 1, &type);
  f->x = f->b.region->args[0];
  *state = f;
  return 0;
}

static int tear_down(void **state) {
  arena_free(&((fixture *)*state)->module.memory);
  test_free(*state);
  return 0;
}

static void assert_type(const ir_value *value, const char *expected) {
  assert_non_null(value);
  assert_string_equal(ir_type_to_name(value->type).text, expected);
}

static void constructors_infer_types(void **state) {
  ir_builder *b = &((fixture *)*state)->b;
  ir_value *x = ((fixture *)*state)->x;
  assert_type(ir_compare(b, IR_LT, x, ir_filled(b, x->type, 1)), "tensor<2x3xi1>");
  assert_type(ir_unary(b, IR_ABS, ir_binary(b, IR_COMPLEX, x, x)), "tensor<2x3xf32>");
  assert_type(ir_transpose(b, x, INTS(1, 0)), "tensor<3x2xf32>");
  assert_type(ir_slice(b, x, (int64_t[]){1, 0}, (int64_t[]){1, 3}, (int64_t[]){1, 2}),
              "tensor<0x2xf32>");
  assert_type(ir_broadcast(b, x, 3, (int64_t[]){2, 5, 3}, INTS(0, 2)), "tensor<2x5x3xf32>");
  assert_type(ir_reshape(b, ir_convert(b, x, HLORUN_I8), 1, (int64_t[]){6}), "tensor<6xi8>");
  ir_value *bytes = ir_bitcast(b, x, HLORUN_U8);
  assert_type(bytes, "tensor<2x3x4xui8>");
  assert_type(ir_bitcast(b, bytes, HLORUN_I32), "tensor<2x3xi32>");
}

static void the_first_error_stays(void **state) {
  fixture *f = *state;
  f->b.loc = (ir_loc){{"m.mlir", 3, 7}, "model.py:12"};
  assert_null(
      ir_unary(&f->b, IR_NEGATE, ir_convert(&f->b, ir_unary(&f->b, IR_POPCNT, f->x), HLORUN_I32)));
  assert_null(ir_unary(&f->b, IR_NEGATE, f->x));
  assert_null(f->b.region->first);
  assert_int_equal(f->b.status, HLORUN_INVALID_INPUT);
  assert_string_equal(f->err.message,
                      "m.mlir:3:7: popcnt: expected signed integer or unsigned integer elements, "
                      "got tensor<2x3xf32> (from model.py:12)");
}

static void attributes_are_copied_and_compared(void **state) {
  fixture *f = *state;
  int64_t order[] = {1, 0};
  const ir_attrs *first = &ir_transpose(&f->b, f->x, (ir_ints){2, order})->op->attrs;
  order[0] = 0;
  order[1] = 1;
  const ir_attrs *other = &ir_transpose(&f->b, f->x, (ir_ints){2, order})->op->attrs;
  const ir_attrs *same = &ir_transpose(&f->b, f->x, INTS(1, 0))->op->attrs;
  assert_true(ir_attrs_equal(IR_TRANSPOSE, first, same));
  assert_false(ir_attrs_equal(IR_TRANSPOSE, first, other));
  assert_int_equal(ir_attrs_hash(IR_TRANSPOSE, first), ir_attrs_hash(IR_TRANSPOSE, same));
  assert_int_not_equal(ir_attrs_hash(IR_TRANSPOSE, first), ir_attrs_hash(IR_TRANSPOSE, other));
}

static void every_op_is_found_by_its_name(void **state) {
  (void)state;
  for (ir_opcode opcode = 0; opcode < IR_OPCODE_COUNT; opcode++)
    assert_int_equal(ir_opcode_lookup(ir_opcode_name(opcode), strlen(ir_opcode_name(opcode))),
                     opcode);
  assert_int_equal(ir_opcode_lookup("adder", 2), IR_OPCODE_COUNT);
}

static void a_long_type_name_is_cut_short(void **state) {
  fixture *f = *state;
  int64_t dims[IR_MAX_RANK] = {0};
  for (int d = 0; d < 10; d++) dims[d] = 10;
  ir_type_name name = ir_type_to_name(ir_tuple_type(
      &f->b, 2,
      (const ir_type *[]){ir_tensor_type(&f->b, HLORUN_F32, IR_MAX_RANK, dims), f->x->type}));
  assert_string_equal(name.text + sizeof name.text - 4, "...");
}

static void the_verifier_finds_damage(void **state) {
  fixture *f = *state;
  ir_value *first = ir_unary(&f->b, IR_NEGATE, f->x);
  ir_value *second = ir_unary(&f->b, IR_SQRT, first);
  ir_set_results(&f->b, f->b.region, 1, &second);
  ir_add_function(&f->b, "main", f->b.region);
  assert_int_equal(ir_verify_module(&f->module, &f->err), HLORUN_OK);

  first->op->operands[0] = second;
  assert_int_equal(ir_verify_module(&f->module, &f->err), HLORUN_INTERNAL_ERROR);
  assert_non_null(strstr(f->err.message, "not in scope"));
  first->op->operands[0] = f->x;

  second->op->opcode = IR_NOT;
  assert_int_equal(ir_verify_module(&f->module, &f->err), HLORUN_INVALID_INPUT);
  second->op->opcode = IR_SQRT;

  second->id = first->id;
  assert_int_equal(ir_verify_module(&f->module, &f->err), HLORUN_INTERNAL_ERROR);
  assert_non_null(strstr(f->err.message, "no id of its own"));
}

static void a_value_does_not_outlive_its_region(void **state) {
  (void)state;
  ir_module module = read_text(
      "func.func @f(%i: tensor<i32>) -> tensor<i32> {\n"
      "  %0 = \"stablehlo.case\"(%i) ({\n"
      "    %1 = stablehlo.negate %i : tensor<i32>\n"
      "    stablehlo.return %1 : tensor<i32>\n"
      "  }) : (tensor<i32>) -> tensor<i32>\n"
      "  return %0 : tensor<i32>\n}");
  ir_region *body = module.functions.items[0]->body;
  body->results[0] = body->first->regions[0]->results[0];
  assert_int_equal(ir_verify_module(&module, NULL), HLORUN_INTERNAL_ERROR);
  arena_free(&module.memory);
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_FIXTURE(constructors_infer_types),
      WITH_FIXTURE(the_first_error_stays),
      WITH_FIXTURE(attributes_are_copied_and_compared),
      cmocka_unit_test(every_op_is_found_by_its_name),
      WITH_FIXTURE(a_long_type_name_is_cut_short),
      WITH_FIXTURE(the_verifier_finds_damage),
      cmocka_unit_test(a_value_does_not_outlive_its_region),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
