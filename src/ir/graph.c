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

const ir_attr *ir_backend_config(const ir_op *op) {
  const ir_attr *config = ir_attr_get(op->attrs.others, "mhlo.backend_config");
  return config ? config : ir_attr_get(op->attrs.others, "backend_config");
}

const char *ir_constraint_name(ir_constraint constraint) {
  static const char *const names[] = {"none", "rank", "shape", "value"};
  return names[constraint];
}
