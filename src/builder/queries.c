// What can be asked of an op.
#include "api/tensor_info.h"
#include "builder/builder.h"

hlorun_builder *hlorun_builder_innermost(hlorun_builder *b, hlorun_op x) {
  const node *found = find_in_family(b, x);
  return found && encloses(b, found->owner) ? found->owner : b;
}

static const ir_type *queried_type(const hlorun_builder *b, hlorun_op x) {
  const node *found = find_node(b, x);
  return found && found->member_count < 0 ? found->flat.items[0]->type : NULL;
}

const hlorun_tensor_info *hlorun_op_info(hlorun_builder *b, hlorun_op x) {
  const ir_type *type = queried_type(b, x);
  if (!type) return NULL;
  node *found = find_node(b, x);
  if (!found->info) found->info = ARENA_NEW(&b->family->t.scratch, hlorun_tensor_info);
  if (found->info) *found->info = tensor_info_of_type(type, "");
  return found->info;
}

hlorun_dtype hlorun_op_dtype(hlorun_builder *b, hlorun_op x) {
  const ir_type *type = queried_type(b, x);
  return type ? type->dtype : HLORUN_DTYPE_NONE;
}

int hlorun_op_rank(hlorun_builder *b, hlorun_op x) {
  const ir_type *type = queried_type(b, x);
  return type ? type->rank : -1;
}

static int64_t query_dimension(const ir_type *type, int64_t axis, bool bound) {
  if (!type || axis < -type->rank || axis >= type->rank) return -1;
  if (axis < 0) axis += type->rank;
  return bound ? ir_type_limit(type, axis) : type->dims[axis];
}

int64_t hlorun_op_size(hlorun_builder *b, hlorun_op x, int64_t axis) {
  return query_dimension(queried_type(b, x), axis, false);
}

int64_t hlorun_op_bound(hlorun_builder *b, hlorun_op x, int64_t axis) {
  return query_dimension(queried_type(b, x), axis, true);
}

ptrdiff_t hlorun_op_tuple_size(hlorun_builder *b, hlorun_op x) {
  const node *found = find_node(b, x);
  return found ? found->member_count : -1;
}
