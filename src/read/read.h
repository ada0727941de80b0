// Loads a program, in whichever format its content shows.
#ifndef HLORUN_READ_READ_H
#define HLORUN_READ_READ_H

#include "base/file.h"
#include "ir/graph.h"

// Fills the empty `module`, which keeps no pointer into `bytes` or `file_name`. The bytes need no
// final NUL. `file_name` is for messages and may be NULL. The caller frees the module's arena,
// also after a failure. No function of a loaded module calls itself, directly or not.
hlorun_status read_program(ir_module *module, const void *bytes, size_t size, const char *file_name,
                           hlorun_error *err);
// The same. If the file is mapped, its constants are not in memory twice.
hlorun_status read_program_file(ir_module *module, const file_contents *file, const char *file_name,
                                hlorun_error *err);
// As file_map, but a folder is named for what it is.
hlorun_status open_program_file(const char *path, file_contents *out, hlorun_error *err);

#endif
