// Graph rewrites. Each writes a module with one function, which refers to the types and constants
// of its source: the source must outlive it. The caller frees `out`, also after a failure.
#ifndef HLORUN_PASSES_PASSES_H
#define HLORUN_PASSES_PASSES_H

#include "ir/graph.h"

// Leaves only what engines run: core ops on static tensors, with no call, composite, token,
// tuple, barrier or `if`. Tuples among the entry's arguments and results are flattened, depth
// first. Dynamic shapes must have been refined. Custom calls are left with sites to bind.
hlorun_status pass_expand(const ir_module *source, const ir_function *entry, ir_module *out,
                          hlorun_error *err);
// The same, but keeps the `fft` ops that the CPU compiler has a step for.
hlorun_status pass_expand_for_compiler(const ir_module *source, const ir_function *entry,
                                       ir_module *out, hlorun_error *err);

// These two change an expanded module's function in place. Its arguments and results keep their
// bytes, though not their types. Only custom calls, fft and select_and_scatter still see complex
// numbers after the first, and only custom calls see narrow types after the second.
hlorun_status pass_split_complex(ir_module *module, hlorun_error *err);
hlorun_status pass_widen_narrow(ir_module *module, hlorun_error *err);

// Runs all of the above, and also folds constants, merges equal ops, simplifies and drops dead
// code.
hlorun_status pass_optimize(const ir_module *source, const ir_function *entry, ir_module *out,
                            hlorun_error *err);

#endif
