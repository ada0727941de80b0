// From the model to the graph. Tuples are taken apart on the way, and layouts are dropped: every
// value is in its logical order, which only a bitcast and a custom call can tell.
#ifndef HLORUN_READ_HLO_CONVERT_H
#define HLORUN_READ_HLO_CONVERT_H

#include "read/hlo/model.h"

typedef struct value_list {
  int count;
  ir_value *const *items;
} value_list;

typedef struct converter {
  hlo_module *h;
  ir_builder *b;
  int depth;       // of computations
  int64_t budget;  // a computation is converted for each use, so few could make very many ops
} converter;

// An instruction that is being converted.
typedef struct conversion {
  converter *c;
  hlo_instruction instruction;  // a copy, whose shape is that of the results to make
  value_list operands;          // their leaves
  value_list results;
} conversion;

// convert.c
bool hlo_convert_module(hlo_module *h);
// Appends the computation's ops to the builder's region.
bool hlo_inline_computation(converter *c, const hlo_computation *computation, value_list args,
                            value_list *results);
// A region that takes the leaves of the parameters.
ir_region *hlo_make_region(converter *c, const hlo_computation *computation);
// The name of a private function that runs the computation.
bool hlo_make_callee(converter *c, hlo_computation *computation, ir_attr *out);

// forms.c
bool hlo_convert_instruction(conversion *v);
bool hlo_check_counts(conversion *v, int operands, int results);  // all of them arrays
// The op, with the instruction's attributes and its shape's leaves as result types.
bool hlo_build_named(conversion *v, const char *op, value_list operands, int region_count,
                     ir_region *const *regions);
bool hlo_convert_to_zeros(conversion *v);
bool hlo_give_value(conversion *v, ir_value *value);
bool hlo_set_attribute(conversion *v, const char *name, ir_attr value);
bool hlo_keep_attributes(conversion *v, const char *names);  // a list of words

// expansions.c
bool hlo_convert_bitcast(conversion *v);
bool hlo_convert_top_k(conversion *v, bool largest);
bool hlo_convert_shuffle(conversion *v);
bool hlo_convert_rng(conversion *v);
bool hlo_convert_rng_state(conversion *v);
bool hlo_convert_dynamic_reshape(conversion *v);
bool hlo_convert_all_to_all(conversion *v);
bool hlo_convert_scaled_dot(conversion *v);

// custom_calls.c
bool hlo_convert_custom_call(conversion *v);

// gpu_libraries.c
// Leaves the results empty if the call is not one of those.
bool hlo_convert_library_call(conversion *v, span target);

#endif
