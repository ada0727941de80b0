// The custom calls through which exporters write what StableHLO cannot say of dynamic shapes, and
// the shapes of all other custom calls.
#include "passes/decompose/decompose.h"
#include "passes/refine/refiner.h"

static bool check_counts(refiner *r, const ir_op *op, bool right) {
  for (int i = 0; i < op->operand_count; i++) right &= op->operands[i]->type->kind == IR_TENSOR;
  return right || REFUSE(r, "%s: it cannot take these %d operands and give %d results",
                         op_title(op), op->operand_count, op->result_count);
}

static bool check_assertion(refiner *r, const ir_op *op, ir_op_spec spec) {
  ir_ints holds, value;
  CHECK(check_counts(r, op, op->operand_count > 0 && op->result_count == 0) &&
        require_integers(r, op, spec.operands[0], 1, &holds));
  if (holds.items[0]) return true;
  int64_t *values = translator_allocate(&r->t, op->operand_count, sizeof *values);
  CHECK(values);
  for (int i = 1; i < op->operand_count; i++) {
    CHECK(require_integers(r, op, spec.operands[i], 1, &value));
    values[i - 1] = value.items[0];
  }
  return fail_assertion(builder_of(r), op, values, NULL);
}

// The same results from another op, which keeps only the first operands.
static ir_op_spec replacement(ir_op_spec spec, ir_opcode opcode, int operand_count) {
  spec.opcode = opcode;
  spec.operand_count = operand_count;
  spec.attrs = (ir_attrs){0};
  return spec;
}

static ir_region *refine_body(refiner *r, const ir_function *function) {
  type_list types = {0};
  const ir_region *body = function->body;
  if (!translate_types(&r->t, body->arg_count, body->args, &types)) return NULL;
  return refine_region(r, body, types.count, types.items, NULL, NULL);
}

static bool refine_reduce_window(refiner *r, const ir_op *op, ir_op_spec spec) {
  int count = 2 * op->result_count;
  ir_functions computations = op->attrs.call.computations;
  CHECK(check_counts(
      r, op, count > 0 && op->operand_count == count + WINDOW_OPERANDS && computations.count == 1));
  int rank = spec.operands[0]->type->rank;
  ir_value *const *lists = spec.operands + count;
  spec = replacement(spec, IR_REDUCE_WINDOW, count);
  ir_window *window = &spec.attrs.window;
  CHECK(require_sizes(r, op, lists[0], rank, &window->sizes) &&
        require_sizes(r, op, lists[1], rank, &window->strides) &&
        require_sizes(r, op, lists[2], rank, &window->base_dilations) &&
        require_sizes(r, op, lists[3], rank, &window->window_dilations) &&
        split_padding(r, op, lists[4], rank, window));
  ir_region *body = refine_body(r, computations.items[0]);
  spec.region_count = 1;
  spec.regions = &body;
  return body && refine_append(r, op, spec);
}

static bool refine_top_k(refiner *r, const ir_op *op, ir_op_spec spec) {
  ir_ints k;
  CHECK(check_counts(r, op, op->operand_count == 2) &&
        require_sizes(r, op, spec.operands[1], 1, &k));
  spec = replacement(spec, IR_TOP_K, 1);
  spec.attrs.k = k.items[0];
  return refine_append(r, op, spec);
}

static bool refine_random_bits(refiner *r, const ir_op *op, ir_op_spec spec) {
  static const char *const algorithms[] = {
      [IR_RNG_DEFAULT] = "DEFAULT", [IR_RNG_THREE_FRY] = "THREE_FRY", [IR_RNG_PHILOX] = "PHILOX"};
  CHECK(check_counts(r, op, op->operand_count == 2 && op->result_count == 2));
  const ir_type *types[] = {spec.operands[0]->type,
                            type_from_operand(r, op, spec.result_types[1], spec.operands[1])};
  const char *name = ir_attr_text(ir_attr_get(op->attrs.others, "rng_algorithm"));
  spec = replacement(spec, IR_RNG_BIT_GENERATOR, 1);
  spec.result_types = types;
  for (size_t i = 0; name && i < COUNT_OF(algorithms); i++) {
    spec.attrs.algorithm = (ir_rng_algorithm)i;
    if (strcmp(name, algorithms[i]) == 0) return refine_append(r, op, spec);
  }
  return REFUSE(r, "%s: rng_algorithm must be DEFAULT, THREE_FRY or PHILOX", op_title(op));
}

