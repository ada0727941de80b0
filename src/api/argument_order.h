// Giving an entry function its arguments in the order, and under the names, that its callers know.
#ifndef HLORUN_API_ARGUMENT_ORDER_H
#define HLORUN_API_ARGUMENT_ORDER_H

#include "api/handle.h"
#include "base/digest.h"
#include "ir/graph.h"

// Checks what can be checked without the program, and mixes the arguments into its fingerprint.
hlorun_status argument_order_digest(const hlorun_load_options *options, digest *fingerprint,
                                    hlorun_error *err);

// Changes `main` in a module that was just read. `place` is what messages call it.
hlorun_status argument_order_apply(const hlorun_load_options *options, ir_module *module,
                                   const char *place, hlorun_error *err);

#endif
