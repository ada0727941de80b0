// hlorun: load a StableHLO program, compile one of its functions, and call it.
//
// These hold for every function, beside what its own comment says.
//
// Errors     A function that can fail returns a status, and fills `err` unless that is NULL. A
//            handle that it was to store in `*out` is then NULL.
// Ownership  The caller frees each handle stored in `*out`, in any order: a handle keeps alive
//            whatever it needs. Other pointers that the library returns are borrowed from the
//            handle that they came from. Pointers passed in are not kept after the call returns.
// Threads    Any thread may use any handle while others do, except to free it.
// Options    NULL means the defaults, and so does a field that is zero. Clear the struct and set
//            its `struct_size` to its sizeof: later releases add fields at the end.
// Tensors    are compact, row-major, and aligned to their element (a complex one, to its parts).
//            The pointer to a tensor of no bytes may be NULL.
// Floats     The calling thread's floating-point state is left as found, and affects no result.
#ifndef HLORUN_HLORUN_H
#define HLORUN_HLORUN_H

#include <stdbool.h>

#include "hlorun/profile.h"
#include "hlorun/types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HLORUN_VERSION_MAJOR 0
#define HLORUN_VERSION_MINOR 1
#define HLORUN_VERSION_PATCH 0

typedef struct hlorun_client hlorun_client;        // an engine, with its threads and memory hooks
typedef struct hlorun_program hlorun_program;      // a parsed and verified module
typedef struct hlorun_signature hlorun_signature;  // what a function takes and gives
typedef struct hlorun_function hlorun_function;    // a compiled function
typedef struct hlorun_buffer hlorun_buffer;        // a tensor that knows its type and shape

// The running library's version, such as "0.1.0". The string is static. Thread-safe.
HLORUN_API const char *hlorun_version(void);

// ---- Tensor types ----

enum { HLORUN_DYNAMIC = -1 };

// Only the library makes these, and later releases add fields at the end.
typedef struct hlorun_tensor_info {
  const char *name;     // as the exporter gave it; "" if there is none
  hlorun_dtype dtype;   // HLORUN_DTYPE_NONE for a token, which has no bytes
  int rank;             // HLORUN_DYNAMIC if unranked
  const int64_t *dims;  // each may be HLORUN_DYNAMIC
  size_t byte_size;     // 0 if the shape is dynamic
} hlorun_tensor_info;

// The bytes of one element; 0 for HLORUN_DTYPE_NONE or an unknown type. Thread-safe.
HLORUN_API size_t hlorun_dtype_size(hlorun_dtype dtype);

// Writes the type as in "tensor<?x3xf32>", cut short to fit, and returns `text`. Thread-safe.
HLORUN_API const char *hlorun_type_name(const hlorun_tensor_info *info, char *text, size_t size);

// One element of a real floating type, including those that C lacks. A store rounds to nearest
// even. For any other type, a load gives NaN and a store does nothing. Thread-safe.
HLORUN_API double hlorun_float_load(hlorun_dtype dtype, const void *element);
HLORUN_API void hlorun_float_store(hlorun_dtype dtype, void *element, double value);

// ---- Clients ----

typedef enum hlorun_engine {
  HLORUN_ENGINE_DEFAULT = 0,  // native; the evaluator if there is no back end or executable memory
  HLORUN_ENGINE_NATIVE = 1,   // machine code for this processor
  HLORUN_ENGINE_EVAL = 2      // the evaluator: op by op, on the calling thread
} hlorun_engine;

typedef struct hlorun_client_options {
  size_t struct_size;
  hlorun_engine engine;
  // Threads that share one call, the caller included, so 1 starts no thread. By default, the
  // processors that this process may use. They start at the first call that needs them.
  int thread_count;
  // The highest instruction set to use: "avx2" or "avx512". By default, $HLORUN_ISA or no cap.
  const char *isa;
  // Copied. The hooks must work until the last handle that came from the client is freed.
  const hlorun_allocator *allocator;
  const hlorun_profiler *profiler;
} hlorun_client_options;

// The caller frees *out with hlorun_client_free. Thread-safe.
HLORUN_API hlorun_status hlorun_client_create(const hlorun_client_options *options,
                                              hlorun_client **out, hlorun_error *err);

// Accepts NULL. Its threads stop once its programs, functions and buffers are freed too.
HLORUN_API void hlorun_client_free(hlorun_client *client);

// The most threads that one call uses, the caller included. Thread-safe.
HLORUN_API int hlorun_client_thread_count(const hlorun_client *client);

// ---- Programs ----

typedef struct hlorun_load_options {
  size_t struct_size;
  const char *name;  // what messages call the program; by default, its path if it has one
} hlorun_load_options;

