// Loads a program, in whichever format its content shows.
#ifndef HLORUN_READ_READ_H
#define HLORUN_READ_READ_H

#include "ir/graph.h"

// Fills the empty `module`, which keeps no pointer into `bytes` or `file_name`. The bytes need no
// final NUL. `file_name` is for messages and may be NULL. The caller frees the module's arena,
// also after a failure. No function of a loaded module calls itself, directly or not.
hlorun_status read_program(ir_module *module, const void *bytes, size_t size, const char *file_name,
                           hlorun_error *err);

#endif
