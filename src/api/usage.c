#include "api/usage.h"

#include <string.h>

// Entries are numbered from 1 in these tables, so that 0 is an empty place.
typedef struct counter {
  arena *memory;
  usage_list *entries;
  int by_opcode[IR_OPCODE_COUNT];
  int *by_target;  // a hash table, at most half full
  size_t table_size;
} counter;

static int *place_of_target(const counter *c, const char *target) {
  uint64_t hash = 0;
  for (const char *letter = target; *letter; letter++) hash = hash_mix(hash, (uint8_t)*letter);
  for (;; hash++) {
    int *place = &c->by_target[hash & (c->table_size - 1)];
    if (*place == 0 || strcmp(c->entries->items[*place - 1].target, target) == 0) return place;
  }
}

static bool make_room_for_target(counter *c) {
  if (2 * (size_t)c->entries->count < c->table_size) return true;
  c->table_size = (size_t)next_power_of_two(4 * (int64_t)c->entries->count + 4);
  c->by_target = ARENA_ARRAY(c->memory, int, c->table_size);
  if (!c->by_target) return false;
  for (int i = 0; i < c->entries->count; i++)
    if (c->entries->items[i].target) *place_of_target(c, c->entries->items[i].target) = i + 1;
  return true;
}

static bool count_op(counter *c, const ir_op *op) {
  const char *target = op->opcode == IR_CUSTOM_CALL ? op->attrs.call.name : NULL;
  if (target && !make_room_for_target(c)) return false;
  int *place = target ? place_of_target(c, target) : &c->by_opcode[op->opcode];
  if (*place == 0) {
    if (!LIST_PUSH(c->memory, c->entries, (hlorun_usage){ir_opcode_name(op->opcode), target, 0}))
      return false;
    *place = c->entries->count;
  }
  c->entries->items[*place - 1].count++;
  return true;
}

static bool count_region(counter *c, const ir_region *region) {
  for (const ir_op *op = region->first; op; op = op->next) {
    if (!count_op(c, op)) return false;
    for (int i = 0; i < op->region_count; i++)
      if (!count_region(c, op->regions[i])) return false;
  }
  return true;
}

hlorun_status usage_count(ir_module *module, usage_list *out, hlorun_error *err) {
  counter c = {.memory = &module->memory, .entries = out};
  for (int i = 0; i < module->functions.count; i++)
    if (!count_region(&c, module->functions.items[i]->body)) return FAIL_NO_MEMORY(err);
  return HLORUN_OK;
}
