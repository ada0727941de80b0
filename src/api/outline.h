// An entry function with the user's settings applied: all that is known of it before a call.
#ifndef HLORUN_API_OUTLINE_H
#define HLORUN_API_OUTLINE_H

#include "api/program.h"
#include "passes/refine.h"

typedef struct outline {
  ref_count refs;
  arena memory;
  hlorun_program *program;
  const hlorun_signature *entry;
  refine_argument *known;  // for each of the entry's arguments; those with contents are set
  refine_constant *constants;
  int constant_count;
  refine_needs needs;
  bool changes_entry;  // engines cannot take the entry as it is, or an argument is set
  // Without the arguments that are set. Its types are narrowed, and its constraints unresolved.
  hlorun_signature signature;
} outline;

// The options' arrays are checked, and their elements have this release's size.
hlorun_status outline_create(hlorun_program *program, const hlorun_compile_options *options,
                             outline **out, hlorun_error *err);
void outline_release(outline *o);  // accepts NULL

// Calls may differ in the argument's shape, or in a value that is compiled in.
static inline bool port_is_open(const port *p) {
  return p->constraint == HLORUN_BY_VALUE || !tensor_is_static(&p->info);
}

// A program with one static function, which has the outline's signature but for the types.
// `open` has an element for each position in that signature, and only open ones are read.
hlorun_status outline_refine(const outline *o, const refine_argument *open, hlorun_program **out,
                             hlorun_error *err);

// Reads "tensor<2x?xf32>", "2x?xf32" or "2x?". `out` refers to `dims`, and keeps its element type
// if the text has none.
bool parse_type_text(const char *text, int64_t dims[IR_MAX_RANK], hlorun_tensor_info *out);

#endif
