// The binary interface of XLA FFI handlers, version 0.3. A test compares every size and offset with
// the header that jaxlib ships. Enumerations are ints.
#ifndef HLORUN_CALLS_FFI_ABI_H
#define HLORUN_CALLS_FFI_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { FFI_MAJOR = 0, FFI_MINOR = 3, FFI_OLDEST_MINOR = 1 };
enum { FFI_INSTANTIATE, FFI_PREPARE, FFI_INITIALIZE, FFI_EXECUTE, FFI_STAGES };
enum { FFI_ARRAY = 1, FFI_DICTIONARY, FFI_SCALAR, FFI_STRING };
enum { FFI_BUFFER = 1, FFI_METADATA_EXTENSION = 1, FFI_TOKEN = 17 };
enum {
  FFI_INVALID_ARGUMENT = 3,
  FFI_NOT_FOUND = 5,
  FFI_RESOURCE_EXHAUSTED = 8,
  FFI_OUT_OF_RANGE = 11,
  FFI_UNIMPLEMENTED = 12
};

// A struct's size, as it is declared to the other side, ends with its last field.
#define FFI_SIZE(type, last) (offsetof(type, last) + sizeof(__typeof__(((type *)0)->last)))

typedef struct ffi_error ffi_error;
typedef struct ffi_future ffi_future;
typedef struct ffi_context ffi_context;

// Most structs start with this.
typedef struct ffi_header {
  size_t struct_size;
  void *extension;
} ffi_header;

typedef struct ffi_version {
  ffi_header header;
  int major, minor;
} ffi_version;

typedef struct ffi_metadata {
  size_t struct_size;
  ffi_version version;
  uint32_t traits;
  int64_t state_type;
} ffi_metadata;

typedef struct ffi_metadata_extension {
  size_t struct_size;
  int type;
  void *next;
  ffi_metadata *metadata;
} ffi_metadata_extension;

typedef struct ffi_type_info {
  ffi_header header;
  void (*deleter)(void *object);
} ffi_type_info;

typedef struct ffi_buffer {
  ffi_header header;
  int dtype;
  void *data;
  int64_t rank;
  const int64_t *dims;
} ffi_buffer;

typedef struct ffi_bytes {
  const char *data;
  size_t size;
} ffi_bytes;

typedef struct ffi_scalar {
  int dtype;
  void *value;
} ffi_scalar;

typedef struct ffi_array {
  int dtype;
  size_t size;
  const void *data;
} ffi_array;

// Arguments, or results.
typedef struct ffi_buffers {
  ffi_header header;
  int64_t count;
  int *kinds;
  ffi_buffer **items;
} ffi_buffers;

// Sorted by name.
typedef struct ffi_attributes {
  ffi_header header;
  int64_t count;
  int *kinds;
  ffi_bytes **names;
  void **items;
} ffi_attributes;

typedef struct ffi_frame {
  ffi_header header;  // its size leaves out `future`
  const struct ffi_api *api;
  ffi_context *context;
  int stage;
  ffi_buffers arguments, results;
  ffi_attributes attributes;
  ffi_future *future;
} ffi_frame;

// ---- What handlers may call, and the argument of each ----

typedef struct ffi_new_error {
  ffi_header header;
  const char *message;
  int code;
} ffi_new_error;

typedef struct ffi_of_error {
  ffi_header header;
  ffi_error *error;
  const char *message;  // only where that is asked for
} ffi_of_error;

typedef struct ffi_of_future {
  ffi_header header;
  ffi_future *future;
  ffi_error *error;  // only where one is set
} ffi_of_future;

typedef struct ffi_of_user_data {
  ffi_header header;
  ffi_context *context;
  int64_t *type;
  void *data;
} ffi_of_user_data;

typedef struct ffi_of_state {
  ffi_header header;
  ffi_context *context;
  int stage;
  int64_t *type;
  void *state;
} ffi_of_state;

typedef struct ffi_allocation {
  ffi_header header;
  ffi_context *context;
  size_t size, alignment;
  void *data;
} ffi_allocation;

typedef struct ffi_deallocation {
  ffi_header header;
  ffi_context *context;
  size_t size;
  void *data;
} ffi_deallocation;

typedef struct ffi_task {
  ffi_header header;
  ffi_context *context;
  void (*run)(void *data);
  void *data;
} ffi_task;

typedef struct ffi_query {
  ffi_header header;
  ffi_context *context;
  union {
    int64_t *thread_count;
    int64_t run_id;
    int32_t device_ordinal;
  } answer;
} ffi_query;

typedef struct ffi_api {
  ffi_header header;
  ffi_version version;
  const void *internal;
  ffi_error *(*create_error)(ffi_new_error *);
  void (*get_message)(ffi_of_error *);
  void (*destroy_error)(ffi_of_error *);
  ffi_error *(*register_handler)(void *);
  ffi_error *(*get_stream)(void *);
  ffi_error *(*register_type)(void *);
  ffi_error *(*get_user_data)(ffi_of_user_data *);
  ffi_error *(*set_state)(ffi_of_state *);
  ffi_error *(*get_state)(ffi_of_state *);
  ffi_error *(*allocate)(ffi_allocation *);
  ffi_error *(*deallocate)(ffi_deallocation *);
  ffi_error *(*schedule)(ffi_task *);
  ffi_error *(*get_thread_count)(ffi_query *);
  ffi_error *(*create_future)(ffi_of_future *);
  ffi_error *(*set_available)(ffi_of_future *);
  ffi_error *(*set_error)(ffi_of_future *);
  ffi_error *(*get_run_id)(ffi_query *);
  ffi_error *(*get_device_ordinal)(ffi_query *);
} ffi_api;

#endif
