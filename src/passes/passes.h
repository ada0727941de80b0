// Graph rewrites. Each writes a module with one function, which refers to the types and constants
// of its source: the source must outlive it. The caller frees `out`, also after a failure.
#ifndef HLORUN_PASSES_PASSES_H
#define HLORUN_PASSES_PASSES_H

#include "ir/graph.h"

// Leaves only what engines run: core ops on static tensors, with no call, composite, token,
// tuple, barrier or `if`. Tuples among the entry's arguments and results are flattened, depth
// first. Fails, naming the op, on a dynamic shape or an unknown custom call.
hlorun_status pass_expand(const ir_module *source, const ir_function *entry, ir_module *out,
                          hlorun_error *err);

// Expands as above, and also folds constants, merges equal ops, simplifies and drops dead code.
hlorun_status pass_optimize(const ir_module *source, const ir_function *entry, ir_module *out,
                            hlorun_error *err);

#endif
