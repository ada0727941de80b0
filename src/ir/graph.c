#include "ir/graph.h"

#include <string.h>

ir_function *ir_find_function(const ir_module *module, const char *name) {
  for (int i = 0; i < module->functions.count; i++)
    if (strcmp(module->functions.items[i]->name, name) == 0) return module->functions.items[i];
  return NULL;
}