// These parse and verify, and find the format from the content. `bytes` needs no final NUL. The
// caller frees *out with hlorun_program_free. Thread-safe.
HLORUN_API hlorun_status hlorun_program_load_file(hlorun_client *client, const char *path,
                                                  const hlorun_load_options *options,
                                                  hlorun_program **out, hlorun_error *err);
HLORUN_API hlorun_status hlorun_program_load(hlorun_client *client, const void *bytes, size_t size,
                                             const hlorun_load_options *options,
                                             hlorun_program **out, hlorun_error *err);

// Accepts NULL. Functions compiled from the program stay usable.
HLORUN_API void hlorun_program_free(hlorun_program *program);

// The program's functions, private ones included; NULL past the last. The program owns the
// signatures. Thread-safe.
HLORUN_API size_t hlorun_program_function_count(const hlorun_program *program);
HLORUN_API const hlorun_signature *hlorun_program_signature(const hlorun_program *program,
                                                            size_t index);

// Finds a function by name. NULL names the default entry: "main", or else the only public function.
// The program owns *out. Thread-safe.
HLORUN_API hlorun_status hlorun_program_find_signature(const hlorun_program *program,
                                                       const char *name,
                                                       const hlorun_signature **out,
                                                       hlorun_error *err);

// Only the library makes these, and later releases add fields at the end.
typedef struct hlorun_usage {
  const char *op;      // without its dialect: "add", "custom_call"
  const char *target;  // of a custom call; else NULL
  size_t count;        // places in the program
} hlorun_usage;

// The ops that the program uses, with one entry for each custom call's target; NULL past the last.
// The program owns the entries. Thread-safe.
HLORUN_API size_t hlorun_program_usage_count(const hlorun_program *program);
HLORUN_API const hlorun_usage *hlorun_program_usage(const hlorun_program *program, size_t index);

// ---- Signatures ----
// Tuples among arguments and results are flattened, depth first. What these return lives as long as
// the signature. All are thread-safe.

HLORUN_API const char *hlorun_signature_name(const hlorun_signature *signature);
HLORUN_API bool hlorun_signature_is_public(const hlorun_signature *signature);
HLORUN_API size_t hlorun_signature_argument_count(const hlorun_signature *signature);
HLORUN_API size_t hlorun_signature_result_count(const hlorun_signature *signature);

// NULL past the last.
HLORUN_API const hlorun_tensor_info *hlorun_signature_argument(const hlorun_signature *signature,
                                                               size_t index);
HLORUN_API const hlorun_tensor_info *hlorun_signature_result(const hlorun_signature *signature,
                                                             size_t index);

// The position of the first with this name, or HLORUN_NOT_FOUND.
HLORUN_API hlorun_status hlorun_signature_find_argument(const hlorun_signature *signature,
                                                        const char *name, size_t *out_index,
                                                        hlorun_error *err);
HLORUN_API hlorun_status hlorun_signature_find_result(const hlorun_signature *signature,
                                                      const char *name, size_t *out_index,
                                                      hlorun_error *err);

// ---- Buffers ----
// A buffer's contents are ordinary memory: while one thread writes them, no other may use them.

// A buffer with its own memory: a copy of `data`, or zeros if that is NULL. The caller frees *out
// with hlorun_buffer_free. Thread-safe.
HLORUN_API hlorun_status hlorun_buffer_create(hlorun_client *client, hlorun_dtype dtype, int rank,
                                              const int64_t *dims, const void *data,
                                              hlorun_buffer **out, hlorun_error *err);

// A buffer over the caller's memory, with no copy. `data` must outlive the buffer and any function
// that it is bound to. The caller frees *out with hlorun_buffer_free. Thread-safe.
HLORUN_API hlorun_status hlorun_buffer_wrap(hlorun_client *client, hlorun_dtype dtype, int rank,
                                            const int64_t *dims, void *data, hlorun_buffer **out,
                                            hlorun_error *err);

// Accepts NULL. Never frees wrapped memory.
HLORUN_API void hlorun_buffer_free(hlorun_buffer *buffer);

// The buffer owns the result. Thread-safe.
HLORUN_API const hlorun_tensor_info *hlorun_buffer_info(const hlorun_buffer *buffer);

// The contents, in place, for as long as the buffer lives. An engine whose memory is not the host's
// gives NULL; hlorun_buffer_read and hlorun_buffer_write work on every engine. Thread-safe.
HLORUN_API void *hlorun_buffer_data(const hlorun_buffer *buffer);

// These copy the whole contents out or in: `size` must be the buffer's byte_size.
HLORUN_API hlorun_status hlorun_buffer_read(const hlorun_buffer *buffer, void *data, size_t size,
                                            hlorun_error *err);
HLORUN_API hlorun_status hlorun_buffer_write(hlorun_buffer *buffer, const void *data, size_t size,
                                             hlorun_error *err);

