// Asynchronous calls: an ordinary call, made on one of the client's threads when its turn has come.
//
// A result that the caller leaves to us is at first a handle with no memory. The call makes the
// real buffer, so that a long chain of pending calls takes little memory, and the handle then
// stands for it.
#include "api/call.h"
#include "api/future.h"

typedef struct async_call {
  queued_task task;
  hlorun_future *future;
  hlorun_function *function;
  call call;  // where its outputs are NULL, a pending buffer stands for the result
  int input_count, output_count;
  hlorun_buffer **held;  // the outputs, and then the inputs
  buffer_use uses[];     // likewise
} async_call;

static void release_buffer(void *buffer) { hlorun_buffer_free(buffer); }

static void stand_for(hlorun_buffer *pending, hlorun_buffer *made) {
  if (pending->shape_is_pending) pending->info = made->info;
  pending->space = made->space;
  pending->memory = made->memory;
  pending->lender = (lender){release_buffer, made};
}

// The call has its turn at each buffer, so nothing else changes their failures.
static hlorun_status execute(async_call *a, hlorun_error *err) {
  for (int i = 0; i < a->output_count + a->input_count; i++) {
    const hlorun_buffer *buffer = a->held[i];
    if (buffer->uses.failed && (i >= a->output_count || !buffer->space))
      return repeat_failure(&buffer->uses.failed->error, err);
  }
  TRY(call_interruptibly(a->function, &a->call, &a->future->interrupt, err));
  for (int i = 0; i < a->output_count; i++)
    if (a->call.outputs[i] != a->held[i]) stand_for(a->held[i], a->call.outputs[i]);
  for (int i = 0; i < a->output_count; i++) TRY(buffer_settle(a->held[i], err));
  return HLORUN_OK;
}

static void free_call(async_call *a) {
  for (int i = 0; i < a->output_count + a->input_count; i++) hlorun_buffer_free(a->held[i]);
  hlorun_function_free(a->function);
  memory_release(a->future->client->context.allocator, a);
}

// Gives the calls that may start now.
static hlorun_future *end_turns(async_call *a) {
  hlorun_future *future = a->future, *startable = NULL;
  hlorun_future *failed = future->error.status == HLORUN_OK ? NULL : future;
  pthread_mutex_lock(&future->client->order_lock);
  // The future holds the client, so freeing another here does no more than release its memory.
  for (int i = 0; i < a->output_count; i++)
    hlorun_future_free(order_swap_failure(a->held[i], failed));
  for (int i = 0; i < a->output_count + a->input_count; i++) order_leave(&a->uses[i], &startable);
  future->stage = FUTURE_ENDED;
  pthread_mutex_unlock(&future->client->order_lock);
  return startable;
}

static void run_call(queued_task *task) {
  async_call *a = (async_call *)task;
  hlorun_future *future = a->future;
  future->error.status = execute(a, &future->error);
  for (hlorun_future *ready = end_turns(a), *next; ready; ready = next) {
    next = ready->next_startable;
    task_queue_submit(&future->client->calls, &ready->call->task);
  }
  free_call(a);
  future_settle(future);
  hlorun_future_free(future);
}

static hlorun_status hold_buffers(async_call *a, const call *given, hlorun_error *err) {
  for (int i = 0; i < a->output_count + a->input_count; i++) {
    a->held[i] = i < a->output_count ? given->outputs[i] : given->inputs[i - a->output_count];
    if (i < a->output_count) a->call.outputs[i] = a->held[i];
    if (a->held[i]) {
      ref_retain(&a->held[i]->refs);
      continue;
    }
    const hlorun_tensor_info *type = &a->function->signature.results.items[i].info;
    a->held[i] = buffer_new(a->future->client, type);
    if (!a->held[i]) return FAIL_NO_MEMORY(err);
    a->held[i]->shape_is_pending = !tensor_is_static(type);
  }
  return HLORUN_OK;
}

static async_call *new_call(hlorun_function *function, const call *given, hlorun_future *future) {
  int inputs = function->signature.arguments.count, outputs = function->signature.results.count;
  size_t count = (size_t)inputs + (size_t)outputs;
  size_t size = sizeof(async_call) + count * sizeof(buffer_use) +
                (count + (size_t)outputs) * sizeof(hlorun_buffer *);
  async_call *a = memory_allocate_zeroed(future->client->context.allocator, 1, size);
  if (!a) return NULL;
  ref_retain(&function->refs);
  *a = (async_call){{.run = run_call},
                    future,
                    function,
                    *given,
                    inputs,
                    outputs,
                    (hlorun_buffer **)(a->uses + count)};
  a->call.inputs = a->held + outputs;
  a->call.outputs = a->held + count;
  return a;
}

static hlorun_status start(hlorun_function *function, const call *given, hlorun_future *future,
                           hlorun_error *err) {
  async_call *a = future->call = new_call(function, given, future);
  if (!a) return FAIL_NO_MEMORY(err);
  if (hold_buffers(a, given, err) != HLORUN_OK) {
    free_call(a);
    return HLORUN_OUT_OF_MEMORY;
  }
  for (int i = 0; i < a->output_count; i++) {
    if (given->outputs[i]) continue;
    ref_retain(&a->held[i]->refs);
    given->outputs[i] = a->held[i];
  }
  ref_retain(&future->refs);
  hlorun_client *client = future->client;
  pthread_mutex_lock(&client->order_lock);
  for (int i = 0; i < a->output_count + a->input_count; i++) {
    a->uses[i].user = future;
    order_enter(&a->uses[i], a->held[i], i < a->output_count);
  }
  bool may_start = future->turns_missing == 0;
  pthread_mutex_unlock(&client->order_lock);
  if (may_start) task_queue_submit(&client->calls, &a->task);
  return HLORUN_OK;
}

hlorun_status hlorun_function_call_async(hlorun_function *function, hlorun_buffer *const *inputs,
                                         size_t input_count, hlorun_buffer **outputs,
                                         size_t output_count, const hlorun_call_options *options,
                                         hlorun_future **out, hlorun_error *err) {
  if (out) *out = NULL;
  REQUIRE(function, err);
  if (input_count > 0) REQUIRE(inputs, err);
  if (output_count > 0) REQUIRE(outputs, err);
  call_room room;
  call c = {.on_buffers = true, .inputs = inputs, .outputs = outputs, .room = &room};
  TRY(READ_OPTIONS(hlorun_call_options, options, &c.options, err));
  hlorun_client *client = function->program->client;
  hlorun_future *future = client_new_handle(client, sizeof *future);
  if (!future) return FAIL_NO_MEMORY(err);
  future->client = client;

  hlorun_status status = call_arrange(function, &c, input_count, output_count, &future->error);
  if (status == HLORUN_OK) status = call_check_handles(function, &c, &future->error);
  if (status == HLORUN_OK) {
    status = start(function, &c, future, err);
  } else {
    future->stage = FUTURE_SETTLED;
    status = out ? HLORUN_OK : repeat_failure(&future->error, err);
  }
  call_release(function, &c);
  if (status == HLORUN_OK && out) {
    *out = future;
  } else {
    hlorun_future_free(future);
  }
  return status;
}
