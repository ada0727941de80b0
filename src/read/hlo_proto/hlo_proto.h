// HloModuleProto, bare or within an HloProto, an HloSnapshot or an HloUnoptimizedSnapshot.
#ifndef HLORUN_READ_HLO_PROTO_HLO_PROTO_H
#define HLORUN_READ_HLO_PROTO_HLO_PROTO_H

#include "read/source.h"

bool is_hlo_proto(byte_reader bytes);  // also of one that is cut short
hlorun_status read_hlo_proto(ir_module *module, program_source *source, hlorun_error *err);

#endif
