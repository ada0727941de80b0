// Shardy's ops. They say where values lie, and leave what they are unchanged.
#include "read/mlir/site.h"

bool build_annotation(mlir_site *s) {
  memset(&s->attrs, 0, sizeof s->attrs);
  s->attrs.call.name = s->kind->name;
  s->attrs.others =
      mlir_keep_except(s->m, s->op.attributes, (const char *[]){"custom_call_schedule", NULL});
  return site_append(s, IR_ANNOTATION);
}

#define UNCHANGED(name) \
  { "sdy." name, build_identity, 1, MLIR_NO_OPCODE }

const mlir_op_kind mlir_sdy_kinds[] = {
    {"sdy.named_computation", build_inlined, IR_VARIADIC, MLIR_NO_OPCODE},
    {"sdy.reshard", build_annotation, 1, IR_ANNOTATION},
    {"sdy.sharding_constraint", build_annotation, 1, IR_ANNOTATION},
    {"sdy.sharding_group", build_annotation, 1, IR_ANNOTATION},
    UNCHANGED("all_gather"),
    UNCHANGED("all_reduce"),
    UNCHANGED("all_slice"),
    UNCHANGED("all_to_all"),
    UNCHANGED("collective_permute"),
    UNCHANGED("data_flow_edge"),
    UNCHANGED("func_data_flow_edge"),
    UNCHANGED("propagation_barrier"),
    UNCHANGED("reduce_scatter"),
    UNCHANGED("replicated_to_unreduced"),
    UNCHANGED("sharded_to_unreduced"),
    {0},
};
