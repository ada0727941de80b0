#include "support/api_fixture.h"

#include <stdlib.h>
#include <string.h>

const char affine_program[] =
    "!v = tensor<4xf32>\n"
    "func.func @main(%x: !v loc(\"x\"), %w: !v loc(\"w\"), %b: !v loc(\"b\"))\n"
    "    -> (!v {jax.result_info = \"y\"}, !v {jax.result_info = \"z\"}) {\n"
    "  %0 = stablehlo.multiply %x, %w : !v\n"
    "  %1 = stablehlo.add %0, %b : !v\n"
    "  %2 = stablehlo.subtract %x, %b : !v\n"
    "  return %1, %2 : !v, !v\n"
    "}\n";

const char matmul_program[] =
    "!m = tensor<256x256xf32>\n"
    "func.func @main(%x: !m, %w: !m) -> !m {\n"
    "  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (!m, !m) -> !m\n"
    "  return %0 : !m\n"
    "}\n";

static int set_up(void **state, hlorun_engine engine) {
  api_fixture *f = *state = calloc(1, sizeof *f);
  if (!f) return -1;
  f->engine = engine;
  counting_allocator_init(&f->memory, 0);
  hlorun_client_options options = {sizeof options, engine, 2, .allocator = &f->memory.hooks};
  return hlorun_client_create(&options, &f->client, NULL) == HLORUN_OK ? 0 : -1;
}

int api_set_up_native(void **state) { return set_up(state, HLORUN_ENGINE_DEFAULT); }
int api_set_up_eval(void **state) { return set_up(state, HLORUN_ENGINE_EVAL); }

int api_tear_down(void **state) {
  api_fixture *f = *state;
  hlorun_client_free(f->client);
  hlorun_program_free(f->program);
  hlorun_function_free(f->function);
  long leaked = f->memory.live;
  free(f);
  if (leaked != 0) print_error("%ld allocations leaked\n", leaked);
  return leaked == 0 ? 0 : -1;
}

void api_load(api_fixture *f, const char *text) {
  hlorun_program_free(f->program);
  api_expect_ok(f, hlorun_program_load(f->client, text, strlen(text), NULL, &f->program, &f->err));
}

hlorun_status api_try_compile(api_fixture *f, const hlorun_compile_options *options) {
  hlorun_compile_options sized = options ? *options : (hlorun_compile_options){0};
  sized.struct_size = sizeof sized;
  hlorun_function_free(f->function);
  return hlorun_program_compile(f->program, &sized, &f->function, &f->err);
}

void api_compile(api_fixture *f, const char *text, const hlorun_compile_options *options) {
  api_load(f, text);
  api_expect_ok(f, api_try_compile(f, options));
}

hlorun_buffer *api_vector(api_fixture *f, const float data[4]) {
  hlorun_buffer *buffer = NULL;
  api_expect_ok(
      f, hlorun_buffer_create(f->client, HLORUN_F32, 1, (int64_t[]){4}, data, &buffer, &f->err));
  return buffer;
}

void api_expect_ok(const api_fixture *f, hlorun_status status) {
  if (status != HLORUN_OK) fail_msg("%s", f->err.message);
}

void api_expect_error(const api_fixture *f, hlorun_status status, hlorun_status expected,
                      const char *part_of_message) {
  if (status == HLORUN_OK) fail_msg("succeeded, but expected \"%s\"", part_of_message);
  if (!strstr(f->err.message, part_of_message))
    fail_msg("\"%s\" lacks \"%s\"", f->err.message, part_of_message);
  assert_int_equal(status, expected);
  assert_int_equal(f->err.status, expected);
}

void api_expect_vector(const float *got, const float expected[4]) {
  for (int i = 0; i < 4; i++)
    if (got[i] != expected[i]) fail_msg("element %d is %g, not %g", i, got[i], expected[i]);
}

void api_fail_each_allocation(api_fixture *f, hlorun_status (*work)(api_fixture *f)) {
  long live = f->memory.live, refusals = 0;
  for (long attempt = 1;; attempt++) {
    f->memory.attempts = 0;
    f->memory.failing_attempt = attempt;
    hlorun_status status = work(f);
    hlorun_client_wait(f->client);
    assert_int_equal(f->memory.live, live);
    if (f->memory.attempts < attempt) {
      api_expect_ok(f, status);
      break;
    }
    if (status == HLORUN_OK) continue;
    api_expect_error(f, status, HLORUN_OUT_OF_MEMORY, "out of memory");
    refusals++;
  }
  f->memory.failing_attempt = 0;
  assert_true(refusals > 5);
}
