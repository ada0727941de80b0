// Calling a function. This is the hot path: on success it takes no lock, makes no system call and,
// once there is a workspace, allocates only the results that it is asked to.
#include "api/function.h"
#include "api/span.h"
#include "base/float_mode.h"

#define HOT_INLINE static inline __attribute__((always_inline))

// The arrays lie at the start of the workspace, and the engine has the rest.
typedef struct call_frame {
  const void **inputs;  // by position, weights included
  void **outputs;
  hlorun_buffer **made;  // for the results that the caller left NULL
  span *written;         // the outputs that are not empty
  int written_count;
  void *scratch;
  workspace *borrowed;  // NULL if the workspace is the caller's
} call_frame;

size_t call_frame_size(const hlorun_signature *whole) {
  size_t size = (size_t)whole->arguments.count * sizeof(void *) +
                (size_t)whole->results.count * (2 * sizeof(void *) + sizeof(span));
  return (size + MEMORY_ALIGNMENT - 1) & ~(size_t)(MEMORY_ALIGNMENT - 1);
}

// Leaves *out as it is unless the options hold a workspace.
static hlorun_status take_callers_workspace(const hlorun_function *function,
                                            const hlorun_call_options *options, char **out,
                                            hlorun_error *err) {
  hlorun_call_options chosen;
  TRY(READ_OPTIONS(hlorun_call_options, options, &chosen, err));
  if (!chosen.workspace) return HLORUN_OK;
  if ((uintptr_t)chosen.workspace % HLORUN_WORKSPACE_ALIGNMENT != 0)
    return FAIL_ARGUMENT(err, "the workspace is misaligned: its address must be a multiple of %d",
                         HLORUN_WORKSPACE_ALIGNMENT);
  size_t needed = hlorun_function_workspace_size(function);
  if (chosen.workspace_size < needed)
    return FAIL_ARGUMENT(err, "the workspace has %zu bytes, but the function needs %zu",
                         chosen.workspace_size, needed);
  *out = chosen.workspace;
  return HLORUN_OK;
}

HOT_INLINE hlorun_status open_frame(hlorun_function *function, const hlorun_call_options *options,
                                    call_frame *frame, hlorun_error *err) {
  char *memory = NULL;
  if (options) TRY(take_callers_workspace(function, options, &memory, err));
  frame->borrowed = NULL;
  if (!memory) {
    frame->borrowed = workspace_borrow(&function->workspaces);
    if (!frame->borrowed)
      return FAIL(err, HLORUN_OUT_OF_MEMORY, NO_LOC, "out of memory for a workspace of %zu bytes",
                  function->workspaces.size);
    memory = frame->borrowed->memory;
  }
  frame->inputs = (const void **)memory;
  frame->outputs = (void **)memory + function->whole->arguments.count;
  frame->made = (hlorun_buffer **)(frame->outputs + function->whole->results.count);
  frame->written = (span *)(frame->made + function->whole->results.count);
  frame->written_count = 0;
  frame->scratch = memory + call_frame_size(function->whole);
  return HLORUN_OK;
}

HOT_INLINE void close_frame(const call_frame *frame) {
  if (frame->borrowed) workspace_return(frame->borrowed);
}

// Here and below, an empty tensor is given a valid address, so that engines never meet NULL.
HOT_INLINE void add_output(const hlorun_function *function, call_frame *frame, int index,
                           void *memory) {
  size_t size = function->whole->results.items[index].info.byte_size;
  frame->outputs[index] = size > 0 ? memory : frame->scratch;
  if (size > 0) frame->written[frame->written_count++] = span_of(memory, size, index);
}

HOT_INLINE hlorun_status seal_outputs(const hlorun_function *function, const call_frame *frame,
                                      hlorun_error *err) {
  if (frame->written_count < 2) return HLORUN_OK;
  const port_list *results = &function->whole->results;
  spans_sort(frame->written, frame->written_count);
  for (const span *s = frame->written + 1; s < frame->written + frame->written_count; s++) {
    if (s[-1].end > s->begin)
      return FAIL_ARGUMENT(err, "%s overlaps %s: give each result its own memory",
                           port_label_of(results, (size_t)s[-1].result).text,
                           port_label_of(results, (size_t)s->result).text);
  }
  return HLORUN_OK;
}

static hlorun_status refuse_overlap(const hlorun_function *function, int position, int result,
                                    hlorun_error *err) {
  port_label written = port_label_of(&function->whole->results, (size_t)result);
  const port_list *arguments = &function->signature.arguments;
  for (int i = 0; i < arguments->count; i++) {
    if (arguments->items[i].position != position) continue;
    return FAIL_ARGUMENT(err,
                         "%s overlaps %s: give it its own memory, or donate the argument and pass "
                         "exactly its memory for the result that it is paired with",
                         written.text, port_label_of(arguments, (size_t)i).text);
  }
  return FAIL_ARGUMENT(err, "%s overlaps the bound %s: give it its own memory", written.text,
                       port_label_of(&function->whole->arguments, (size_t)position).text);
}

