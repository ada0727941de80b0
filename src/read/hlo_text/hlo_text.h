// HLO text, as JAX prints it and as XLA dumps it, before optimization or after.
#ifndef HLORUN_READ_HLO_TEXT_HLO_TEXT_H
#define HLORUN_READ_HLO_TEXT_HLO_TEXT_H

#include "read/source.h"

bool is_hlo_text(byte_reader text);
hlorun_status read_hlo_text(ir_module *module, program_source *source, hlorun_error *err);

#endif