// ---- Functions ----

typedef enum hlorun_compile_flag {
  HLORUN_FLUSH_SUBNORMALS = 1,  // calls may take subnormal numbers for zero, as XLA does
  HLORUN_KEEP_PLAN = 2          // for hlorun_function_plan
} hlorun_compile_flag;

typedef struct hlorun_compile_options {
  size_t struct_size;
  const char *entry;  // as in hlorun_program_find_signature
  uint64_t flags;     // any of hlorun_compile_flag
  // Positions of arguments to donate, beside those that the program itself marks. Each is paired
  // with a result of the same type: see hlorun_function_donor.
  const size_t *donated;
  size_t donated_count;
} hlorun_compile_options;

// The caller frees *out with hlorun_function_free. Thread-safe.
HLORUN_API hlorun_status hlorun_program_compile(hlorun_program *program,
                                                const hlorun_compile_options *options,
                                                hlorun_function **out, hlorun_error *err);

// Fixes the arguments at positions `indices` as weights, and gives a new function that takes the
// rest, in their order. What is still needed of `data` is copied, so the caller may free it. Bind
// all weights at once: only a function's first binding packs and folds them. `function` is
// unchanged. The caller frees *out with hlorun_function_free. Thread-safe.
HLORUN_API hlorun_status hlorun_function_bind(hlorun_function *function, const size_t *indices,
                                              const void *const *data, size_t count,
                                              hlorun_function **out, hlorun_error *err);

// As above, but checks types, and shares the buffers in place of copying them. The caller may free
// their handles, but must not change their contents while *out lives.
HLORUN_API hlorun_status hlorun_function_bind_buffers(hlorun_function *function,
                                                      const size_t *indices,
                                                      hlorun_buffer *const *buffers, size_t count,
                                                      hlorun_function **out, hlorun_error *err);

// Accepts NULL. No call of the function may be in progress.
HLORUN_API void hlorun_function_free(hlorun_function *function);

// Without the arguments that are bound. The function owns the result. Thread-safe.
HLORUN_API const hlorun_signature *hlorun_function_signature(const hlorun_function *function);

// The position of the donated argument that is paired with a result, or -1. A call may pass the
// same memory for both, to update it in place; given separate memory, it leaves the input
// unchanged. Thread-safe.
HLORUN_API ptrdiff_t hlorun_function_donor(const hlorun_function *function, size_t result_index);

// The engine that runs the function, never HLORUN_ENGINE_DEFAULT. Thread-safe.
HLORUN_API hlorun_engine hlorun_function_engine(const hlorun_function *function);

// What it was compiled for: "avx2", "avx512", or "portable" on the evaluator. The function owns the
// string. Thread-safe.
HLORUN_API const char *hlorun_function_target(const hlorun_function *function);

// How many of its steps run on the evaluator. Thread-safe.
HLORUN_API size_t hlorun_function_evaluator_steps(const hlorun_function *function);

// Its steps and their memory, for people to read; "" without HLORUN_KEEP_PLAN. The function owns
// the string. Thread-safe.
HLORUN_API const char *hlorun_function_plan(const hlorun_function *function);

// The bytes of scratch memory that one call needs. Thread-safe.
HLORUN_API size_t hlorun_function_workspace_size(const hlorun_function *function);

// ---- Calls ----
// Many threads may call one function at once. An output may overlap no input and no other output,
// except that it may be the very memory of its donor. After a failure its contents are unspecified.

enum { HLORUN_WORKSPACE_ALIGNMENT = 64 };

typedef struct hlorun_call_options {
  size_t struct_size;
  // Scratch memory that nothing else uses during the call, aligned to HLORUN_WORKSPACE_ALIGNMENT.
  // By default the function keeps as many workspaces as it has had calls at once, and reuses them.
  void *workspace;
  size_t workspace_size;
} hlorun_call_options;

// Runs on the caller's memory, with no copy. Each pointer must lead to a tensor of the type in the
// signature: counts, alignment and overlap are checked, but sizes cannot be.
HLORUN_API hlorun_status hlorun_function_call(hlorun_function *function, const void *const *inputs,
                                              size_t input_count, void *const *outputs,
                                              size_t output_count,
                                              const hlorun_call_options *options,
                                              hlorun_error *err);

// As above, on buffers of the function's client, whose types and shapes are checked too. On
// success, each entry of `outputs` that was NULL holds a new buffer, which the caller frees.
HLORUN_API hlorun_status hlorun_function_call_buffers(hlorun_function *function,
                                                      hlorun_buffer *const *inputs,
                                                      size_t input_count, hlorun_buffer **outputs,
                                                      size_t output_count,
                                                      const hlorun_call_options *options,
                                                      hlorun_error *err);

#ifdef __cplusplus
}
#endif

#endif
