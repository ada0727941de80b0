// Programs with dynamic shapes, and ways to call them.
#ifndef HLORUN_TESTS_DYNAMIC_FIXTURE_H
#define HLORUN_TESTS_DYNAMIC_FIXTURE_H

#include "support/api_fixture.h"

// main(x: n floats, gain) = x * gain, laid out as jax.export does it, with n >= 1 asserted.
extern const char scale_program[];
// main(size) = [0, 1, ... size - 1], as floats.
extern const char count_program[];
// main(x: ? x 256, w: 256 x 256) = x @ transpose(w).
extern const char layer_program[];

#define SETTING(...) \
  (hlorun_argument_setting) { .struct_size = sizeof(hlorun_argument_setting), __VA_ARGS__ }
#define WITH_SETTING(...) \
  (&(hlorun_compile_options){.arguments = &SETTING(__VA_ARGS__), .argument_count = 1})
#define SPECIALIZING(...)                                 \
  (&(hlorun_compile_options){                             \
      .specialization = &(hlorun_specialization_options){ \
          .struct_size = sizeof(hlorun_specialization_options), __VA_ARGS__}})

// [0, 1, ... size - 1] and a scalar; NULL on failure.
hlorun_buffer *new_ramp(hlorun_client *client, int64_t size);
hlorun_buffer *new_scalar(hlorun_client *client, hlorun_dtype dtype, const void *element);
bool is_scaled_ramp(const hlorun_buffer *buffer, int64_t size, float gain);

// Calls a function of scale_program. A wrong result is HLORUN_CHECK_FAILED. It asserts nothing, and
// so suits any thread.
hlorun_status call_scale(hlorun_client *client, hlorun_function *function, int64_t size,
                         hlorun_error *err);
void expect_scale(api_fixture *f, int64_t size);

#define EXPECT_STATISTIC(f, which, value) \
  assert_int_equal(hlorun_function_statistic((f)->function, HLORUN_##which), value)

#endif
