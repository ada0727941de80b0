// Calling through a plugin.
#include "pjrt/executable.h"

// The arrays lie in the call's workspace.
typedef struct launch {
  const pjrt_executable *e;
  device_tensor *const *inputs, *const *outputs;  // by position
  shards **held, **made;                          // by argument, and by result
  PJRT_Buffer **buffers;                          // for each device, arguments and then results
  PJRT_Buffer ***argument_lists, ***result_lists;
  PJRT_Event **events;
  int64_t *kept;  // arguments that could be donated, but not in this call
  size_t kept_count;
  bool must_end;  // before it returns, as it uses memory that others can see
} launch;

size_t plugin_workspace_size(const pjrt_executable *e) {
  size_t ports = (size_t)e->argument_count + (size_t)e->result_count;
  return (ports + (size_t)e->shard_count * (ports + 3)) * sizeof(void *) +
         (size_t)e->argument_count * sizeof(int64_t);
}

static void lay_out(launch *l, void *workspace) {
  const pjrt_executable *e = l->e;
  int ports = e->argument_count + e->result_count;
  memset(workspace, 0, plugin_workspace_size(e));
  l->kept = workspace;
  l->held = (shards **)(l->kept + e->argument_count);
  l->made = l->held + e->argument_count;
  l->buffers = (PJRT_Buffer **)(l->made + e->result_count);
  l->argument_lists = (PJRT_Buffer ***)(l->buffers + (ptrdiff_t)e->shard_count * ports);
  l->result_lists = l->argument_lists + e->shard_count;
  l->events = (PJRT_Event **)(l->result_lists + e->shard_count);
  for (int d = 0; d < e->shard_count; d++) {
    l->argument_lists[d] = l->buffers + (ptrdiff_t)d * ports;
    l->result_lists[d] = l->argument_lists[d] + e->argument_count;
  }
}

static bool is_updated_in_place(const launch *l, const device_port *argument) {
  return argument->partner >= 0 && l->outputs[argument->partner] == l->inputs[argument->position];
}

static hlorun_status gather_arguments(launch *l, hlorun_error *err) {
  const pjrt_executable *e = l->e;
  for (int i = 0; i < e->argument_count; i++) {
    const device_port *argument = &e->arguments[i];
    device_tensor *tensor = l->inputs[argument->position];
    TRY(tensor_hold(tensor, argument->layout, &l->held[i], err));
    l->must_end |= tensor->shared_at != NULL;
    for (int s = 0; s < e->shard_count; s++)
      l->argument_lists[e->list_of[s]][i] = l->held[i]->buffers[s];
    // Given separate memory for its result, a call leaves the argument as it is.
    if (argument->partner >= 0 && !is_updated_in_place(l, argument)) l->kept[l->kept_count++] = i;
  }
  return HLORUN_OK;
}

static hlorun_status prepare_results(launch *l, hlorun_error *err) {
  const pjrt_executable *e = l->e;
  for (int r = 0; r < e->result_count; r++) {
    const device_tensor *tensor = l->outputs[e->results[r].position];
    bool may_be_written = !tensor->shared_at;
    for (int i = 0; !may_be_written && e->shard_count == 1 && i < e->argument_count; i++)
      may_be_written = l->inputs[e->arguments[i].position] == tensor;  // only as its donor can be
    if (!may_be_written) return tensor_refuse_shared(err);
    l->made[r] = shards_new(e->host, e->results[r].layout);
    if (!l->made[r]) return FAIL_NO_MEMORY(err);
    l->made[r]->replicas_differ = e->grid.replicas > 1;
  }
  return HLORUN_OK;
}

static hlorun_status check_still_shared(const device_tensor *tensor, const shards *made,
                                        hlorun_error *err) {
  void *address = NULL;
  TRY(shards_address(made, &address, err));
  if (address == tensor->shared_at) return HLORUN_OK;
  return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
              "the plugin did not update a DLPack tensor in place: pass NULL for the result, and "
              "export that");
}

// `status` is that of the run.
static hlorun_status assign_results(launch *l, hlorun_status status, hlorun_error *err) {
  const pjrt_executable *e = l->e;
  bool has_run = status == HLORUN_OK;
  for (int r = 0; r < e->result_count; r++) {
    device_tensor *tensor = l->outputs[e->results[r].position];
    if (tensor->shared_at && has_run) {
      hlorun_status kept = check_still_shared(tensor, l->made[r], status == HLORUN_OK ? err : NULL);
      if (status == HLORUN_OK) status = kept;
      if (kept != HLORUN_OK) continue;  // others still see the old memory, so that must stay
    }
    tensor_assign(tensor, l->made[r]);
    l->made[r] = NULL;
  }
  return status;
}

static hlorun_status run(launch *l, hlorun_error *err) {
  const pjrt_executable *e = l->e;
  const pjrt_library *library = &e->host->library;
  TRY(gather_arguments(l, err));
  TRY(prepare_results(l, err));
  PJRT_PADDED(PJRT_ExecuteOptions) options = {{0}};
  options.fields.struct_size = sizeof options;
  options.fields.non_donatable_input_indices = l->kept;
  options.fields.num_non_donatable_input_indices = l->kept_count;
  // With no result to read, nothing else could report a failure.
  l->must_end |= e->result_count == 0;
  TRY(PJRT_DO(
      library, LoadedExecutable_Execute, err, .executable = e->loaded, .options = &options.fields,
      .argument_lists = (PJRT_Buffer *const *const *)l->argument_lists,
      .num_devices = (size_t)e->shard_count, .num_args = (size_t)e->argument_count,
      .output_lists = l->result_lists, .device_complete_events = l->must_end ? l->events : NULL));
  for (int r = 0; r < e->result_count; r++)
    for (int s = 0; s < e->shard_count; s++)
      l->made[r]->buffers[s] = l->result_lists[e->list_of[s]][r];

  hlorun_status status = HLORUN_OK;
  for (int s = 0; l->must_end && s < e->shard_count; s++) {
    hlorun_status ended = pjrt_await(library, l->events[s], status == HLORUN_OK ? err : NULL);
    if (status == HLORUN_OK) status = ended;
  }
  return assign_results(l, status, err);
}

static hlorun_status execute(const void *handle, const void *const *inputs, void *const *outputs,
                             void *workspace, hlorun_error *err) {
  const pjrt_executable *e = handle;
  TRY(pjrt_require_devices(e->host, err));
  launch l = {e, (device_tensor *const *)inputs, (device_tensor *const *)outputs, .held = NULL};
  lay_out(&l, workspace);
  hlorun_status status = run(&l, err);
  for (int i = 0; i < e->argument_count + e->result_count; i++) shards_release(l.held[i]);
  return status;
}

static bool reads_argument(const void *handle, int index) {
  (void)handle, (void)index;
  return true;
}

const engine plugin_engine = {
    .kind = HLORUN_ENGINE_PLUGIN,
    .memory = &device_memory,
    .compile = plugin_compile,
    .free = plugin_free,
    .reads_argument = reads_argument,
    .execute = execute,
};
