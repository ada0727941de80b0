// Running an executable, on the caller's thread.
#include <stdlib.h>

#include "plugin/buffer.h"
#include "plugin/executable.h"

enum { POINTERS_ON_STACK = 192 };

typedef struct call {
  const PJRT_LoadedExecutable *executable;
  const PJRT_ExecuteOptions *options;
  PJRT_Buffer *const *arguments;
  PJRT_Buffer **results;
  storage **held;  // by argument
  const void **inputs;
  void **outputs;
} call;

static bool has_type(const hlorun_tensor_info *given, const hlorun_tensor_info *wanted) {
  // JAX stands in for a token with an empty array.
  if (wanted->dtype == HLORUN_DTYPE_NONE) return given->byte_size == 0;
  if (given->dtype != wanted->dtype || given->rank != wanted->rank) return false;
  for (int d = 0; d < given->rank; d++)
    if (given->dims[d] != wanted->dims[d]) return false;
  return true;
}

static PJRT_Error *check_arguments(const call *c) {
  for (size_t i = 0; i < c->executable->argument_count; i++) {
    const PJRT_Buffer *buffer = c->arguments[i];
    if (!buffer || buffer->client != c->executable->client)
      return REFUSE("argument %zu is not a buffer of the executable's client", i);
    const hlorun_tensor_info *wanted = hlorun_signature_argument(c->executable->signature, i);
    if (has_type(&buffer->info, wanted)) continue;
    char given_name[200], wanted_name[200];
    return REFUSE("argument %zu is %s, but the program takes %s", i,
                  hlorun_type_name(&buffer->info, given_name, sizeof given_name),
                  hlorun_type_name(wanted, wanted_name, sizeof wanted_name));
  }
  return NULL;
}

// The argument that the call consumes for a result, or -1.
static ptrdiff_t donor_of(const call *c, size_t result) {
  ptrdiff_t donor = hlorun_function_donor(c->executable->function, result);
  for (size_t i = 0; donor >= 0 && c->options && i < c->options->num_non_donatable_input_indices;
       i++)
    if (c->options->non_donatable_input_indices[i] == donor) return -1;
  return donor;
}

// Holds every argument's contents, and then deletes those that are donated.
static PJRT_Error *take_arguments(const call *c) {
  const PJRT_LoadedExecutable *e = c->executable;
  size_t count = 0;
  pthread_mutex_lock(&e->client->lock);
  for (; count < e->argument_count && c->arguments[count]->contents; count++) {
    c->held[count] = c->arguments[count]->contents;
    c->held[count]->holders++;
    c->inputs[count] = c->held[count]->data;
  }
  for (size_t i = 0; count == e->argument_count && i < e->result_count; i++) {
    ptrdiff_t donor = donor_of(c, i);
    if (donor < 0 || !c->arguments[donor]->contents) continue;
    c->arguments[donor]->contents = NULL;
    c->held[donor]->holders--;
  }
  pthread_mutex_unlock(&e->client->lock);
  if (count == e->argument_count) return NULL;
  return REFUSE("Invalid buffer passed as argument %zu: buffer has been deleted or donated.",
                count);
}

// A result takes over its donor's memory, unless anything else can still see that.
static storage *storage_for_result(const call *c, size_t result, size_t size) {
  ptrdiff_t donor = donor_of(c, result);
  storage *donated = donor >= 0 ? c->held[donor] : NULL;
  if (!donated || donated->give_back || donated->holders > 1) return storage_new(size);
  donated->holders++;
  return donated;
}

static PJRT_Error *run(const call *c) {
  const PJRT_LoadedExecutable *e = c->executable;
  PLUGIN_TRY(check_arguments(c));
  PLUGIN_TRY(take_arguments(c));
  for (size_t i = 0; i < e->result_count; i++) {
    PJRT_Buffer *result = buffer_new(e->client, hlorun_signature_result(e->signature, i));
    c->results[i] = result;
    if (result) result->contents = storage_for_result(c, i, result->info.byte_size);
    if (!result || !result->contents) return plugin_no_memory();
    c->outputs[i] = result->contents->data;
  }
  hlorun_error err;
  hlorun_status status = hlorun_function_call(e->function, c->inputs, e->argument_count, c->outputs,
                                              e->result_count, NULL, &err);
  return status == HLORUN_OK ? NULL : plugin_error_from(&err);
}

static PJRT_Error *check_request(const PJRT_LoadedExecutable_Execute_Args *args) {
  if (args->executable->is_deleted) return REFUSE("the executable has been deleted");
  if (args->num_devices != 1) return REFUSE("hlorun has one device, not %zu", args->num_devices);
  if (args->num_args != args->executable->argument_count)
    return REFUSE("the program takes %zu arguments, but got %zu", args->executable->argument_count,
                  args->num_args);
  if (args->options && (args->options->num_send_ops > 0 || args->options->num_recv_ops > 0))
    return UNSUPPORTED("hlorun takes no send or receive callbacks through PJRT");
  return NULL;
}

SLOT(LoadedExecutable_Execute) {
  PLUGIN_TRY(check_request(args));
  const PJRT_LoadedExecutable *e = args->executable;
  size_t count = 2 * e->argument_count + e->result_count;
  void *on_stack[POINTERS_ON_STACK];
  void **pointers = count <= POINTERS_ON_STACK ? on_stack : malloc(count * sizeof *pointers);
  if (!pointers) return plugin_no_memory();
  PJRT_Buffer *none[1] = {NULL};  // a host need not give a list that would be empty
  call c = {
      .executable = e,
      .options = args->options,
      .arguments = e->argument_count > 0 ? args->argument_lists[0] : none,
      .results = e->result_count > 0 ? args->output_lists[0] : none,
      .held = (storage **)pointers,
      .inputs = (const void **)pointers + e->argument_count,
      .outputs = pointers + 2 * e->argument_count,
  };
  for (size_t i = 0; i < e->argument_count; i++) c.held[i] = NULL;
  for (size_t i = 0; i < e->result_count; i++) c.results[i] = NULL;
  PJRT_Error *error = run(&c);
  for (size_t i = 0; i < e->argument_count; i++) storage_release(c.held[i]);
  for (size_t i = 0; error && i < e->result_count; i++) {
    buffer_free(c.results[i]);
    c.results[i] = NULL;
  }
  if (pointers != on_stack) free(pointers);
  if (!error && args->device_complete_events) args->device_complete_events[0] = event_ready();
  return error;
}

void execute_fill_slots(PJRT_Api *api) { FILL_SLOT(LoadedExecutable_Execute); }
