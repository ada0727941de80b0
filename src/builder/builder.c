// Builders, their handles and their errors.
#include "builder/builder.h"

#include "api/client.h"

enum { MAX_TUPLE_DEPTH = 32, MAX_TUPLE_WEIGHT = 1 << 16 };

static hlorun_builder *start_builder(family *f, hlorun_builder *b, hlorun_builder *parent,
                                     const char *name) {
  *b = (hlorun_builder){.family = f, .parent = parent};
  b->name = name ? arena_copy_string(&f->t.scratch, name, strlen(name)) : NULL;
  if (name && !b->name) ir_fail_no_memory(ir(b));
  b->region = ir_new_region(ir(b), 0, NULL);
  return is_ok(b) ? b : NULL;
}

hlorun_status hlorun_builder_create(hlorun_client *client, const char *name, hlorun_builder **out,
                                    hlorun_error *err) {
  static const translation copying = {NULL, translate_copy};
  static atomic_uint last_serial;
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  family *f = client_new_handle(client, sizeof *f);
  if (!f) return FAIL_NO_MEMORY(err);
  f->client = client;
  f->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed);
  f->module.memory.allocator = client->context.allocator;
  translator_start(&f->t, &copying, &f->module, &f->module, &f->error);
  start_builder(f, &f->top, NULL, NULL);
  f->module.name = take_string(&f->top, name);
  if (!is_ok(&f->top)) {
    hlorun_builder_free(&f->top);
    return FAIL_NO_MEMORY(err);
  }
  *out = &f->top;
  return HLORUN_OK;
}

hlorun_builder *hlorun_builder_sub(hlorun_builder *b, const char *name) {
  if (!begin_op(b, __func__)) return NULL;
  hlorun_builder *sub = allocate_scratch(b, 1, sizeof *sub);
  return sub ? start_builder(b->family, sub, b, name) : NULL;
}

void hlorun_builder_free(hlorun_builder *b) {
  if (!b || b->parent) return;
  family *f = b->family;
  translator_finish(&f->t);
  arena_free(&f->module.memory);
  client_free_handle(f->client, f);
}

hlorun_status hlorun_builder_status(const hlorun_builder *b, hlorun_error *err) {
  REQUIRE(b, err);
  if (!is_ok(b) && err) *err = b->family->error;
  return ir(b)->status;
}

bool begin_op(hlorun_builder *b, const char *name) {
  CHECK(b && is_ok(b));
  ir(b)->region = b->region;
  ir(b)->loc = (ir_loc){.origin = name};
  b->family->operand_count = 0;
  for (const hlorun_builder *around = b; around; around = around->parent) {
    if (!around->root) continue;
    REFUSE(b, "the builder is finished; start another");
    return end_op(b);
  }
  return true;
}

// "hlorun_op_add(tensor<2xf32>, tensor<3xf32>) in "body": cause"
bool end_op(hlorun_builder *b) {
  family *f = b->family;
  ir_builder *core = ir(b);
  if (core->status == HLORUN_OK) return true;
  if (core->status == HLORUN_OUT_OF_MEMORY) return false;
  if (core->status == HLORUN_INVALID_INPUT) core->status = HLORUN_INVALID_ARGUMENT;
  hlorun_error cause = f->error;
  char *origin = strstr(cause.message, " (from hlorun_");
  if (origin) *origin = '\0';
  char types[SHOWN_OPERANDS * (sizeof(ir_type_name) + 2) + 8] = "";
  size_t used = 0;
  for (int i = 0; i < f->operand_count && i <= SHOWN_OPERANDS; i++)
    used += (size_t)snprintf(types + used, sizeof types - used, "%s%s", i ? ", " : "(",
                             i < SHOWN_OPERANDS ? TYPE_NAME(f->operand_types[i]) : "...");
  bool is_named = b->name != NULL;
  error_set(&f->error, core->status, NO_LOC, "%s%s%s%s%.100s%s: %s", core->loc.origin, types,
            used ? ")" : "", is_named ? " in \"" : "", is_named ? b->name : "",
            is_named ? "\"" : "", cause.message);
  return false;
}

void *allocate_scratch(hlorun_builder *b, size_t count, size_t size) {
  void *memory = is_ok(b) ? arena_allocate(&b->family->t.scratch, count, size) : NULL;
  if (!memory) ir_fail_no_memory(ir(b));
  return memory;
}

bool encloses(const hlorun_builder *outer, const hlorun_builder *inner) {
  while (inner && inner != outer) inner = inner->parent;
  return inner != NULL;
}

uint64_t make_handle(const hlorun_builder *b, int index) {
  return (uint64_t)b->family->serial << 32 | ((uint32_t)index + 1);
}

