// Checks of the attributes that have no field, but on which running or compiling an op depends.
#include "read/mlir/site.h"

enum { MOST_PROCESSES = 1 << 20, TYPED_FFI_VERSION = 4 };

static bool check_precision(mlir_site *s) {
  const ir_attr *config = site_attribute(s, "precision_config");
  const ir_attr *algorithm = site_attribute(s, "algorithm");
  DEMAND(s, !config || (config->kind == IR_ATTR_ARRAY && config->count <= 2),
         "precision_config must list at most two precisions");
  for (int i = 0; config && i < config->count; i++) {
    const char *name = ir_attr_text(&config->items[i]);
    bool is_default = name && strcmp(name, "DEFAULT") == 0;
    DEMAND(s, is_default || (name && (strcmp(name, "HIGH") == 0 || strcmp(name, "HIGHEST") == 0)),
           "a precision must be DEFAULT, HIGH or HIGHEST");
    DEMAND(s, is_default || !algorithm, "with an algorithm, each precision must be DEFAULT");
  }
  for (int i = 0; algorithm && i < algorithm->count; i++) {
    const ir_attr *member = &algorithm->items[i];
    DEMAND_AT(s, member, member->dtype == HLORUN_BOOL || ir_attr_int(member, 1) > 0,
              "the algorithm's counts must be positive");
  }
  return true;
}

// XLA convolves any two types, and StableHLO only two kinds of f8.
static bool check_convolved_types(mlir_site *s) {
  if (s->op.operand_count < 2 || !span_starts_with(s->op.name, "stablehlo.")) return true;
  hlorun_dtype lhs = ir_type_expressed(site_type(s, 0));
  hlorun_dtype rhs = ir_type_expressed(site_type(s, 1));
  DEMAND(s,
         lhs == rhs || (dtype_is_float(lhs) && dtype_is_float(rhs) && dtype_size(lhs) == 1 &&
                        dtype_size(rhs) == 1),
         "expected the same element type, got %s and %s", TYPE_NAME(site_type(s, 0)),
         TYPE_NAME(site_type(s, 1)));
  return true;
}

// Gives a flag for each process, all clear.
static bool check_process_table(mlir_site *s, const ir_attr *table, bool **seen) {
  int64_t count = ir_attr_int_count(table);
  DEMAND(s,
         table->kind == IR_ATTR_TENSOR && table->type->rank == 2 && count >= 0 &&
             count <= MOST_PROCESSES,
         "%s must be a matrix of integers", table->name);
  *seen = mlir_scratch(s->m, count, sizeof(bool));
  return *seen != NULL;
}

static bool check_channel_use(mlir_site *s, ir_opcode opcode, const ir_attr *groups) {
  if (!site_attribute(s, "use_global_device_ids")) return true;
  int64_t channel = ir_attr_int(ir_attr_get(site_attribute(s, "channel_handle"), "handle"), 0);
  DEMAND(s, groups->type->count > 0,
         "with use_global_device_ids, replica_groups must not be empty");
  DEMAND(s, channel > (opcode == IR_ALL_GATHER ? -1 : 0),
         "use_global_device_ids needs a channel, got %" PRId64, channel);
  return true;
}

static bool check_replica_groups(mlir_site *s, ir_opcode opcode) {
  const ir_attr *groups = NULL;
  bool *seen = NULL;
  CHECK(site_require(s, "replica_groups", &groups));
  if (groups->kind == IR_ATTR_OPAQUE || groups->kind == IR_ATTR_STRUCT)
    return true;  // as axes of a mesh
  CHECK(check_process_table(s, groups, &seen) && check_channel_use(s, opcode, groups));
  bool may_be_ragged = opcode == IR_ALL_REDUCE || opcode == IR_COLLECTIVE_REDUCE;
  bool may_skip = opcode == IR_COLLECTIVE_BROADCAST;
  int64_t count = groups->type->count;
  int64_t members = 0;
  int64_t highest = -1;
  for (int64_t i = 0; i < count; i++) {
    int64_t id = ir_attr_int_at(groups, i);
    if (id == -1 && may_be_ragged) continue;
    DEMAND(s, id >= 0 && (id >= count || !seen[id]),
           "replica_groups holds %" PRId64 ", which is negative or repeated", id);
    if (id < count) seen[id] = true;
    members++;
    highest = max_i64(highest, id);
  }
  DEMAND(s, may_skip || highest < members,
         "replica_groups must hold each number from 0 to %" PRId64, highest);
  DEMAND(s,
         opcode != IR_ALL_TO_ALL || groups->type->dims[1] == 0 ||
             groups->type->dims[1] == s->attrs.collective.split_count,
         "the size of each replica group must be split_count");
  return true;
}

