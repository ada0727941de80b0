// Compiling through a plugin, which is always given text: any of its releases can read that.
#include "ir/print.h"
#include "pjrt/disk_cache.h"
#include "pjrt/executable.h"
#include "pjrt/handover.h"
#include "read/protobuf.h"

enum { CONFIGURED_MODULE = 1, MODULE_RESULT_SHARDING = 12, MODULE_ARGUMENT_SHARDINGS = 14 };
enum { SHARDING_MEMBERS = 5 };

// All that compiling owns for a while.
typedef struct compilation {
  pjrt_executable *e;
  handover given;
  text_buffer text, options;
  PJRT_Executable *unloaded;
  const char *cache_outcome;
} compilation;

static hlorun_status write_inputs(compilation *c, hlorun_error *err) {
  const pjrt_host *host = c->e->host;
  device_grid grid = c->given.grid;
  int64_t count = (int64_t)grid.replicas * grid.partitions;
  if (count > max_i64(host->device_count, 1))
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the program needs %d replicas of %d partitions, but the plugin has %d device%s: "
                "export it for fewer",
                grid.replicas, grid.partitions, host->device_count,
                host->device_count == 1 ? "" : "s");
  int *ids = ARENA_ARRAY(&c->given.module.memory, int, count);
  if (!ids) return FAIL_NO_MEMORY(err);
  for (int place = 0; place < count; place++) ids[place] = pjrt_device_at(host, grid, place)->id;
  write_compile_options(&c->options, grid, ids, host->options.node_id, host->options.node_count,
                        host->compiler_options);
  ir_print_module(&c->text, &c->given.module);
  return c->text.failed || c->options.failed ? FAIL_NO_MEMORY(err) : HLORUN_OK;
}

static hlorun_status obtain(compilation *c, hlorun_error *err) {
  pjrt_host *host = c->e->host;
  const pjrt_library *library = &host->library;
  PJRT_PADDED(PJRT_Program) program = {{0}};
  program.fields = (PJRT_Program){sizeof program, NULL, c->text.data, c->text.size, "mlir", 4};
  if (!host->client) {
    PJRT_Compile_Args args = {.topology = host->topology,
                              .program = &program.fields,
                              .compile_options = c->options.data,
                              .compile_options_size = c->options.size};
    TRY(PJRT_CALL(library, Compile, &args, err));
    c->unloaded = args.executable;
    return HLORUN_OK;
  }
  // Processes may compile in step with one another, so none of them may skip it.
  bool is_cached = host->options.cache_folder && host->options.node_count <= 1;
  digest key = is_cached ? disk_cache_key(host, &c->text, &c->options) : (digest){0};
  if (is_cached) c->e->loaded = disk_cache_load(host, key);
  bool was_found = c->e->loaded != NULL;
  if (!was_found) {
    PJRT_Client_Compile_Args args = {.client = host->client,
                                     .program = &program.fields,
                                     .compile_options = c->options.data,
                                     .compile_options_size = c->options.size};
    TRY(PJRT_CALL(library, Client_Compile, &args, err));
    c->e->loaded = args.executable;
  }
  PJRT_LoadedExecutable_GetExecutable_Args inner = {.loaded_executable = c->e->loaded};
  TRY(PJRT_CALL(library, LoadedExecutable_GetExecutable, &inner, err));
  c->unloaded = inner.executable;
  if (was_found) c->cache_outcome = "loaded";
  if (is_cached && !was_found)
    c->cache_outcome = disk_cache_store(host, key, c->unloaded) ? "stored" : "could not store";
  return HLORUN_OK;
}

static hlorun_status list_ports(const compilation *c, const int *donors, hlorun_error *err) {
  pjrt_executable *e = c->e;
  const handover *h = &c->given;
  e->argument_count = h->arguments.count;
  e->result_count = h->results.count;
  e->arguments = ARENA_ARRAY(&e->memory, device_port, e->argument_count);
  e->results = ARENA_ARRAY(&e->memory, device_port, e->result_count);
  if (!e->arguments || !e->results) return FAIL_NO_MEMORY(err);
  const pjrt_layout *whole = NULL;
  TRY(layout_whole(e->host, e->grid, &whole, err));
  e->shard_count = whole->shard_count;
  for (int i = 0; i < e->result_count; i++)
    e->results[i] = (device_port){h->results.items[i], whole, -1};
  for (int i = 0; i < e->argument_count; i++) {
    e->arguments[i] = (device_port){h->arguments.items[i], whole, -1};
    for (int r = 0; h->main->arg_info[i].donated && r < e->result_count; r++)
      if (donors[e->results[r].position] == e->arguments[i].position)
        e->arguments[i].partner = e->results[r].position;
  }

  PJRT_Executable_NumOutputs_Args outputs = {.executable = c->unloaded};
  PJRT_LoadedExecutable_AddressableDevices_Args devices = {.executable = e->loaded};
  TRY(PJRT_CALL(&e->host->library, Executable_NumOutputs, &outputs, err));
  TRY(PJRT_CALL(&e->host->library, LoadedExecutable_AddressableDevices, &devices, err));
  e->list_of = ARENA_ARRAY(&e->memory, int, e->shard_count);
  if (!e->list_of) return FAIL_NO_MEMORY(err);
  int found = 0;
  for (int i = 0; i < e->shard_count; i++) {
    for (size_t k = 0; k < devices.num_addressable_devices; k++) {
      if (devices.addressable_devices[k] != whole->shards[i].device->handle) continue;
      e->list_of[i] = (int)k;
      found++;
    }
  }
  if (found > 0 && found == e->shard_count && (size_t)found == devices.num_addressable_devices &&
      outputs.num_outputs == (size_t)e->result_count)
    return HLORUN_OK;
  return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
              "the plugin's executable has %zu results on %zu of this process's devices, where "
              "hlorun expects %d on %d, and at least one device",
              outputs.num_outputs, devices.num_addressable_devices, e->result_count,
              e->shard_count);
}

