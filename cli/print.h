// Types and engines, for people to read.
#ifndef HLORUN_CLI_PRINT_H
#define HLORUN_CLI_PRINT_H

#include <stdio.h>

#include "hlorun/hlorun.h"

// A line such as `argument 0 ("x"): tensor<2xf32>`, which ends with `note`.
void print_port(FILE *to, const char *noun, size_t index, const hlorun_tensor_info *info,
                const char *note);

const char *engine_name(hlorun_engine engine);

#endif
