// Copying with tuples flattened.
#ifndef HLORUN_PASSES_TUPLES_H
#define HLORUN_PASSES_TUPLES_H

#include "passes/translate.h"

// For translation.add_types.
bool add_flattened_types(translator *t, const ir_type *type, type_list *out);

// Translates `tuple` and `get_tuple_element`, which leave no op.
bool flatten_tuple_op(translator *t, const ir_op *op);

// As translate_spec, for an op that must still see its tuples whole, such as a custom call.
bool spec_with_tuples(translator *t, const ir_op *op, ir_op_spec *out);
// Takes apart the results of `made`, which may be NULL, and assigns them to those of `op`.
bool assign_flattened(translator *t, const ir_op *op, const ir_op *made);

#endif