int handle_index(const hlorun_builder *b, uint64_t handle, int count) {
  uint32_t index = (uint32_t)handle - 1;
  return handle >> 32 == b->family->serial && index < (uint32_t)count ? (int)index : -1;
}

node *find_in_family(const hlorun_builder *b, hlorun_op op) {
  if (!b || b->family->top.root) return NULL;
  int index = handle_index(b, op.id, b->family->nodes.count);
  return index >= 0 ? b->family->nodes.items[index] : NULL;
}

node *find_node(const hlorun_builder *b, hlorun_op op) {
  node *found = find_in_family(b, op);
  return found && encloses(found->owner, b) ? found : NULL;
}

static const node *add_node(hlorun_builder *b, node made) {
  family *f = b->family;
  node *copy = allocate_scratch(b, 1, sizeof *copy);
  if (!copy) return NULL;
  *copy = made;
  copy->owner = b;
  copy->handle.id = make_handle(b, f->nodes.count);
  return TRANSLATOR_PUSH(&f->t, &f->nodes, copy) ? copy : NULL;
}

// The translator's map must have room for all values, whenever a computation is copied.
static bool grow_map(hlorun_builder *b) {
  family *f = b->family;
  if (f->module.value_count <= f->map_size) return true;
  int size = (int)min_i64(2 * (int64_t)f->module.value_count + 32, INT32_MAX);
  leaves *map = allocate_scratch(b, (size_t)size, sizeof *map);
  CHECK(map);
  memcpy(map, f->t.map, (size_t)f->map_size * sizeof *map);
  f->t.map = map;
  f->map_size = size;
  return true;
}

// A value maps to itself, so that the copies of a computation which uses it still do.
const node *leaf_node(hlorun_builder *b, ir_value *value) {
  translator *t = &b->family->t;
  if (!value || !is_ok(b) || !grow_map(b) || !translate_assign_one(t, value, 1, &value))
    return NULL;
  return add_node(b, (node){.flat = leaves_of(t, value), .member_count = -1, .weight = 1});
}

const node *tuple_node(hlorun_builder *b, size_t count, const node *const *members) {
  node made = {.member_count = (int)count, .depth = 1, .weight = 1, .members = members};
  value_list flat = {0};
  for (size_t i = 0; i < count && is_ok(b); i++) {
    made.depth = (int)max_i64(made.depth, members[i]->depth + 1);
    made.weight += members[i]->weight;
    if (made.depth > MAX_TUPLE_DEPTH || made.weight > MAX_TUPLE_WEIGHT)
      REFUSE(b, "a tuple may nest %d deep and hold %d members in all", MAX_TUPLE_DEPTH,
             MAX_TUPLE_WEIGHT);
    for (int j = 0; j < members[i]->flat.count; j++)
      if (!TRANSLATOR_PUSH(&b->family->t, &flat, members[i]->flat.items[j])) return NULL;
  }
  made.flat = (leaves){flat.items, flat.count};
  return is_ok(b) && grow_map(b) ? add_node(b, made) : NULL;
}

const node *node_like(hlorun_builder *b, const node *model, ir_value *const **values) {
  if (model->member_count < 0) return leaf_node(b, *(*values)++);
  const node **members = allocate_scratch(b, (size_t)model->member_count, sizeof(node *));
  for (int i = 0; members && i < model->member_count; i++)
    members[i] = node_like(b, model->members[i], values);
  return members ? tuple_node(b, (size_t)model->member_count, members) : NULL;
}

hlorun_op give_node(hlorun_builder *b, const node *result) {
  return end_op(b) && result ? result->handle : NO_OP;
}

hlorun_op give_value(hlorun_builder *b, ir_value *value) {
  return give_node(b, leaf_node(b, value));
}

hlorun_op give_tuple(hlorun_builder *b, int count, ir_value *const *values) {
  const node **members = allocate_scratch(b, (size_t)count, sizeof(node *));
  for (int i = 0; members && i < count; i++) members[i] = leaf_node(b, values[i]);
  return give_node(b, members ? tuple_node(b, (size_t)count, members) : NULL);
}

hlorun_op give_results(hlorun_builder *b, const ir_op *op) {
  if (op && op->result_count != 1) return give_tuple(b, op->result_count, op->results);
  return give_value(b, op ? op->results[0] : NULL);
}

hlorun_op give_like(hlorun_builder *b, const node *model, const ir_op *op) {
  if (!op || !model || op->result_count != model->flat.count) return give_results(b, op);
  return give_node(b, node_like(b, model, &(ir_value *const *){op->results}));
}
