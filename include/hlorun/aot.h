// Ahead-of-time compilation to C source. The conventions of hlorun.h hold here too.
#ifndef HLORUN_AOT_H
#define HLORUN_AOT_H

#include "hlorun/hlorun.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hlorun_aot hlorun_aot;  // a C file and its header

// A file holds code for one or more of these. The preprocessor picks the first that the compiler's
// flags allow, or else the last.
typedef enum hlorun_aot_target {
  HLORUN_AOT_AVX512 = 1,
  HLORUN_AOT_AVX2 = 2,
  HLORUN_AOT_SIMD128 = 4,  // the vector extensions of GCC and Clang, for NEON or SSE
  HLORUN_AOT_C99 = 8       // no extensions
} hlorun_aot_target;

typedef struct hlorun_aot_options {
  size_t struct_size;
  // Of the C function, and the start of all that the header declares. It is required, and must be
  // a C identifier. The source includes its header as "NAME.h".
  const char *name;
  const char *entry;  // as in hlorun_program_find_signature
  // Any of hlorun_aot_target. By default all, or just this processor's best if the program has
  // more than 4 MiB of constants, since each target packs them in its own way.
  uint64_t targets;
  // Positions in the program's signature of the arguments that NAME_prepare takes and packs, and
  // the function then does not.
  const size_t *bound;
  size_t bound_count;
} hlorun_aot_options;

// The entry's arguments must be static. To give shapes, or to embed weights that are arguments, go
// through hlorun_program_refine. A platform index is set as in hlorun_program_compile. Fails with
// HLORUN_UNSUPPORTED, naming the op, if one has no C form. `options` may not be NULL. The caller
// frees *out with hlorun_aot_free. Thread-safe.
HLORUN_API hlorun_status hlorun_aot_generate(hlorun_program *program,
                                             const hlorun_aot_options *options, hlorun_aot **out,
                                             hlorun_error *err);

// The texts of NAME.c and NAME.h, which end in a NUL and which `aot` owns. Thread-safe.
HLORUN_API const char *hlorun_aot_source(const hlorun_aot *aot);
HLORUN_API const char *hlorun_aot_header(const hlorun_aot *aot);

// Those of hlorun_aot_target that the source has code for. Thread-safe.
HLORUN_API uint64_t hlorun_aot_targets(const hlorun_aot *aot);

HLORUN_API void hlorun_aot_free(hlorun_aot *aot);  // accepts NULL

#ifdef __cplusplus
}
#endif

#endif
