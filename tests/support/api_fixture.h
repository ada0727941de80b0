// What the tests of the public API share.
#ifndef HLORUN_TESTS_API_FIXTURE_H
#define HLORUN_TESTS_API_FIXTURE_H

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include "base/common.h"
#include "hlorun/hlorun.h"
#include "support/counting_allocator.h"

// main(x, w, b) = (x * w + b, x - b), all tensor<4xf32>, with the results "y" and "z".
extern const char affine_program[];

// main(x, w) = x @ w, both tensor<256x256xf32>: large enough to share among threads.
extern const char matmul_program[];
enum { MATMUL_SIZE = 256 };

// A client with two threads and counting hooks, and what was last made with it.
typedef struct api_fixture {
  hlorun_engine engine;
  counting_allocator memory;
  hlorun_client *client;
  hlorun_program *program;
  hlorun_function *function;
  hlorun_error err;
} api_fixture;

int api_set_up_native(void **state);  // the default engine, which is native wherever it can be
int api_set_up_eval(void **state);
int api_tear_down(void **state);  // fails if anything has leaked

#define API_TEST(test) \
  { #test, test, api_set_up_native, api_tear_down, NULL }
#define API_TEST_ON_EACH_ENGINE(test) \
  API_TEST(test), { #test " (eval)", test, api_set_up_eval, api_tear_down, NULL }

// These replace the fixture's program and function. `options` may be NULL, and need no struct_size.
void api_load(api_fixture *f, const char *text);
hlorun_status api_try_compile(api_fixture *f, const hlorun_compile_options *options);
void api_compile(api_fixture *f, const char *text, const hlorun_compile_options *options);

// A new tensor<4xf32>.
hlorun_buffer *api_vector(api_fixture *f, const float data[4]);

void api_expect_ok(const api_fixture *f, hlorun_status status);
void api_expect_error(const api_fixture *f, hlorun_status status, hlorun_status expected,
                      const char *part_of_message);
// Fails each of the work's allocations in turn. It must then succeed or report that, and never
// leak.
void api_fail_each_allocation(api_fixture *f, hlorun_status (*work)(api_fixture *f));
void api_expect_vector(const float *got, const float expected[4]);

#endif
