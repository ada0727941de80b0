// Clients: the choice of engine, its threads and its memory hooks.
#include "api/client.h"

#include <stdlib.h>

#include "base/monotonic.h"
#include "cpu/kernel/executable.h"
#include "pjrt/host.h"

enum { MAX_THREAD_COUNT = 4096, CALL_THREAD_COUNT = 8 };

#define QUOTE(token) #token
#define VERSION_TEXT(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *hlorun_version(void) {
  return VERSION_TEXT(HLORUN_VERSION_MAJOR, HLORUN_VERSION_MINOR, HLORUN_VERSION_PATCH);
}

static hlorun_status check_options(const hlorun_client_options *options, hlorun_error *err) {
  if ((unsigned)options->engine > HLORUN_ENGINE_PLUGIN)
    return FAIL_ARGUMENT(err, "engine %d is not one of hlorun_engine", (int)options->engine);
  bool wants_plugin = options->engine == HLORUN_ENGINE_PLUGIN || options->plugin_options;
  if (wants_plugin && !options->plugin)
    return FAIL_ARGUMENT(err, "name the plugin, such as \"cuda\", in the client's options");
  if (options->plugin && options->engine != HLORUN_ENGINE_DEFAULT &&
      options->engine != HLORUN_ENGINE_PLUGIN)
    return FAIL_ARGUMENT(err, "choose either a plugin or a built-in engine, not both");
  if (options->thread_count < 0 || options->thread_count > MAX_THREAD_COUNT)
    return FAIL_ARGUMENT(err, "the thread count is %d: give 1 to %d, or 0 for the default",
                         options->thread_count, MAX_THREAD_COUNT);
  if (options->allocator && !(options->allocator->allocate && options->allocator->release))
    return FAIL_ARGUMENT(err, "an allocator needs both `allocate` and `release`");
  return HLORUN_OK;
}

static const char *isa_cap(const hlorun_client_options *options) {
  const char *cap = options->isa ? options->isa : getenv("HLORUN_ISA");
  return cap && cap[0] ? cap : NULL;
}

static hlorun_status start_plugin(hlorun_client *client, const hlorun_client_options *options,
                                  hlorun_error *err) {
  hlorun_plugin_options chosen;
  TRY(READ_OPTIONS(hlorun_plugin_options, options->plugin_options, &chosen, err));
  engine_context *context = &client->context;
  TRY(pjrt_host_open(options->plugin, &chosen, context->allocator, &context->plugin, err));
  context->platform = context->plugin->platform_name;
  client->engine = &plugin_engine;
  return HLORUN_OK;
}

static hlorun_status start_engine(hlorun_client *client, const hlorun_client_options *options,
                                  hlorun_error *err) {
  if (options->plugin) return start_plugin(client, options, err);
  client->engine = &eval_engine;
  if (options->engine == HLORUN_ENGINE_EVAL) return HLORUN_OK;
  client->may_fall_back = options->engine == HLORUN_ENGINE_DEFAULT;

  hlorun_error why;
  hlorun_status status = kir_host_target(isa_cap(options), &client->context.target, &why);
  if (status == HLORUN_UNSUPPORTED && client->may_fall_back)
    client->fallback_reason = "there is no native back end for this processor";
  if (status == HLORUN_OK && client->may_fall_back && kir_code_probe(NULL) == HLORUN_SYSTEM_ERROR)
    client->fallback_reason = "this system does not let the process make executable memory";
  if (client->fallback_reason) return HLORUN_OK;
  if (status != HLORUN_OK) return FAIL(err, status, NO_LOC, "%s", why.message);

  client->engine = &native_engine;
  int threads = options->thread_count ? options->thread_count : pool_default_thread_count();
  if (threads == 1) return HLORUN_OK;
  return pool_create(client->context.allocator, threads, &client->context.pool, err);
}

hlorun_status hlorun_client_create(const hlorun_client_options *options, hlorun_client **out,
                                   hlorun_error *err) {
  REQUIRE_OUT(out, err);
  hlorun_client_options chosen;
  TRY(READ_OPTIONS(hlorun_client_options, options, &chosen, err));
  TRY(check_options(&chosen, err));
  hlorun_profiler profiler;
  TRY(READ_OPTIONS(hlorun_profiler, chosen.profiler, &profiler, err));

  hlorun_client *client = memory_allocate_zeroed(chosen.allocator, 1, sizeof *client);
  if (!client) return FAIL_NO_MEMORY(err);
  client->context.profiler = profiler;
  if (chosen.allocator) {
    client->hooks = *chosen.allocator;
    client->context.allocator = &client->hooks;
  }
  client->context.platform = "cpu";
  client->loaded.lock = client->order_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  monotonic_condition_init(&client->call_ended);
  watchdog_open(&client->timeouts);
  task_queue_open(&client->compilations, 1);
  task_queue_open(&client->calls, CALL_THREAD_COUNT);
  client->context.calls = call_registry_create(client->context.allocator);
  hlorun_status status =
      client->context.calls ? start_engine(client, &chosen, err) : FAIL_NO_MEMORY(err);
  if (status != HLORUN_OK) {
    hlorun_client_free(client);
    return status;
  }
  *out = client;
  return HLORUN_OK;
}

static void release_client(hlorun_client *client) {
  if (!ref_release(&client->refs)) return;
  task_queue_close(&client->calls);
  task_queue_close(&client->compilations);
  watchdog_close(&client->timeouts);
  pthread_cond_destroy(&client->call_ended);
  pool_destroy(client->context.pool);
  pjrt_host_close(client->context.plugin);
  call_registry_free(client->context.calls);
  memory_release(client->context.allocator, client);
}

void hlorun_client_wait(hlorun_client *client) {
  if (!client) return;
  task_queue_drain(&client->calls);  // first, since calls start compilations
  task_queue_drain(&client->compilations);
}

void hlorun_client_free(hlorun_client *client) {
  if (!client) return;
  hlorun_client_wait(client);
  registry_forget(&client->loaded, NULL);
  release_client(client);
}

const char *hlorun_client_fallback_reason(const hlorun_client *client) {
  return client ? client->fallback_reason : NULL;
}

int hlorun_client_thread_count(const hlorun_client *client) {
  return client ? pool_thread_count(client->context.pool) : 0;
}

void *client_new_handle(hlorun_client *client, size_t size) {
  void *handle = memory_allocate_zeroed(client->context.allocator, 1, size);
  if (handle) ref_retain(&client->refs);
  return handle;
}

void client_free_handle(hlorun_client *client, void *handle) {
  memory_release(client->context.allocator, handle);
  release_client(client);
}
