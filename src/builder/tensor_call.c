// Calls on host tensors.
#include "api/function.h"
#include "builder/tensor.h"

typedef struct tensor_call {
  hlorun_client *client;
  arena memory;
  LIST(hlorun_buffer *) inputs;
  size_t output_count;
  hlorun_buffer **outputs;
  hlorun_tensor **results;
} tensor_call;

// The buffers are made anew, since the tensor may be another client's.
static hlorun_status add_input(tensor_call *c, const hlorun_tensor *tensor, hlorun_error *err) {
  if (!tensor->buffer) {
    for (size_t i = 0; i < tensor->held_count; i++) TRY(add_input(c, tensor->held[i], err));
    return HLORUN_OK;
  }
  if (!LIST_PUSH(&c->memory, &c->inputs, NULL)) return FAIL_NO_MEMORY(err);
  const hlorun_tensor_info *info = &tensor->buffer->info;
  return hlorun_buffer_wrap(c->client, info->dtype, info->rank, info->dims, tensor->buffer->memory,
                            &c->inputs.items[c->inputs.count - 1], err);
}

static hlorun_status run(tensor_call *c, hlorun_function *function, hlorun_tensor *const *inputs,
                         size_t input_count, hlorun_tensor **out, hlorun_error *err) {
  for (size_t i = 0; i < input_count; i++) {
    if (!inputs[i]) return FAIL_ARGUMENT(err, "input %zu is NULL", i);
    TRY(add_input(c, inputs[i], err));
  }
  size_t count = hlorun_signature_result_count(hlorun_function_signature(function));
  c->outputs = ARENA_ARRAY(&c->memory, hlorun_buffer *, count);
  c->results = ARENA_ARRAY(&c->memory, hlorun_tensor *, count);
  if (!c->outputs || !c->results) return FAIL_NO_MEMORY(err);
  c->output_count = count;
  TRY(hlorun_function_call_buffers(function, c->inputs.items, (size_t)c->inputs.count, c->outputs,
                                   count, NULL, err));
  for (size_t i = 0; i < count; i++) {
    hlorun_buffer *on_host = NULL;
    TRY(buffer_bring(c->outputs[i], &host_memory, &on_host, err));
    TRY(tensor_over(on_host, NULL, &c->results[i], err));
  }
  return hlorun_tensor_tuple(c->client, c->results, count, out, err);
}

hlorun_status hlorun_function_call_tensors(hlorun_function *function, hlorun_tensor *const *inputs,
                                           size_t input_count, hlorun_tensor **out,
                                           hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(function, err);
  if (input_count > 0) REQUIRE(inputs, err);
  hlorun_client *client = function->program->client;
  tensor_call c = {.client = client, .memory.allocator = client->context.allocator};
  hlorun_status status = run(&c, function, inputs, input_count, out, err);
  for (int i = 0; i < c.inputs.count; i++) hlorun_buffer_free(c.inputs.items[i]);
  for (size_t i = 0; i < c.output_count; i++) {
    hlorun_buffer_free(c.outputs[i]);
    hlorun_tensor_free(c.results[i]);
  }
  arena_free(&c.memory);
  return status;
}
