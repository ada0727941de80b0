// What jax.export's Exported.serialize() writes: a portable artifact, and facts about its `main`.
#ifndef HLORUN_READ_JAX_EXPORT_JAX_EXPORT_H
#define HLORUN_READ_JAX_EXPORT_JAX_EXPORT_H

#include "read/source.h"

bool is_jax_export(byte_reader bytes);  // also of one that is cut short
hlorun_status read_jax_export(ir_module *module, program_source *source, hlorun_error *err);

#endif
