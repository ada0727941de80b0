// How many devices a program runs on.
#include <stdlib.h>

#include "pjrt/handover.h"

enum { MAX_DEVICES = 1 << 20 };

// The product of the numbers that follow each `mark`, up to the first "]".
static int64_t product_in(const char *text, const char *marks) {
  int64_t product = 1;
  for (; text && *text && *text != ']' && product <= MAX_DEVICES; text++)
    if (strchr(marks, *text))
      product *= max_i64(1, min_i64(strtoll(text + 1, NULL, 10), MAX_DEVICES));
  return product;
}

static int64_t partitions_in(const ir_attr *dictionary) {
  const char *sharding = ir_attr_text(ir_attr_get(dictionary, "mhlo.sharding"));
  return product_in(sharding ? strstr(sharding, "devices=[") : NULL, "[,");
}

static int64_t replicas_in(const ir_region *region) {
  int64_t count = 1;
  for (const ir_op *op = region->first; op; op = op->next) {
    const ir_attr *ids = ir_attr_get(op->attrs.others, "replica_groups");
    if (!ids) ids = ir_attr_get(op->attrs.others, "source_target_pairs");
    for (int64_t i = 0; i < ir_attr_int_count(ids); i++)
      count = max_i64(count, min_i64(ir_attr_int_at(ids, i), MAX_DEVICES) + 1);
    for (int i = 0; i < op->region_count; i++) count = max_i64(count, replicas_in(op->regions[i]));
  }
  return count;
}

// Exporters state the counts. In text that was written by hand, they follow from what it uses.
device_grid find_grid(const ir_module *module, const ir_function *entry) {
  int64_t partitions = 1, replicas = 1;
  int mesh_count = module->declarations ? module->declarations->count : 0;
  for (int i = 0; i < mesh_count; i++) {
    const ir_attr *mesh = ir_attr_get(&module->declarations->items[i], "mesh");
    partitions = max_i64(partitions, product_in(mesh ? mesh->text : NULL, "="));
  }
  for (int i = 0; i < entry->body->arg_count; i++)
    partitions = max_i64(partitions, partitions_in(entry->arg_info[i].others));
  partitions = ir_attr_int(ir_attr_get(module->others, "mhlo.num_partitions"), partitions);
  for (int i = 0; partitions == 1 && i < module->functions.count; i++)
    replicas = max_i64(replicas, replicas_in(module->functions.items[i]->body));
  replicas = ir_attr_int(ir_attr_get(module->others, "mhlo.num_replicas"), replicas);
  return (device_grid){(int)max_i64(1, min_i64(replicas, MAX_DEVICES)),
                       (int)max_i64(1, min_i64(partitions, MAX_DEVICES)), mesh_count > 0};
}
