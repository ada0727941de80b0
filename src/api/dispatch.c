// What a call needs before it runs: its options read, its inputs in order, and its buffers ready.
#include <math.h>

#include "api/call.h"
#include "base/monotonic.h"

enum { UNASSIGNED = -1 };

static bool is_dropped(const hlorun_signature *signature, const char *name) {
  for (int i = 0; i < signature->full.count; i++)
    if (signature->full.items[i].index < 0 && strcmp(signature->full.items[i].name, name) == 0)
      return true;
  return false;
}

static hlorun_status assign_by_name(const hlorun_signature *signature, const char *const *names,
                                    int input, int *sources, hlorun_error *err) {
  const char *name = names[input];
  const port_list *arguments = &signature->arguments;
  size_t index = (size_t)input;
  if (input >= arguments->count || !name[0] ||
      strcmp(arguments->items[input].info.name, name) != 0) {
    if (is_dropped(signature, name)) return HLORUN_OK;
    TRY(hlorun_signature_find_argument(signature, name, &index, err));
  }
  if (sources[index] != UNASSIGNED)
    return FAIL_ARGUMENT(err, "%s is given twice", port_label_of(arguments, index).text);
  sources[index] = input;
  return HLORUN_OK;
}

static bool is_among(const char *name, const char *const *names, int count) {
  for (int i = 0; names && i < count; i++)
    if (names[i] && strcmp(names[i], name) == 0) return true;
  return false;
}

// Finds, for each argument, the input that is meant for it.
static hlorun_status find_sources(const hlorun_signature *signature, const char *const *names,
                                  int input_count, int *sources, hlorun_error *err) {
  const port_list *arguments = &signature->arguments;
  for (int i = 0; i < arguments->count; i++) sources[i] = UNASSIGNED;
  for (int i = 0; names && i < input_count; i++)
    if (names[i]) TRY(assign_by_name(signature, names, i, sources, err));
  bool is_full = input_count == signature->full.count;
  for (int place = 0, next = 0; place < (is_full ? input_count : arguments->count); place++) {
    int index = is_full ? signature->full.items[place].index : place;
    if (index >= 0 ? sources[index] != UNASSIGNED
                   : is_among(signature->full.items[place].name, names, input_count))
      continue;
    while (names && next < input_count && names[next]) next++;
    if (index >= 0 && next >= input_count)
      return FAIL_ARGUMENT(err, "%s has no input", port_label_of(arguments, (size_t)index).text);
    if (index >= 0) sources[index] = next;
    next++;
  }
  return HLORUN_OK;
}

static __attribute__((noinline)) hlorun_status reorder(const hlorun_function *function, call *c,
                                                       int input_count, hlorun_error *err) {
  size_t count = (size_t)function->signature.arguments.count;
  size_t size = count * (sizeof(hlorun_shape) + sizeof(void *) + sizeof(int));
  hlorun_shape *shapes = c->room->space;
  if (size > sizeof *c->room)
    shapes = c->arranged = memory_allocate(function->memory.allocator, size);
  if (!shapes) return FAIL_NO_MEMORY(err);
  const void **pointers = (const void **)(shapes + count);
  hlorun_buffer **buffers = (hlorun_buffer **)(shapes + count);
  int *sources = (int *)(pointers + count);
  TRY(find_sources(&function->signature, c->options.input_names, input_count, sources, err));
  for (size_t i = 0; i < count; i++) {
    if (c->on_buffers) {
      buffers[i] = c->inputs[sources[i]];
    } else {
      pointers[i] = c->input_pointers[sources[i]];
    }
    if (c->options.input_shapes) shapes[i] = c->options.input_shapes[sources[i]];
  }
  c->input_pointers = pointers;
  if (c->options.input_shapes) c->options.input_shapes = shapes;
  return HLORUN_OK;
}

// Inline, so that the calls below pay only for its first tests.
HOT_INLINE hlorun_status arrange(const hlorun_function *function, call *c, size_t input_count,
                                 size_t output_count, hlorun_error *err) {
  const hlorun_signature *signature = &function->signature;
  bool is_plain = input_count == (size_t)signature->arguments.count;
  bool is_full = input_count > 0 && input_count == (size_t)signature->full.count;
  if (!(is_plain || is_full) || output_count != (size_t)signature->results.count)
    return signature_refuse_counts(signature, input_count, output_count, err);
  if (is_plain && !c->options.input_names) return HLORUN_OK;
  return reorder(function, c, (int)input_count, err);
}

hlorun_status call_arrange(const hlorun_function *function, call *c, size_t input_count,
                           size_t output_count, hlorun_error *err) {
  return arrange(function, c, input_count, output_count, err);
}

void call_release(const hlorun_function *function, call *c) {
  if (c->arranged) memory_release(function->memory.allocator, c->arranged);
}

hlorun_status call_check_handles(const hlorun_function *function, const call *c,
                                 hlorun_error *err) {
  const hlorun_client *client = function->program->client;
  const port_list *arguments = &function->signature.arguments;
  const port_list *results = &function->signature.results;
  for (size_t i = 0; i < (size_t)arguments->count; i++)
    TRY(buffer_check_handle(c->inputs[i], client, arguments, i, false, err));
  for (size_t i = 0; i < (size_t)results->count; i++)
    if (c->outputs[i]) TRY(buffer_check_handle(c->outputs[i], client, results, i, true, err));
  return HLORUN_OK;
}

