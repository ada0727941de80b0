#include "dynamic_fixture.h"

#include <stdlib.h>

#include "base/error.h"

const char scale_program[] =
    "!v = tensor<?xf32>\n"
    "!i = tensor<i32>\n"
    "func.func public @main(%x: !v, %gain: tensor<f32>) -> !v {\n"
    "  %one = stablehlo.constant dense<1> : !i\n"
    "  %n = stablehlo.get_dimension_size %x, dim = 0 : (!v) -> !i\n"
    "  %ok = stablehlo.compare GE, %n, %one, SIGNED : (!i, !i) -> tensor<i1>\n"
    "  stablehlo.custom_call @shape_assertion(%ok, %n) {has_side_effect = true,\n"
    "      error_message = \"Expected n >= 1, found {0}\"} : (tensor<i1>, !i) -> ()\n"
    "  %0 = call @_wrapped_jax_export_main(%n, %x, %gain) : (!i, !v, tensor<f32>) -> !v\n"
    "  return %0 : !v\n"
    "}\n"
    "func.func private @_wrapped_jax_export_main(%n: !i {jax.global_constant = \"n\"},\n"
    "    %x: !v loc(\"x\"), %gain: tensor<f32> loc(\"gain\")) -> !v {\n"
    "  %shape = stablehlo.reshape %n : (!i) -> tensor<1xi32>\n"
    "  %0 = stablehlo.dynamic_broadcast_in_dim %gain, %shape, dims = []\n"
    "      : (tensor<f32>, tensor<1xi32>) -> !v\n"
    "  %1 = stablehlo.multiply %x, %0 : !v\n"
    "  return %1 : !v\n"
    "}\n";

const char count_program[] =
    "func.func @main(%size: tensor<i32> loc(\"size\")) -> tensor<?xf32> {\n"
    "  %shape = stablehlo.reshape %size : (tensor<i32>) -> tensor<1xi32>\n"
    "  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>\n"
    "  return %0 : tensor<?xf32>\n"
    "}\n";

const char layer_program[] =
    "!x = tensor<?x256xf32>\n"
    "!w = tensor<256x256xf32>\n"
    "func.func @main(%x: !x, %w: !w) -> !x {\n"
    "  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1] : (!x, !w) -> !x\n"
    "  return %0 : !x\n"
    "}\n";

hlorun_buffer *new_ramp(hlorun_client *client, int64_t size) {
  float *elements = calloc((size_t)size + 1, sizeof *elements);
  for (int64_t i = 0; elements && i < size; i++) elements[i] = (float)i;
  hlorun_buffer *buffer = NULL;
  hlorun_buffer_create(client, HLORUN_F32, 1, &size, elements, &buffer, NULL);
  free(elements);
  return buffer;
}

hlorun_buffer *new_scalar(hlorun_client *client, hlorun_dtype dtype, const void *element) {
  hlorun_buffer *buffer = NULL;
  hlorun_buffer_create(client, dtype, 0, NULL, element, &buffer, NULL);
  return buffer;
}

bool is_scaled_ramp(const hlorun_buffer *buffer, int64_t size, float gain) {
  const hlorun_tensor_info *info = hlorun_buffer_info(buffer);
  float *elements = calloc((size_t)size + 1, sizeof *elements);
  bool right = elements && info->rank == 1 && info->dims[0] == size &&
               hlorun_buffer_read(buffer, elements, info->byte_size, NULL) == HLORUN_OK;
  for (int64_t i = 0; right && i < size; i++) right = elements[i] == gain * (float)i;
  free(elements);
  return right;
}

hlorun_status call_scale(hlorun_client *client, hlorun_function *function, int64_t size,
                         hlorun_error *err) {
  hlorun_buffer *inputs[] = {new_ramp(client, size), new_scalar(client, HLORUN_F32, &(float){3})};
  hlorun_buffer *result = NULL;
  hlorun_status status = inputs[0] && inputs[1] ? hlorun_function_call_buffers(
                                                      function, inputs, 2, &result, 1, NULL, err)
                                                : FAIL_NO_MEMORY(err);
  if (status == HLORUN_OK && !is_scaled_ramp(result, size, 3))
    status = FAIL(err, HLORUN_CHECK_FAILED, NO_LOC, "the result for size %d is wrong", (int)size);
  hlorun_buffer_free(inputs[0]);
  hlorun_buffer_free(inputs[1]);
  hlorun_buffer_free(result);
  return status;
}

void expect_scale(api_fixture *f, int64_t size) {
  api_expect_ok(f, call_scale(f->client, f->function, size, &f->err));
}
