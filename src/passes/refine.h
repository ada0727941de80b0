// Shape refinement: from an entry with dynamic shapes, and its arguments' shapes, to a static one.
//
// Arguments are counted with tuples flattened depth first, as pass_expand does. The source module
// is only read, so any number of threads may refine it at once.
#ifndef HLORUN_PASSES_REFINE_H
#define HLORUN_PASSES_REFINE_H

#include "ir/graph.h"

// The jax.global_constant through which a multi-platform export is told where it runs.
#define REFINE_PLATFORM_INDEX "_platform_index"

// A value for a dimension variable, or for another jax.global_constant.
typedef struct refine_constant {
  const char *name;
  int64_t value;
} refine_constant;

// What is known of an argument. Its element type is always the entry's.
typedef struct refine_argument {
  int rank;              // IR_DYNAMIC if unknown; 0 for a token
  const int64_t *dims;   // each is IR_DYNAMIC if unknown
  const void *contents;  // all the elements, row-major; or NULL
} refine_argument;

// What an entry asks of those who refine it.
typedef struct refine_needs {
  // Engines refuse the entry as it is: it reaches a dynamic type, a dynamic op, a shape assertion
  // or a platform index.
  bool refinement;
  int argument_count;
  const bool *contents;   // by argument: its value decides a shape, or feeds a shape assertion
  int platform_argument;  // the platform index, whose contents are needed too; or -1
  // The index that stands for the CPU, going by the custom calls that each index reaches; the
  // lowest, where they do not tell.
  int64_t cpu_platform;
  int constant_count;
  const char *const *constant_names;  // those that refine_apply_constants takes
} refine_needs;

// Takes linear time: in the module's size if it is static, else in the entry's with calls inlined.
// What `out` points to lives in `memory` or in `source`.
hlorun_status refine_find_needs(const ir_module *source, const ir_function *entry, arena *memory,
                                refine_needs *out, hlorun_error *err);

// Adds to `arguments`, one for each of the entry's, the sizes and contents that follow from the
// constants and from the sizes already there. Those start as the entry's own, or narrower. Sizes
// that do not follow stay unknown. New arrays live in `memory`; the old ones are not written to.
//
// An argument that is itself one of the constants, as the platform index is, gets its contents. An
// unknown name is HLORUN_NOT_FOUND, and a contradiction HLORUN_INVALID_ARGUMENT.
hlorun_status refine_apply_constants(const ir_module *source, const ir_function *entry,
                                     const refine_constant *constants, int constant_count,
                                     refine_argument *arguments, arena *memory, hlorun_error *err);

typedef struct refine_request {
  const ir_module *source;
  const ir_function *entry;
  // One for each argument, with its whole shape. Contents become constants, and the argument
  // stays in the signature, unused. Shapes and contents are copied.
  const refine_argument *arguments;
  // Optional, and only checked: the arguments must give the dimension variables these values.
  const refine_constant *constants;
  int constant_count;
} refine_request;

// Writes a module whose first function has the entry's name and marks, flattened arguments and
// results of static types, and no calls. CHLO ops and foreign custom calls are kept; any further
// functions are the computations of those. It refers to the source, which must outlive it. The
// caller frees `out`, also after a failure.
//
// Arguments that do not fit the entry's types or bounds, or that fail a shape assertion, are
// HLORUN_INVALID_ARGUMENT.
hlorun_status pass_refine(const refine_request *request, ir_module *out, hlorun_error *err);

#endif
