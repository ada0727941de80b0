// What every reader guarantees of calls, so that later walks over a module may recurse.
#ifndef HLORUN_READ_CALL_GRAPH_H
#define HLORUN_READ_CALL_GRAPH_H

#include "ir/graph.h"

// Regions and calls, counted together.
enum { READ_MAX_NESTING = 128 };

// Refuses recursion, and nesting beyond the limit.
hlorun_status check_call_graph(const ir_module *module, hlorun_error *err);

#endif
