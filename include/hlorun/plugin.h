// Running on GPUs and other devices, through PJRT plugins. The conventions of hlorun.h hold here.
//
// Set `plugin` in hlorun_client_options, and all else works as before. Buffers that own their
// memory then lie on the device. A call on such buffers alone returns once it is queued; reading a
// result waits for it, and reports its failure. Host memory is copied in and out at each call.
#ifndef HLORUN_PLUGIN_H
#define HLORUN_PLUGIN_H

#include "hlorun/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hlorun_plugin_options {
  size_t struct_size;
  // Each is "name=value". A value is true, false, an integer, a number with a point, a list such as
  // [0,1], or else text, which may be in double quotes.
  const char *const *client_options;  // the plugin's own, such as "memory_fraction=0.5"
  size_t client_option_count;
  const char *const *compiler_options;  // XLA's, such as "xla_gpu_autotune_level=0"
  size_t compiler_option_count;

  // Among this process's devices, the one for buffers and for programs that need only one.
  int device_index;
  // Where to keep compiled programs; it is made if missing. By default $HLORUN_CACHE_DIR, if set.
  // The files hold machine code: nobody whom you distrust may write there.
  const char *cache_folder;
  // A GPU's description, as the text of XLA's GpuTargetConfigProto. The client then needs no
  // device, and can only compile.
  const char *target_config;

  // To span several processes. Each runs the same programs, and they meet through a store of yours.
  // The plugin calls these from any thread, for as long as the client lives.
  int node_id, node_count;
  // Waits up to `timeout_ms`, which may be 0, and then gives HLORUN_NOT_FOUND. *out_value comes
  // from malloc, and hlorun frees it.
  hlorun_status (*get_value)(void *user_data, const char *key, size_t key_size, int timeout_ms,
                             char **out_value, size_t *out_size);
  hlorun_status (*put_value)(void *user_data, const char *key, size_t key_size, const char *value,
                             size_t value_size);
  void *user_data;
} hlorun_plugin_options;

// ---- Finding plugins ----

// Only the library makes these, and later releases add fields at the end.
typedef struct hlorun_plugin_info {
  const char *name;   // as `plugin` takes it
  const char *path;   // NULL if it was not found
  const char *notes;  // lines on what else it needs, what of that is missing, and the remedy
} hlorun_plugin_info;

// Tells of each plugin that hlorun knows by name, or that the environment names, and loads none.
// `info` lasts for that call of `visit`. Thread-safe.
HLORUN_API void hlorun_plugin_list(void (*visit)(void *user_data, const hlorun_plugin_info *info),
                                   void *user_data);

// ---- Devices ----

// The platform's name and version, for people to read: as its plugin gives them, or "cpu (built
// in)". The client owns the string. Thread-safe.
HLORUN_API const char *hlorun_client_platform(const hlorun_client *client);

// This process's devices, and what kind each is; NULL past the last. The built-in engines have one.
// The client owns the strings. Thread-safe.
HLORUN_API size_t hlorun_client_device_count(const hlorun_client *client);
HLORUN_API const char *hlorun_client_device_kind(const hlorun_client *client, size_t index);

// ---- Replicas ----
// A sharded program takes and gives whole tensors, and needs nothing here. A replicated one gives
// each replica the same contents for an ordinary buffer, and hlorun_buffer_read shows the first
// replica's result. These copy the contents of each of this process's replicas, one after another:
// `size` is the buffer's byte_size times their number, and `replica_count` is the program's.
// They wait for their turn, and share a buffer among threads, as hlorun_buffer_read and _write do.
HLORUN_API hlorun_status hlorun_buffer_write_replicas(hlorun_buffer *buffer, size_t replica_count,
                                                      const void *data, size_t size,
                                                      hlorun_error *err);
HLORUN_API hlorun_status hlorun_buffer_read_replicas(const hlorun_buffer *buffer, void *data,
                                                     size_t size, hlorun_error *err);

#ifdef __cplusplus
}
#endif

#endif
