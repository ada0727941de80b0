// Attributes for which the graph has no field. Their names must be literals, or in the module.
#ifndef HLORUN_BUILDER_ATTRIBUTES_H
#define HLORUN_BUILDER_ATTRIBUTES_H

#include "builder/builder.h"

void set_attribute(hlorun_builder *b, ir_attrs *attrs, const char *name, ir_attr value);

ir_attr integer_attribute(hlorun_dtype dtype, int64_t value);
ir_attr string_attribute(hlorun_builder *b, const char *text);
// dense<...> of i64.
ir_attr integers_attribute(hlorun_builder *b, int rank, const int64_t *dims, const int64_t *items);
// An array, a dictionary or a struct, whose items the caller fills in; NULL after a failure.
ir_attr *list_attribute(hlorun_builder *b, ir_attr_kind kind, size_t count, ir_attr *out);
ir_attr named_attribute(const char *name, ir_attr value);

ir_attr take_dictionary(hlorun_builder *b, size_t count, const hlorun_named_value *entries);
// `extra` more are left for the caller to fill in.
const ir_type **take_result_types(hlorun_builder *b, size_t count, const hlorun_result_type *shapes,
                                  int extra, bool dynamic);

#endif
