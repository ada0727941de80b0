// Events. All are ready from the start, except one that tells when lent host memory is free again.
#include <stdlib.h>

#include "plugin/plugin.h"

typedef struct listener {
  PJRT_Event_OnReadyCallback callback;
  void *user_data;
  struct listener *next;
} listener;

struct PJRT_Event {
  atomic_bool is_ready;
  atomic_int holders;
  listener *listeners;
};

static PJRT_Event always_ready = {.is_ready = true};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

PJRT_Event *event_ready(void) { return &always_ready; }

PJRT_Event *event_new_pending(void) {
  PJRT_Event *event = calloc(1, sizeof *event);
  if (event) event->holders = 2;
  return event;
}

static void release(PJRT_Event *event) {
  if (event && event != &always_ready && --event->holders == 0) free(event);
}

void event_set(PJRT_Event *event) {
  pthread_mutex_lock(&lock);
  event->is_ready = true;
  listener *waiting = event->listeners;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  for (listener *next; waiting; waiting = next) {
    next = waiting->next;
    waiting->callback(NULL, waiting->user_data);
    free(waiting);
  }
  release(event);
}

SLOT(Event_Await) {
  if (args->event->is_ready) return NULL;
  pthread_mutex_lock(&lock);
  while (!args->event->is_ready) pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
  return NULL;
}

SLOT(Event_OnReady) {
  PJRT_Event *event = args->event;
  if (!event->is_ready) {
    listener *added = malloc(sizeof *added);
    if (!added) return plugin_no_memory();
    pthread_mutex_lock(&lock);
    bool must_wait = !event->is_ready;
    *added = (listener){args->callback, args->user_arg, event->listeners};
    if (must_wait) event->listeners = added;
    pthread_mutex_unlock(&lock);
    if (must_wait) return NULL;
    free(added);
  }
  args->callback(NULL, args->user_arg);
  return NULL;
}

ANSWER(Event_Destroy, release(args->event))
ANSWER(Event_IsReady, args->is_ready = args->event->is_ready)
ANSWER(Event_Error, )

void events_fill_slots(PJRT_Api *api) {
  FILL_SLOT(Event_Await);
  FILL_SLOT(Event_OnReady);
  FILL_SLOT(Event_Destroy);
  FILL_SLOT(Event_IsReady);
  FILL_SLOT(Event_Error);
}
