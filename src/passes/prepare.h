// Finds the work that is the same in every call, so that it can be done once, when compiling.
#ifndef HLORUN_PASSES_PREPARE_H
#define HLORUN_PASSES_PREPARE_H

#include "passes/regions.h"

// Lists the values of a simplified function that depend only on constants and bound arguments, and
// that the rest of it uses. `bound` may be NULL. False if memory runs out.
bool find_prepared_values(arena *memory, const ir_module *module, const void *const *bound,
                          value_list *out);

// Makes each of those values a constant with the given contents, and drops what is then dead.
hlorun_status substitute_prepared_values(arena *memory, ir_module *module, value_list values,
                                         void *const *contents, hlorun_error *err);

#endif
