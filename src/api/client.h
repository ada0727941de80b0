#ifndef HLORUN_API_CLIENT_H
#define HLORUN_API_CLIENT_H

#include "api/registry.h"
#include "base/task_queue.h"
#include "base/watchdog.h"
#include "engine/engine.h"

struct hlorun_client {
  ref_count refs;
  hlorun_allocator hooks;  // context.allocator leads here, if there are any
  engine_context context;
  const engine *engine;
  bool may_fall_back;  // to the evaluator
  const char *fallback_reason;

  registry loaded;
  task_queue compilations, calls;
  watchdog timeouts;
  pthread_mutex_t order_lock;  // guards the futures, and the uses of buffers
  pthread_cond_t call_ended;
};

// Cleared memory for a handle that keeps the client alive until client_free_handle. NULL on
// failure.
void *client_new_handle(hlorun_client *client, size_t size);
void client_free_handle(hlorun_client *client, void *handle);

#endif
