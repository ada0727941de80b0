// What a client knows about custom calls: the user's handlers, and the sequence of `rng`.
#ifndef HLORUN_CALLS_REGISTRY_H
#define HLORUN_CALLS_REGISTRY_H

#include "base/error.h"
#include "hlorun/custom_call.h"

typedef struct call_registry call_registry;

// A plain callback, or else an FFI handler. Either has its user data in `ffi`.
typedef struct call_handler {
  hlorun_custom_call_function *callback;
  hlorun_ffi_handler ffi;
} call_handler;

// The allocator must outlive the registry. NULL if memory runs out.
call_registry *call_registry_create(const hlorun_allocator *allocator);
void call_registry_free(call_registry *registry);  // accepts NULL

// All of these are thread-safe.
hlorun_status call_registry_add(call_registry *registry, const char *target, call_handler handler,
                                hlorun_error *err);
bool call_registry_find(call_registry *registry, const char *target, call_handler *out);
uint64_t call_registry_generation(call_registry *registry);  // changes with each registration
void call_registry_set_seed(call_registry *registry, uint64_t seed);
void call_registry_next_random_state(call_registry *registry, uint64_t state[3]);

// Gives the handler's state type an id, and checks the version that each stage was built for.
hlorun_status ffi_introduce(const char *target, const hlorun_ffi_handler *handler,
                            hlorun_error *err);

#endif
