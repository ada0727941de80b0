// Tensor and weight files, in the separate libhlorun_io. The conventions of hlorun.h hold here too,
// except that only tensors come from the client's memory hooks: a file's table of contents comes
// from malloc, which zlib and the JSON parser use too.
#ifndef HLORUN_IO_H
#define HLORUN_IO_H

#include "hlorun/hlorun.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Single tensors ----

// Reads a NumPy .npy file of any version, byte order and layout. NumPy saves a type that it lacks
// as raw bytes: `raw_dtype` says what those hold, if its size fits. Otherwise, or with
// HLORUN_DTYPE_NONE, two raw bytes are bf16. The caller frees *out with hlorun_buffer_free.
// Thread-safe.
HLORUN_API hlorun_status hlorun_npy_read(hlorun_client *client, const char *path,
                                         hlorun_dtype raw_dtype, hlorun_buffer **out,
                                         hlorun_error *err);

// Waits for a pending buffer, and writes a .npy file. It appears whole or not at all: a failure
// keeps any old file at `path`. A link is followed, and a pipe or a device is written in place.
// Thread-safe.
HLORUN_API hlorun_status hlorun_npy_write(const hlorun_buffer *buffer, const char *path,
                                          hlorun_error *err);

// Reads the tensor for an argument from a file of any kind, found by content: a .npy file; a weight
// file that holds one tensor, or one with the argument's name; or bare elements, row-major in the
// host's byte order, which take the argument's type. The size of such a file settles one dynamic
// dimension. Other files keep their own type, which a call checks. The caller frees *out with
// hlorun_buffer_free. Thread-safe.
HLORUN_API hlorun_status hlorun_argument_read(hlorun_client *client, const char *path,
                                              const hlorun_tensor_info *argument,
                                              hlorun_buffer **out, hlorun_error *err);

// ---- Weights ----

typedef struct hlorun_weights hlorun_weights;  // named tensors in files, each read on demand

// Reads the table of contents of a .npz file, a safetensors file, the JSON index of sharded
// safetensors, or a folder that holds an index, or else safetensors, .npy or .npz files. The
// files must not change while *out, or a buffer read from it, lives. The caller frees *out with
// hlorun_weights_free. Thread-safe.
HLORUN_API hlorun_status hlorun_weights_open(const char *path, hlorun_weights **out,
                                             hlorun_error *err);

// Adds the entries of another such path, in place of any with the same names. A failure leaves
// `weights` as it was. No other thread may use `weights` meanwhile.
HLORUN_API hlorun_status hlorun_weights_add(hlorun_weights *weights, const char *path,
                                            hlorun_error *err);

// Accepts NULL. Buffers that were read from it stay usable.
HLORUN_API void hlorun_weights_free(hlorun_weights *weights);

// The entries, sorted by name with all separators alike; NULL past the last. One whose element type
// the file does not tell, or that hlorun lacks, has HLORUN_DTYPE_NONE. `weights` owns them until it
// is added to. Thread-safe.
HLORUN_API size_t hlorun_weights_count(const hlorun_weights *weights);
HLORUN_API const hlorun_tensor_info *hlorun_weights_info(const hlorun_weights *weights,
                                                         size_t index);

// Reads the entry of this name, in which ".", "/" and brackets are all the same separator.
// Safetensors are mapped into memory, not copied; writing to the buffer never changes the file. The
// caller frees *out with hlorun_buffer_free. Thread-safe.
HLORUN_API hlorun_status hlorun_weights_read(const hlorun_weights *weights, hlorun_client *client,
                                             const char *name, hlorun_buffer **out,
                                             hlorun_error *err);

typedef enum hlorun_weights_flag {
  HLORUN_WEIGHTS_ALLOW_EXTRA = 1,  // entries that no argument takes are no error
  HLORUN_WEIGHTS_COUNT_INPUTS = 2  // `input_count` is set
} hlorun_weights_flag;

typedef struct hlorun_weights_options {
  size_t struct_size;
  uint64_t flags;  // any of hlorun_weights_flag
  // Arguments that stay inputs whatever the files hold. A name stands for all that lies under it:
  // "state" covers state['step'].
  const char *const *input_names;
  size_t input_name_count;
  // How many arguments calls will pass, tokens aside. If more are left, they are missing.
  size_t input_count;
} hlorun_weights_options;

// Binds each argument that has an entry, as hlorun_function_bind_buffers does. `client` is the
// function's. The argument params['a']['w'] takes the entry "params.a.w", or else "a.w" or "a/w".
// One without an entry stays an input, but is missing if others under the same first name have one.
// Missing, extra and misshapen entries are reported together, as HLORUN_INVALID_INPUT. The caller
// frees *out with hlorun_function_free, and may free `weights` at once. Thread-safe.
HLORUN_API hlorun_status hlorun_weights_bind(const hlorun_weights *weights, hlorun_client *client,
                                             hlorun_function *function,
                                             const hlorun_weights_options *options,
                                             hlorun_function **out, hlorun_error *err);

// Pairs and checks as above, but only reads: for hlorun_argument_setting, say. `out` has room for a
// buffer for each argument, and gets NULL for those that stay inputs. The caller frees the rest
// with hlorun_buffer_free. Thread-safe.
HLORUN_API hlorun_status hlorun_weights_read_arguments(const hlorun_weights *weights,
                                                       hlorun_client *client,
                                                       const hlorun_signature *signature,
                                                       const hlorun_weights_options *options,
                                                       hlorun_buffer **out, hlorun_error *err);

// ---- Exported folders ----

// Loads a folder that hlorun.export wrote, or torch_xla's save_as_stablehlo. The program's
// arguments are the model's inputs, in their Python order, and the weights that hlorun_weights_bind
// takes from *out_weights. From torch_xla the inputs come first, as "input_0", "input_1" and so on.
// The caller frees both. Thread-safe.
HLORUN_API hlorun_status hlorun_folder_load(hlorun_client *client, const char *folder,
                                            hlorun_program **out_program,
                                            hlorun_weights **out_weights, hlorun_error *err);

// Loads as above, compiles, and binds the weights: *out takes the model's inputs. The caller frees
// it with hlorun_function_free. Thread-safe.
HLORUN_API hlorun_status hlorun_folder_compile(hlorun_client *client, const char *folder,
                                               const hlorun_compile_options *options,
                                               hlorun_function **out, hlorun_error *err);

// Calls `function` on the sample inputs in a folder of hlorun.export, and compares with the results
// that the framework gave. Integers, infinities and NaNs must be equal. Other elements may be off
// by `tolerance` times the largest in their result; 0 takes the folder's own tolerances. A
// difference is HLORUN_CHECK_FAILED. *out_ratio, unless that is NULL, gets the largest such ratio.
// `client` is the function's. Thread-safe.
HLORUN_API hlorun_status hlorun_folder_verify(hlorun_client *client, const char *folder,
                                              hlorun_function *function, double tolerance,
                                              double *out_ratio, hlorun_error *err);

#ifdef __cplusplus
}
#endif

#endif