static bool check_pairs(mlir_site *s) {
  const ir_attr *pairs = NULL;
  CHECK(site_require(s, "source_target_pairs", &pairs) &&
        check_process_table(s, pairs, &(bool *){0}));
  DEMAND(s, pairs->type->dims[1] == 2, "source_target_pairs must have two columns, got %s",
         TYPE_NAME(pairs->type));
  int64_t highest = 0;
  for (int64_t i = 0; i < pairs->type->count; i++)
    highest = max_i64(highest, ir_attr_int_at(pairs, i));
  bool *seen = mlir_scratch(s->m, min_i64(highest, MOST_PROCESSES) + 1, 2 * sizeof(bool));
  CHECK(seen);
  for (int64_t i = 0; i < pairs->type->count; i++) {
    int64_t id = ir_attr_int_at(pairs, i);
    DEMAND(s, id >= 0 && id <= MOST_PROCESSES && !seen[2 * id + i % 2],
           "the %s %" PRId64 " is out of range or repeated", i % 2 ? "target" : "source", id);
    seen[2 * id + i % 2] = true;
  }
  return true;
}

// Whether `list` holds distinct dimensions of a tensor of this rank, none of them yet in `seen`.
static bool are_new_dimensions(const ir_attr *list, int rank, uint64_t *seen) {
  int64_t count = list ? ir_attr_int_count(list) : 0;
  for (int64_t i = 0; i < count; i++) {
    int64_t dimension = ir_attr_int_at(list, i);
    CHECK(dimension >= 0 && dimension < rank && !(*seen >> dimension & 1));
    *seen |= (uint64_t)1 << dimension;
  }
  return count >= 0;
}

static bool check_expansion_hints(mlir_site *s) {
  uint64_t seen = 0;
  int rank =
      s->op.operand_count > 0 && !site_type(s, 0)->unranked ? site_type(s, 0)->rank : IR_MAX_RANK;
  DEMAND(
      s,
      are_new_dimensions(site_attribute(s, "known_expanding_dimensions"), rank, &seen) &&
          are_new_dimensions(site_attribute(s, "known_nonexpanding_dimensions"), rank, &seen),
      "the known expanding and nonexpanding dimensions must be distinct dimensions of the operand");
  return true;
}

static bool check_layout(mlir_site *s, const ir_attr *layout, const ir_type *type) {
  SUPPORT(s, type->kind != IR_TUPLE_TYPE, "a tuple cannot have a layout");
  DEMAND(s,
         type->unranked || (ir_attr_int_count(layout) == type->rank &&
                            are_new_dimensions(layout, type->rank, &(uint64_t){0})),
         "the layout of %s must list each of its dimensions once", TYPE_NAME(type));
  return true;
}

static bool check_layout_count(mlir_site *s, const ir_attr *layouts, int count) {
  DEMAND(s, layouts->kind == IR_ATTR_ARRAY && layouts->count == count, "%s must list %d layout%s",
         layouts->name, count, count == 1 ? "" : "s");
  return true;
}

