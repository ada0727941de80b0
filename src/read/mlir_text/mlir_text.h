// Reads StableHLO, CHLO and MHLO in MLIR's text form.
#ifndef HLORUN_READ_MLIR_TEXT_MLIR_TEXT_H
#define HLORUN_READ_MLIR_TEXT_MLIR_TEXT_H

#include "read/mlir/construct.h"

// `start.file` may be NULL, and otherwise lives as long as the module. `start.line` is the number
// of the text's first line, or 0 for 1.
hlorun_status read_mlir_text(ir_module *module, const char *text, size_t size, source_loc start,
                             hlorun_error *err);

// For formats that hold pieces of MLIR text. An attribute lives in the builder's scratch memory.
bool read_mlir_attribute(mlir_builder *m, span text, ir_attr *out);

#endif
