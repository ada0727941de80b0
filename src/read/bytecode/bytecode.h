// StableHLO portable artifacts: MLIR bytecode in the versioned dialect VHLO.
#ifndef HLORUN_READ_BYTECODE_BYTECODE_H
#define HLORUN_READ_BYTECODE_BYTECODE_H

#include "read/source.h"

bool is_bytecode(byte_reader bytes);
// `artifact` is all of the source, or a part of it.
hlorun_status read_bytecode(ir_module *module, program_source *source, byte_reader artifact,
                            hlorun_error *err);

#endif