static bool check_layouts(mlir_site *s) {
  const ir_attr *operands = site_attribute(s, "operand_layouts");
  const ir_attr *results = site_attribute(s, "result_layouts");
  DEMAND(s, !operands == !results, "expected both operand_layouts and result_layouts, or neither");
  if (!operands) return true;
  ir_type all = {.member_count = s->op.result_count, .members = s->op.result_types};
  if (all.member_count == 1 && all.members[0]->kind == IR_TUPLE_TYPE) all = *all.members[0];
  CHECK(check_layout_count(s, operands, s->op.operand_count) &&
        check_layout_count(s, results, all.member_count));
  for (int i = 0; i < operands->count; i++)
    CHECK(check_layout(s, &operands->items[i], site_type(s, i)));
  for (int i = 0; i < results->count; i++)
    CHECK(check_layout(s, &results->items[i], all.members[i]));
  return true;
}

static bool follow_path(mlir_site *s, const ir_attr *path, const ir_type **type) {
  for (int64_t i = 0; i < ir_attr_int_count(path); i++) {
    int64_t index = ir_attr_int_at(path, i);
    DEMAND(s, index >= 0 && index < (*type)->member_count,
           "an alias names element %" PRId64 " of %s", index, TYPE_NAME(*type));
    *type = (*type)->members[index];
  }
  return true;
}

static bool check_aliases(mlir_site *s) {
  const ir_attr *aliases = site_attribute(s, "output_operand_aliases");
  ir_type all = {
      .kind = IR_TUPLE_TYPE, .member_count = s->op.result_count, .members = s->op.result_types};
  for (int i = 0; aliases && i < aliases->count; i++) {
    const ir_attr *alias = &aliases->items[i];
    int64_t index = ir_attr_int(ir_attr_get(alias, "operand_index"), -1);
    DEMAND(s, index >= 0 && index < s->op.operand_count,
           "an alias names operand %" PRId64 ", but there are %d", index, s->op.operand_count);
    const ir_type *operand = site_type(s, (int)index);
    const ir_type *result = all.member_count == 1 ? all.members[0] : &all;
    CHECK(follow_path(s, ir_attr_get(alias, "operand_tuple_indices"), &operand) &&
          follow_path(s, ir_attr_get(alias, "output_tuple_indices"), &result));
    DEMAND(s, ir_type_compatible(operand, result),
           "a result of type %s cannot alias an operand of type %s", TYPE_NAME(result),
           TYPE_NAME(operand));
  }
  return true;
}

static bool check_backend_config(mlir_site *s) {
  const ir_attr *config = site_attribute(s, "backend_config");
  bool is_typed = ir_attr_int(site_attribute(s, "api_version"), 1) == TYPED_FFI_VERSION;
  DEMAND(s,
         !config || config->kind == (is_typed ? IR_ATTR_DICTIONARY : IR_ATTR_STRING) ||
             (config->kind == IR_ATTR_STRING && config->length == 0),
         "backend_config must be a dictionary with api_version 4, and a string with any other");
  return true;
}

static bool check_feed_layout(mlir_site *s) {
  const ir_attr *layout = site_attribute(s, "layout");
  if (!layout || (layout->count == 0 && layout->kind == IR_ATTR_ARRAY)) return true;
  CHECK(check_layout_count(s, layout, s->op.result_count - 1));
  for (int i = 0; i < layout->count; i++)
    DEMAND(s, ir_attr_int_count(&layout->items[i]) >= 0, "each layout must be a list of integers");
  return true;
}

bool site_check_others(mlir_site *s, ir_opcode opcode) {
  switch (opcode) {
    case IR_CONVOLUTION:
    case IR_DYNAMIC_CONV: return check_convolved_types(s) && check_precision(s);
    case IR_DOT_GENERAL:
    case IR_RAGGED_DOT: return check_precision(s);
    case IR_ALL_GATHER:
    case IR_ALL_REDUCE:
    case IR_ALL_TO_ALL:
    case IR_COLLECTIVE_BROADCAST:
    case IR_COLLECTIVE_REDUCE:
    case IR_REDUCE_SCATTER: return check_replica_groups(s, opcode);
    case IR_COLLECTIVE_PERMUTE: return check_pairs(s);
    case IR_CUSTOM_CALL: return check_backend_config(s) && check_layouts(s) && check_aliases(s);
    case IR_DYNAMIC_BROADCAST_IN_DIM: return check_expansion_hints(s);
    case IR_INFEED: return check_feed_layout(s);
    default: return true;
  }
}
