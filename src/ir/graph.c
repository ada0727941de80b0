#include "ir/graph.h"

#include <string.h>

ir_function *ir_find_function(const ir_module *module, const char *name) {
  for (int i = 0; i < module->functions.count; i++)
    if (strcmp(module->functions.items[i]->name, name) == 0) return module->functions.items[i];
  return NULL;
}

void ir_share_module_attributes(ir_module *to, const ir_module *from) {
  to->name = from->name;
  to->others = from->others;
  to->declarations = from->declarations;
}

void ir_link_last(ir_region *region, ir_op *op) {
  op->previous = region->last;
  *(region->last ? &region->last->next : &region->first) = op;
  region->last = op;
}

void ir_unlink(ir_region *region, const ir_op *op) {
  *(op->previous ? &op->previous->next : &region->first) = op->next;
  *(op->next ? &op->next->previous : &region->last) = op->previous;
}

int ir_taken_branch(const ir_op *op, int64_t selector) {
  if (op->opcode == IR_IF) return !selector;
  return selector >= 0 && selector < op->region_count ? (int)selector : op->region_count - 1;
}

bool ir_any_tuple(int count, ir_value *const *values) {
  for (int i = 0; i < count; i++)
    if (values[i]->type->kind == IR_TUPLE_TYPE) return true;
  return false;
}

const ir_attr *ir_backend_config(const ir_op *op) {
  const ir_attr *config = ir_attr_get(op->attrs.others, "mhlo.backend_config");
  return config ? config : ir_attr_get(op->attrs.others, "backend_config");
}

const char *ir_constraint_name(ir_constraint constraint) {
  static const char *const names[] = {"none", "rank", "shape", "value"};
  return names[constraint];
}