static bool refine_slice_to_dynamic(refiner *r, const ir_op *op, ir_op_spec spec) {
  CHECK(check_counts(r, op,
                     op->result_count == 1 && op->operand_count > 0 &&
                         op->operand_count == 1 + spec.operands[0]->type->rank));
  int64_t dims[IR_MAX_RANK];
  for (int d = 0; d < op->operand_count - 1; d++) {
    ir_ints size;
    CHECK(require_sizes(r, op, spec.operands[1 + d], 1, &size));
    dims[d] = min_i64(size.items[0], spec.operands[0]->type->dims[d]);
  }
  return refine_yield(r, op, resized(r, spec.operands[0], dims));
}

// Gives the operand at its bounds, and then its sizes.
static bool refine_pad_to_static(refiner *r, const ir_op *op, ir_op_spec spec) {
  type_list types = {0};
  value_list results = {0};
  CHECK(translate_types(&r->t, op->result_count, op->results, &types) &&
        check_counts(r, op, op->operand_count == 1));
  const ir_type *type = spec.operands[0]->type;
  CHECK(check_counts(r, op,
                     types.count == 1 + type->rank && types.items[0]->rank == type->rank &&
                         ir_type_is_static(types.items[0])));
  CHECK(TRANSLATOR_PUSH(&r->t, &results, resized(r, spec.operands[0], types.items[0]->dims)));
  for (int d = 0; d < type->rank; d++)
    CHECK(TRANSLATOR_PUSH(&r->t, &results,
                          integer_constant(r, HLORUN_I32, 0, (ir_ints){1, &type->dims[d]})));
  return translate_assign(&r->t, op->result_count, op->results, results.items);
}

static const ir_function *copy_computation(refiner *r, const ir_function *source) {
  if (r->computed[source->index]) return r->computed[source->index];
  ir_function *copy = ir_add_function(builder_of(r), source->name, refine_body(r, source));
  if (copy) copy->is_public = false;
  return r->computed[source->index] = copy;
}

static bool copy_computations(refiner *r, ir_functions *list) {
  const ir_function **copies = ir_allocate(builder_of(r), (size_t)list->count, sizeof(void *));
  CHECK(copies);
  for (int i = 0; i < list->count; i++) {
    copies[i] = copy_computation(r, list->items[i]);
    CHECK(copies[i]);
  }
  list->items = copies;
  return true;
}

// The operand whose shape a result is sure to have, or -1.
static int64_t operand_like(const ir_op *op, int result) {
  if (is_placement_mark(op)) return result;
  const ir_attr *aliases = ir_attr_get(op->attrs.others, "output_operand_aliases");
  for (int i = 0; aliases && i < aliases->count; i++) {
    const ir_attr *path = ir_attr_get(&aliases->items[i], "output_tuple_indices");
    if ((ir_attr_int_count(path) > 0 ? ir_attr_int_at(path, 0) : 0) == result)
      return ir_attr_int(ir_attr_get(&aliases->items[i], "operand_index"), -1);
  }
  return -1;
}

// `*leaf` counts the results so far, with tuples flattened.
static const ir_type *result_type(refiner *r, const ir_op *op, ir_value *const *operands,
                                  const ir_type *declared, int *leaf) {
  if (declared->kind == IR_TUPLE_TYPE) {
    const ir_type **members = translator_allocate(&r->t, declared->member_count, sizeof(void *));
    for (int i = 0; members && i < declared->member_count; i++)
      members[i] = result_type(r, op, operands, declared->members[i], leaf);
    return members ? ir_tuple_type(builder_of(r), declared->member_count, members) : NULL;
  }
  int result = (*leaf)++;
  if (ir_type_is_static(declared)) return declared;
  const ir_attr *list = shape_operand_list(op);
  bool is_listed = result < ir_attr_int_count(list);
  int64_t index = is_listed ? ir_attr_int_at(list, result) : operand_like(op, result);
  if (index < 0 || index >= op->operand_count) {
    ir_fail(builder_of(r), HLORUN_UNSUPPORTED,
            "nothing gives the shape of result %d of custom call '%s', %s; pass it as an operand, "
            "and list that in " SHAPE_OPERANDS,
            result, op_title(op), TYPE_NAME(declared));
    return NULL;
  }
  if (is_listed) return type_from_operand(r, op, declared, operands[index]);
  const ir_type *like = operands[index]->type;
  const ir_type *type = ir_with_shape(builder_of(r), declared, like->rank, like->dims);
  return check_fits(r, op, type, declared) ? type : NULL;
}