// The outputs must be sealed.
HOT_INLINE hlorun_status add_input(const hlorun_function *function, const call_frame *frame,
                                   int position, const void *memory, size_t size,
                                   hlorun_error *err) {
  frame->inputs[position] = size > 0 ? memory : frame->scratch;
  if (size == 0) return HLORUN_OK;
  span read = span_of(memory, size, -1);
  const span *hit = spans_find_overlap(frame->written, frame->written_count, read);
  if (!hit || (function->donors[hit->result] == position && hit->begin == read.begin))
    return HLORUN_OK;
  return refuse_overlap(function, position, hit->result, err);
}

HOT_INLINE hlorun_status add_weights_and_run(const hlorun_function *function,
                                             const call_frame *frame, hlorun_error *err) {
  for (int i = 0; i < function->weights.count; i++) {
    weight w = function->weights.items[i];
    frame->inputs[w.position] = NULL;
    if (w.buffer)
      TRY(add_input(function, frame, w.position, w.buffer->memory, w.buffer->info.byte_size, err));
  }
  float_mode found = float_mode_enter(function->flags & HLORUN_FLUSH_SUBNORMALS);
  hlorun_status status = function->engine->execute(function->executable.handle, frame->inputs,
                                                   frame->outputs, frame->scratch, err);
  float_mode_set(found);
  return status;
}

HOT_INLINE hlorun_status check_counts(const hlorun_function *function, size_t input_count,
                                      size_t output_count, hlorun_error *err) {
  const hlorun_signature *signature = &function->signature;
  if (input_count == (size_t)signature->arguments.count &&
      output_count == (size_t)signature->results.count)
    return HLORUN_OK;
  return signature_refuse_counts(signature, input_count, output_count, err);
}

HOT_INLINE hlorun_status run_on_memory(const hlorun_function *function, call_frame *frame,
                                       const void *const *inputs, size_t input_count,
                                       void *const *outputs, size_t output_count,
                                       hlorun_error *err) {
  const port_list *arguments = &function->signature.arguments;
  const port_list *results = &function->signature.results;
  for (size_t i = 0; i < output_count; i++) {
    if (!port_accepts_memory(&results->items[i], outputs[i]))
      return port_refuse_memory(results, i, outputs[i], err);
    add_output(function, frame, (int)i, outputs[i]);
  }
  TRY(seal_outputs(function, frame, err));
  for (size_t i = 0; i < input_count; i++) {
    const port *p = &arguments->items[i];
    if (!port_accepts_memory(p, inputs[i])) return port_refuse_memory(arguments, i, inputs[i], err);
    TRY(add_input(function, frame, p->position, inputs[i], p->info.byte_size, err));
  }
  return add_weights_and_run(function, frame, err);
}

hlorun_status hlorun_function_call(hlorun_function *function, const void *const *inputs,
                                   size_t input_count, void *const *outputs, size_t output_count,
                                   const hlorun_call_options *options, hlorun_error *err) {
  REQUIRE(function, err);
  TRY(check_counts(function, input_count, output_count, err));
  if (input_count > 0) REQUIRE(inputs, err);
  if (output_count > 0) REQUIRE(outputs, err);
  call_frame frame;
  TRY(open_frame(function, options, &frame, err));
  hlorun_status status =
      run_on_memory(function, &frame, inputs, input_count, outputs, output_count, err);
  close_frame(&frame);
  return status;
}

static hlorun_status run_on_buffers(const hlorun_function *function, call_frame *frame,
                                    hlorun_buffer *const *inputs, size_t input_count,
                                    hlorun_buffer *const *outputs, size_t output_count,
                                    hlorun_error *err) {
  hlorun_client *client = function->program->client;
  const port_list *arguments = &function->signature.arguments;
  const port_list *results = &function->signature.results;
  for (size_t i = 0; i < input_count; i++) TRY(buffer_check(inputs[i], client, arguments, i, err));
  for (size_t i = 0; i < output_count; i++) {
    if (outputs[i]) {
      TRY(buffer_check(outputs[i], client, results, i, err));
    } else {
      TRY(buffer_allocate(client, &results->items[i].info, &frame->made[i], err));
    }
    add_output(function, frame, (int)i, (outputs[i] ? outputs[i] : frame->made[i])->memory);
  }
  TRY(seal_outputs(function, frame, err));
  for (size_t i = 0; i < input_count; i++) {
    const port *p = &arguments->items[i];
    TRY(add_input(function, frame, p->position, inputs[i]->memory, p->info.byte_size, err));
  }
  return add_weights_and_run(function, frame, err);
}

hlorun_status hlorun_function_call_buffers(hlorun_function *function, hlorun_buffer *const *inputs,
                                           size_t input_count, hlorun_buffer **outputs,
                                           size_t output_count, const hlorun_call_options *options,
                                           hlorun_error *err) {
  REQUIRE(function, err);
  TRY(check_counts(function, input_count, output_count, err));
  if (input_count > 0) REQUIRE(inputs, err);
  if (output_count > 0) REQUIRE(outputs, err);
  call_frame frame;
  TRY(open_frame(function, options, &frame, err));
  for (size_t i = 0; i < output_count; i++) frame.made[i] = NULL;
  hlorun_status status =
      run_on_buffers(function, &frame, inputs, input_count, outputs, output_count, err);
  for (size_t i = 0; i < output_count; i++) {
    if (status != HLORUN_OK) hlorun_buffer_free(frame.made[i]);
    if (status == HLORUN_OK && !outputs[i]) outputs[i] = frame.made[i];
  }
  close_frame(&frame);
  return status;
}
