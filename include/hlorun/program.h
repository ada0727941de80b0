// Programs and their signatures. The conventions of hlorun.h hold here.
#ifndef HLORUN_PROGRAM_H
#define HLORUN_PROGRAM_H

#include "hlorun/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hlorun_program hlorun_program;      // a parsed and verified module
typedef struct hlorun_signature hlorun_signature;  // what a function takes and gives

// ---- Programs ----

// These share no bit with hlorun_compile_flag, so that one in the other's place is an error.
typedef enum hlorun_load_flag {
  // The client keeps the program, and the functions compiled from it, until hlorun_client_unload.
  HLORUN_KEEP_LOADED = 65536
} hlorun_load_flag;

// An argument of `main`, as its callers are to see it. All in a list have the same struct_size.
typedef struct hlorun_argument_source {
  size_t struct_size;
  const char *name;
  ptrdiff_t position;  // in the file; -1 adds an unused argument, of the type below
  hlorun_dtype dtype;
  int rank;
  const int64_t *dims;
} hlorun_argument_source;

typedef struct hlorun_load_options {
  size_t struct_size;
  const char *name;  // what messages call the program; by default, its path if it has one
  uint64_t flags;    // any of hlorun_load_flag
  // For an exporter that reorders arguments, and describes them in a file of its own. Lists each of
  // `main`'s once, in the order that callers use. The fingerprint covers the list.
  const hlorun_argument_source *arguments;
  size_t argument_count;
} hlorun_load_options;

// These parse and verify, and find the format from the content. `bytes` needs no final NUL. If the
// client still has a program of the same bytes and `name`, they give that one again. The caller
// frees *out with hlorun_program_free. Thread-safe.
HLORUN_API hlorun_status hlorun_program_load_file(hlorun_client *client, const char *path,
                                                  const hlorun_load_options *options,
                                                  hlorun_program **out, hlorun_error *err);
HLORUN_API hlorun_status hlorun_program_load(hlorun_client *client, const void *bytes, size_t size,
                                             const hlorun_load_options *options,
                                             hlorun_program **out, hlorun_error *err);

// Accepts NULL. Functions compiled from the program stay usable.
HLORUN_API void hlorun_program_free(hlorun_program *program);

// A digest of the program's bytes, the same in every process. For a program that was loaded, rather
// than built or refined, it is the same in every release too. It is not cryptographic: do not load
// programs that may have been crafted to collide into one client.
typedef struct hlorun_fingerprint {
  uint64_t high, low;
} hlorun_fingerprint;

// Thread-safe.
HLORUN_API hlorun_fingerprint hlorun_program_fingerprint(const hlorun_program *program);

// Finds a program that was loaded with HLORUN_KEEP_LOADED, or that a handle still keeps alive; else
// HLORUN_NOT_FOUND. The caller frees *out with hlorun_program_free. Thread-safe.
HLORUN_API hlorun_status hlorun_client_find_program(hlorun_client *client,
                                                    hlorun_fingerprint fingerprint,
                                                    hlorun_program **out, hlorun_error *err);

// Makes the client forget the program, or gives HLORUN_NOT_FOUND. Handles stay usable, and the
// memory goes with the last of them. Thread-safe.
HLORUN_API hlorun_status hlorun_client_unload(hlorun_client *client, hlorun_fingerprint fingerprint,
                                              hlorun_error *err);

// Prints the program as StableHLO text, with exact constants, and hands it to `write` in one piece
// or more, with no final NUL. That returns false to stop with HLORUN_SYSTEM_ERROR. Thread-safe.
HLORUN_API hlorun_status hlorun_program_print(const hlorun_program *program,
                                              bool (*write)(void *user_data, const char *text,
                                                            size_t size),
                                              void *user_data, hlorun_error *err);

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

// jax.export drops the arguments that a function does not use. A call may pass either the
// signature's arguments or this full list, whose dropped entries are ignored and may be NULL. The
// count is 0 if none was dropped. An entry is a position in the signature, or -1 if it was dropped;
// *out_name, unless that is NULL, gets its name.
HLORUN_API size_t hlorun_signature_full_count(const hlorun_signature *signature);
HLORUN_API ptrdiff_t hlorun_signature_full_entry(const hlorun_signature *signature, size_t index,
                                                 const char **out_name);

// The position of the first with this name, or HLORUN_NOT_FOUND.
HLORUN_API hlorun_status hlorun_signature_find_argument(const hlorun_signature *signature,
                                                        const char *name, size_t *out_index,
                                                        hlorun_error *err);
HLORUN_API hlorun_status hlorun_signature_find_result(const hlorun_signature *signature,
                                                      const char *name, size_t *out_index,
                                                      hlorun_error *err);

#ifdef __cplusplus
}
#endif

#endif