static bool set_attribute(refiner *r, const ir_attr **dictionary, ir_attr entry) {
  *dictionary = ir_attr_with(&builder_of(r)->module->memory, *dictionary, &entry);
  return *dictionary || ir_fail_no_memory(builder_of(r));
}

static bool drop_shape_operands(refiner *r, const ir_op *op, ir_op_spec *spec) {
  ir_builder *b = builder_of(r);
  const ir_attr *layouts = ir_attr_get(op->attrs.others, "operand_layouts");
  bool has_layouts =
      layouts && layouts->kind == IR_ATTR_ARRAY && layouts->count == op->operand_count;
  ir_attr *kept_layouts = ir_allocate(b, has_layouts ? (size_t)layouts->count : 0, sizeof(ir_attr));
  CHECK(kept_layouts);
  value_list kept = {0};
  for (int i = 0; i < spec->operand_count; i++) {
    if (is_shape_operand(op, i)) continue;
    if (has_layouts) kept_layouts[kept.count] = layouts->items[i];
    CHECK(TRANSLATOR_PUSH(&r->t, &kept, spec->operands[i]));
  }
  spec->operands = kept.items;
  spec->operand_count = kept.count;
  spec->attrs.others = ir_attr_without(&b->module->memory, spec->attrs.others, SHAPE_OPERANDS);
  if (!has_layouts) return true;
  ir_attr entry = *layouts;
  entry.items = kept_layouts;
  entry.count = kept.count;
  return set_attribute(r, &spec->attrs.others, entry);
}

// `spec` may lack some of the last operands.
static bool refine_foreign(refiner *r, const ir_op *op, ir_op_spec spec) {
  const ir_type **types = translator_allocate(&r->t, op->result_count, sizeof(ir_type *));
  CHECK(types);
  for (int i = 0, leaf = 0; i < op->result_count; i++) {
    types[i] = result_type(r, op, spec.operands, spec.result_types[i], &leaf);
    CHECK(types[i]);
  }
  spec.result_types = types;
  return (!shape_operand_list(op) || drop_shape_operands(r, op, &spec)) &&
         copy_computations(r, &spec.attrs.call.computations) && refine_append(r, op, spec);
}

static bool refine_approx_top_k(refiner *r, const ir_op *op, ir_op_spec spec) {
  int count = 2 * op->result_count;
  const ir_attr *config = ir_backend_config(op);
  ir_ints k;
  CHECK(check_counts(r, op, op->operand_count > count) &&
        require_sizes(r, op, spec.operands[count], 1, &k));
  if (!config || config->kind != IR_ATTR_DICTIONARY)
    return REFUSE(r, "%s: expected a dictionary as mhlo.backend_config", op_title(op));
  const char *config_name = config->name;
  CHECK(set_attribute(
      r, &config,
      (ir_attr){.kind = IR_ATTR_INT, .dtype = HLORUN_I64, .name = "top_k", .integer = k.items[0]}));
  ir_attr entry = *config;
  entry.name = config_name;
  spec.operand_count = count;
  spec.attrs.call.name = "ApproxTopK";
  return set_attribute(r, &spec.attrs.others, entry) && refine_foreign(r, op, spec);
}

bool refine_custom_call(refiner *r, const ir_op *op, ir_op_spec spec) {
  switch (call_role_of(op)) {
    case CALL_ASSERTION: return check_assertion(r, op, spec);
    case CALL_REDUCE_WINDOW: return refine_reduce_window(r, op, spec);
    case CALL_TOP_K: return refine_top_k(r, op, spec);
    case CALL_RANDOM_BITS: return refine_random_bits(r, op, spec);
    case CALL_APPROX_TOP_K: return refine_approx_top_k(r, op, spec);
    case CALL_OPERAND_WRAPPER:
      return check_counts(r, op, op->operand_count > 0 && op->result_count == 1) &&
             refine_yield(r, op, spec.operands[0]);
    case CALL_SLICE_TO_DYNAMIC: return refine_slice_to_dynamic(r, op, spec);
    case CALL_PAD_TO_STATIC: return refine_pad_to_static(r, op, spec);
    default: return refine_foreign(r, op, spec);
  }
}
