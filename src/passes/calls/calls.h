// Custom calls in the graph: those that are built in become core ops and calls of LAPACK, and all
// others get a site.
#ifndef HLORUN_PASSES_CALLS_CALLS_H
#define HLORUN_PASSES_CALLS_CALLS_H

#include "calls/site.h"
#include "passes/linalg/linalg.h"

void decompose_custom_call(const decomposing *d);
void decompose_transfer(const decomposing *d);  // infeed, outfeed, send, recv
void decompose_rng(const decomposing *d);

bool is_builtin_target(const char *target);

// ---- For the files of this folder ----

// Records "custom call 'TARGET': message". Gives false.
bool refuse_call(const decomposing *d, const char *format, ...) PRINTF_LIKE(2, 3);

// A site with no aliases. NULL on failure.
call_site *new_site(ir_builder *b, call_kind kind, const char *target, int input_count,
                    int output_count);
ir_op *append_call(ir_builder *b, call_site *site, const array *inputs,
                   const ir_type *const *output_types, bool has_side_effect);

// Operand `i` with its dimensions in the order in which they are to lie in memory.
array operand_in_layout(const decomposing *d, int i);
// The reverse, for memory with as many elements as result `i`.
array result_from_layout(const decomposing *d, int i, array memory);

// NULL if the target is none of theirs.
decomposition *find_simple_target(const char *target);
decomposition *find_linalg_target(const char *name);

#endif
