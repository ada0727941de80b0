// Counts the ops and custom calls that a module uses.
#ifndef HLORUN_API_USAGE_H
#define HLORUN_API_USAGE_H

#include "hlorun/hlorun.h"
#include "ir/graph.h"

typedef LIST(hlorun_usage) usage_list;

// Fills the empty `out`, in the module's arena and in order of first use.
hlorun_status usage_count(ir_module *module, usage_list *out, hlorun_error *err);

#endif
