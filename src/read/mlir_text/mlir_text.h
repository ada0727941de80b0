// Reads StableHLO, CHLO and MHLO in MLIR's text form.
#ifndef HLORUN_READ_MLIR_TEXT_MLIR_TEXT_H
#define HLORUN_READ_MLIR_TEXT_MLIR_TEXT_H

#include "ir/graph.h"

// `file` may be NULL, and otherwise lives as long as the module.
hlorun_status read_mlir_text(ir_module *module, const char *text, size_t size, const char *file,
                             hlorun_error *err);

#endif