hlorun_status call_check_workspace(const hlorun_function *function, const call *c,
                                   hlorun_error *err) {
  if ((uintptr_t)c->options.workspace % HLORUN_WORKSPACE_ALIGNMENT != 0)
    return FAIL_ARGUMENT(err, "the workspace is misaligned: its address must be a multiple of %d",
                         HLORUN_WORKSPACE_ALIGNMENT);
  size_t needed = hlorun_function_workspace_size(function);
  if (c->options.workspace_size >= needed) return HLORUN_OK;
  return FAIL_ARGUMENT(err, "the workspace has %zu bytes, but the function needs %zu",
                       c->options.workspace_size, needed);
}

HOT_INLINE hlorun_status run_to_end(hlorun_function *function, const call *c, hlorun_error *err) {
  if (function->dynamic) return call_dynamic(function, c, err);
  if (c->options.workspace) TRY(call_check_workspace(function, c, err));
  for (int i = 0; !c->on_buffers && i < function->signature.arguments.count; i++)
    TRY(call_check_shape(function, c, i, err));
  return call_static(function, c, c->options.workspace, err);
}

// By its bits: comparing a NaN could raise the caller's floating-point flags.
HOT_INLINE int64_t timeout_bits(const call *c) {
  int64_t bits = 0;
  memcpy(&bits, &c->options.timeout_seconds, sizeof bits);
  return bits;
}

hlorun_status call_interruptibly(hlorun_function *function, const call *c, interrupt_flag *flag,
                                 hlorun_error *err) {
  watchdog *timeouts = &function->program->client->timeouts;
  watchdog_alarm alarm = {.flag = flag};
  bool has_timeout = timeout_bits(c) != 0;
  if (timeout_bits(c) < 0 || isnan(c->options.timeout_seconds))
    return FAIL_ARGUMENT(err, "timeout_seconds must be above 0, or 0 for no timeout");
  if (has_timeout) {
    alarm.time = nanoseconds_after(c->options.timeout_seconds);
    TRY(watchdog_add(timeouts, &alarm, err));
  }
  const interrupt_flag *outer = interrupt_install(flag);
  hlorun_status status =
      *flag == HLORUN_CANCELLED ? HLORUN_CANCELLED : run_to_end(function, c, err);
  interrupt_install(outer);
  if (has_timeout) watchdog_remove(timeouts, &alarm);
  if (status == HLORUN_OK || (int)status != *flag) return status;
  return FAIL(err, status, NO_LOC,
              status == HLORUN_CANCELLED
                  ? "the call of %.200s was cancelled"
                  : "the call of %.200s ran past its timeout, and was stopped",
              function->signature.source->name);
}

HOT_INLINE hlorun_status call_run(hlorun_function *function, const call *c, hlorun_error *err) {
  if (timeout_bits(c) == 0) return run_to_end(function, c, err);
  interrupt_flag flag = HLORUN_OK;
  return call_interruptibly(function, c, &flag, err);
}

hlorun_status dispatch_pointers(hlorun_function *function, const void *const *inputs,
                                size_t input_count, void *const *outputs, size_t output_count,
                                const hlorun_call_options *options, hlorun_error *err) {
  call_room room;
  call c = {.input_pointers = inputs, .output_pointers = outputs, .room = &room};
  if (options && options->struct_size == sizeof *options) {
    c.options = *options;
  } else if (options) {
    TRY(READ_OPTIONS(hlorun_call_options, options, &c.options, err));
  }
  hlorun_status status = arrange(function, &c, input_count, output_count, err);
  if (status == HLORUN_OK) status = call_run(function, &c, err);
  call_release(function, &c);
  return status;
}

static hlorun_status run_when_ready(hlorun_function *function, const call *c, hlorun_error *err) {
  TRY(call_check_handles(function, c, err));
  int output_count = function->signature.results.count;
  for (int i = 0; i < function->signature.arguments.count; i++)
    TRY(buffer_await(c->inputs[i], false, err));
  for (int i = 0; i < output_count; i++)
    if (c->outputs[i]) TRY(buffer_await(c->outputs[i], true, err));
  TRY(call_run(function, c, err));
  for (int i = 0; i < output_count; i++)
    if (!use_queue_is_clear(&c->outputs[i]->uses, false)) order_forget_failure(c->outputs[i]);
  return HLORUN_OK;
}

hlorun_status hlorun_function_call_buffers(hlorun_function *function, hlorun_buffer *const *inputs,
                                           size_t input_count, hlorun_buffer **outputs,
                                           size_t output_count, const hlorun_call_options *options,
                                           hlorun_error *err) {
  REQUIRE(function, err);
  if (input_count > 0) REQUIRE(inputs, err);
  if (output_count > 0) REQUIRE(outputs, err);
  call_room room;
  call c = {.on_buffers = true, .inputs = inputs, .outputs = outputs, .room = &room};
  if (options) TRY(READ_OPTIONS(hlorun_call_options, options, &c.options, err));
  hlorun_status status = arrange(function, &c, input_count, output_count, err);
  if (status == HLORUN_OK) status = run_when_ready(function, &c, err);
  call_release(function, &c);
  return status;
}