// The plugin's compiled module says how it wants its arguments, and how it leaves its results.
static hlorun_status read_shardings(compilation *c, hlorun_error *err) {
  pjrt_executable *e = c->e;
  PJRT_PADDED(PJRT_Program) program = {{0}};
  program.fields.struct_size = sizeof program;
  PJRT_Executable_OptimizedProgram_Args args = {.executable = c->unloaded,
                                                .program = &program.fields};
  TRY(PJRT_CALL(&e->host->library, Executable_OptimizedProgram, &args, err));  // for its size
  program.fields.code = arena_allocate_data(&c->given.module.memory, program.fields.code_size);
  if (!program.fields.code) return FAIL_NO_MEMORY(err);
  TRY(PJRT_CALL(&e->host->library, Executable_OptimizedProgram, &args, err));
  byte_reader module = bytes_of(program.fields.code, program.fields.code_size);
  if (program.fields.format_size > strlen("hlo"))
    module = proto_find(module, CONFIGURED_MODULE).bytes;

  const ir_region *body = c->given.main->body;
  byte_reader rest = module, results = proto_find(module, MODULE_RESULT_SHARDING).bytes;
  proto_field field;
  for (int i = 0; i < e->argument_count && proto_next_of(&rest, MODULE_ARGUMENT_SHARDINGS, &field);
       i++)
    TRY(layout_from_sharding(e->host, e->grid, field.bytes, body->args[i]->type,
                             &e->arguments[i].layout, err));
  rest = results;
  for (int i = 0; i < e->result_count; i++)
    TRY(layout_from_sharding(e->host, e->grid,
                             proto_next_of(&rest, SHARDING_MEMBERS, &field) ? field.bytes : results,
                             body->results[i]->type, &e->results[i].layout, err));
  return HLORUN_OK;
}

static void describe(const compilation *c, text_buffer *plan) {
  const pjrt_executable *e = c->e;
  text_printf(plan, "plugin: %s\nplatform: %s\nreplicas: %d, partitions: %d\n",
              e->host->library.path, e->host->platform, e->grid.replicas, e->grid.partitions);
  if (c->cache_outcome) text_printf(plan, "disk cache: %s\n", c->cache_outcome);
  text_append(plan, "the plugin was given:\n");
  text_append_bytes(plan, c->text.data, c->text.size);
}

static hlorun_status run_steps(compilation *c, const engine_request *request, hlorun_error *err) {
  TRY(hand_over(request->module, request->entry, request->donors, &c->given, err));
  c->e->grid = c->given.grid;
  TRY(write_inputs(c, err));
  TRY(obtain(c, err));
  if (c->e->loaded) TRY(list_ports(c, request->donors, err));
  if (c->e->loaded && c->e->grid.partitions > 1) TRY(read_shardings(c, err));
  if (request->plan) describe(c, request->plan);
  return HLORUN_OK;
}

hlorun_status plugin_compile(const engine_context *context, const engine_request *request,
                             engine_executable *out, hlorun_error *err) {
  const hlorun_allocator *allocator = context->allocator;
  pjrt_executable *e = memory_allocate_zeroed(allocator, 1, sizeof *e);
  if (!e) return FAIL_NO_MEMORY(err);
  e->host = context->plugin;
  e->memory.allocator = allocator;
  compilation c = {e, .given.module.memory.allocator = allocator, .text.allocator = allocator,
                   .options.allocator = allocator};
  hlorun_status status = run_steps(&c, request, err);
  if (status == HLORUN_OK) {
    // The plugin's own memory is unknown, and grows with the text.
    *out = (engine_executable){.handle = e,
                               .target = e->host->platform_name,
                               .workspace_size = plugin_workspace_size(e),
                               .memory_size = e->memory.size + c.text.size};
  }
  if (c.unloaded) PJRT_DO(&e->host->library, Executable_Destroy, NULL, .executable = c.unloaded);
  if (status != HLORUN_OK) plugin_free(e);
  text_free(&c.text);
  text_free(&c.options);
  arena_free(&c.given.module.memory);
  return status;
}

void plugin_free(void *handle) {
  pjrt_executable *e = handle;
  if (e->loaded)
    PJRT_DO(&e->host->library, LoadedExecutable_Destroy, NULL, .executable = e->loaded);
  const hlorun_allocator *allocator = e->memory.allocator;
  arena_free(&e->memory);
  memory_release(allocator, e);
}
