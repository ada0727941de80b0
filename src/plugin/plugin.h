// hlorun as a PJRT plugin: one device, on which every call has ended by the time it returns.
#ifndef HLORUN_PLUGIN_PLUGIN_H
#define HLORUN_PLUGIN_PLUGIN_H

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "hlorun/hlorun.h"
#include "pjrt/abi.h"

enum { PLUGIN_MAX_RANK = 64 };
#define PLUGIN_MEMORY_KIND "device"

// ---- Errors ----

PJRT_Error *plugin_error(PJRT_Error_Code code, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
PJRT_Error *plugin_error_from(const hlorun_error *err);
PJRT_Error *plugin_no_memory(void) __attribute__((returns_nonnull));
#define REFUSE(...) plugin_error(PJRT_Error_Code_INVALID_ARGUMENT, __VA_ARGS__)
#define UNSUPPORTED(...) plugin_error(PJRT_Error_Code_UNIMPLEMENTED, __VA_ARGS__)

#define PLUGIN_TRY(call)               \
  do {                                 \
    PJRT_Error *try_error_ = (call);   \
    if (try_error_) return try_error_; \
  } while (0)

// ---- Events. None ever fails ----

PJRT_Event *event_ready(void);
// Has two holders: the host, and whoever calls event_set. NULL if memory runs out.
PJRT_Event *event_new_pending(void);
void event_set(PJRT_Event *event);

// ---- Clients ----

struct PJRT_Device {
  PJRT_Client *client;
};

struct PJRT_Memory {
  const PJRT_Memory_FunctionTable *functions;
  PJRT_Client *client;
  struct memory_note *notes;  // the host's own
};

struct PJRT_Client {
  hlorun_client *engine;
  uint64_t compile_flags;
  char platform[32], version[48];
  PJRT_Device device, *devices[1];
  PJRT_Memory memory, *memories[1];
  pthread_mutex_t lock;  // over the notes, and over which storage each buffer has
};

void device_set_up(PJRT_Client *client);
void device_tear_down(PJRT_Client *client);

// ---- The table. Each part fills its own slots ----

void errors_fill_slots(PJRT_Api *api);
void events_fill_slots(PJRT_Api *api);
void client_fill_slots(PJRT_Api *api);
void device_fill_slots(PJRT_Api *api);
void buffer_fill_slots(PJRT_Api *api);
void transfer_fill_slots(PJRT_Api *api);
void executable_fill_slots(PJRT_Api *api);
void execute_fill_slots(PJRT_Api *api);
void layouts_add_extension(PJRT_Api *api);
void *layout_for_rank(size_t rank);

#define SLOT(name) static PJRT_Error *name(PJRT_##name##_Args *args)
#define FILL_SLOT(name) (api->PJRT_##name = (name))

// A slot that cannot fail: each expression sets a result.
#define ANSWER(name, ...) \
  SLOT(name) {            \
    (void)args;           \
    __VA_ARGS__;          \
    return NULL;          \
  }
#define SET_TEXT(field, text) (args->field = (text), args->field##_size = strlen(args->field))

// The deleter of what needs none.
static inline void keep_forever(void *object) { (void)object; }

#endif
