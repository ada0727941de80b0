// A client of a PJRT plugin: its devices, and what it compiles with.
#ifndef HLORUN_PJRT_HOST_H
#define HLORUN_PJRT_HOST_H

#include <pthread.h>

#include "hlorun/plugin.h"
#include "pjrt/library.h"
#include "pjrt/options.h"

typedef struct pjrt_device {
  PJRT_Device *handle;
  int id, hardware_id;
  bool is_local;
  const char *kind;
} pjrt_device;

typedef struct pjrt_host {
  pjrt_library library;
  arena memory;
  hlorun_plugin_options options;  // without its lists, and with strings of its own
  option_list compiler_options;
  const char *platform_name, *platform;  // the second with its version

  PJRT_Client *client;                 // NULL if it can only compile,
  PJRT_TopologyDescription *topology;  // and then for this
  pjrt_device *devices;                // of all processes
  int device_count, local_count;
  const pjrt_device *home;  // the one that was chosen
  const struct pjrt_layout *home_layout;

  pthread_mutex_t lock;  // over the layouts, `memory`, and which shards each tensor has
  LIST(const struct pjrt_layout *) layouts;
} pjrt_host;

// `options` are in this release's struct.
hlorun_status pjrt_host_open(const char *plugin, const hlorun_plugin_options *options,
                             const hlorun_allocator *allocator, pjrt_host **out, hlorun_error *err);
void pjrt_host_close(pjrt_host *host);  // accepts NULL

const pjrt_device *pjrt_local_device(const pjrt_host *host, size_t index);  // NULL past the last

// Fails for a host that can only compile.
hlorun_status pjrt_require_devices(const pjrt_host *host, hlorun_error *err);

// The device at a place in a grid, counted replica by replica.
static inline const pjrt_device *pjrt_device_at(const pjrt_host *host, device_grid grid,
                                                int place) {
  return grid.replicas * grid.partitions == 1 ? host->home : &host->devices[place];
}

#endif
