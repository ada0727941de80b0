// Functions, with what exporters say of their arguments and results, and the module around them.
#include <stdio.h>

#include "read/mlir/site.h"

#define WRAPPED_ENTRY "_wrapped_jax_export_main"

// NULL unless it is a string that is not empty.
static const char *keep_text(mlir_builder *m, const ir_attr *attr) {
  if (!attr || !ir_attr_text(attr) || attr->length == 0) return NULL;
  const char *copy = arena_copy_string(&m->b.module->memory, attr->text, attr->length);
  if (!copy) ir_fail_no_memory(&m->b);
  return copy;
}

// From the first of the attributes in which exporters put a name. TensorFlow's is in an array.
static const char *read_name(mlir_builder *m, const ir_attr *attributes) {
  static const char *const keys[] = {"jax.arg_info",
                                     "jax.result_info",
                                     "tf_saved_model.index_path",
                                     "tf._user_specified_name",
                                     "iree.abi.name",
                                     "onnx.name",
                                     "mhlo.name"};
  const char *name = NULL;
  for (size_t i = 0; attributes && !name && i < COUNT_OF(keys); i++) {
    const ir_attr *attr = ir_attr_get(attributes, keys[i]);
    name = keep_text(m, attr && attr->count > 0 ? attr->items : attr);
  }
  return name;
}

static bool read_donation(mlir_builder *m, const ir_attr *attributes, int result_count,
                          ir_arg_info *info) {
  const ir_attr *alias = ir_attr_get(attributes, "tf.aliasing_output");
  info->donated = alias || ir_attr_int(ir_attr_get(attributes, "jax.buffer_donor"), 0);
  if (!alias) return true;
  int64_t result = ir_attr_int(alias, -1);
  if (result < 0 || result >= result_count) {
    mlir_point_at(m, alias->position);
    return ir_fail(&m->b, HLORUN_INVALID_INPUT,
                   "tf.aliasing_output names result %" PRId64 ", but the function has %d", result,
                   result_count);
  }
  info->aliased_result = (int)result;
  return true;
}

static bool read_constraint(mlir_builder *m, const ir_attr *attr, ir_constraint *out) {
  if (!attr) return true;
  for (*out = IR_BY_RANK; ir_attr_text(attr) && *out <= IR_BY_VALUE; (*out)++)
    if (strcmp(attr->text, ir_constraint_name(*out)) == 0) return true;
  mlir_point_at(m, attr->position);
  return ir_fail(&m->b, HLORUN_INVALID_INPUT,
                 "rt.constraint must be \"rank\", \"shape\" or \"value\"");
}

static const ir_attr *dictionary_at(const ir_attr *list, int index) {
  return list && index < list->count && list->items[index].kind == IR_ATTR_DICTIONARY
             ? &list->items[index]
             : NULL;
}

static bool describe_signature(mlir_builder *m, const ir_attr *attributes, ir_function *function) {
  static const char *const read_here[] = {"tf.aliasing_output",
                                          "jax.buffer_donor",
                                          "jax.global_constant",
                                          "rt.constraint",
                                          "jax.arg_info",
                                          "jax.result_info",
                                          NULL};
  const ir_region *body = function->body;
  for (int i = 0; i < body->arg_count; i++) {
    const ir_attr *marks = dictionary_at(ir_attr_get(attributes, "arg_attrs"), i);
    ir_arg_info *info = &function->arg_info[i];
    info->name = read_name(m, marks);
    info->global_constant = keep_text(m, ir_attr_get(marks, "jax.global_constant"));
    info->others = mlir_keep_except(m, marks, read_here);
    CHECK(read_donation(m, marks, body->result_count, info) &&
          read_constraint(m, ir_attr_get(marks, "rt.constraint"), &info->constraint));
  }
  for (int i = 0; i < body->result_count; i++) {
    const ir_attr *marks = dictionary_at(ir_attr_get(attributes, "res_attrs"), i);
    function->result_names[i] = read_name(m, marks);
    function->result_others[i] =
        mlir_keep_except(m, marks, (const char *[]){"jax.result_info", NULL});
  }
  return m->b.status == HLORUN_OK;
}

static bool register_function(mlir_builder *m, const ir_attr *attributes, ir_region *body,
                              ir_function **out) {
  static const char *const read_here[] = {
      "sym_name", "sym_visibility", "function_type", "type", "arg_attrs", "res_attrs", NULL};
  const ir_attr *symbol = ir_attr_get(attributes, "sym_name");
  const char *name = keep_text(m, symbol);
  if (!name) return ir_fail(&m->b, HLORUN_INVALID_INPUT, "this function has no sym_name");
  if (name_table_get(&m->functions, span_of(name))) {
    mlir_point_at(m, symbol->position);
    return ir_fail(&m->b, HLORUN_INVALID_INPUT, "@%.80s is already defined", name);
  }
  ir_function *function = *out = ir_add_function(&m->b, name, body);
  CHECK(function && (name_table_set(&m->scratch.memory, &m->functions, span_of(name), function) ||
                     ir_fail_no_memory(&m->b)));
  const char *visibility = ir_attr_text(ir_attr_get(attributes, "sym_visibility"));
  function->is_public =
      !visibility || (strcmp(visibility, "private") != 0 && strcmp(visibility, "nested") != 0);
  function->others = mlir_keep_except(m, attributes, read_here);
  return describe_signature(m, attributes, function);
}

ir_function *mlir_add_function(mlir_builder *m, const ir_attr *attributes, ir_region *body) {
  ir_function *function = NULL;
  return register_function(m, attributes, body, &function) ? function : NULL;
}

ir_region *mlir_external_body(mlir_builder *m, const ir_attr *attributes, int arg_count,
                              const ir_type *const *arg_types, int result_count,
                              const ir_type *const *result_types) {
  const char *name = keep_text(m, ir_attr_get(attributes, "sym_name"));
  ir_region *outer = m->b.region;
  ir_region *body = ir_new_region(&m->b, arg_count, arg_types);
  if (!body) return NULL;
  m->b.region = body;
  const ir_op *call =
      ir_append(&m->b, &(ir_op_spec){.opcode = IR_CUSTOM_CALL,
                                     .operand_count = arg_count,
                                     .operands = body->args,
                                     .result_count = result_count,
                                     .result_types = result_types,
                                     .attrs = {.call = {.name = name, .has_side_effect = true}}});
  m->b.region = outer;
  if (!call) return NULL;
  ir_set_results(&m->b, body, result_count, call->results);
  return body;
}

bool mlir_add_declaration(mlir_builder *m, span name, const ir_attr *attributes) {
  arena *memory = &m->b.module->memory;
  const ir_attr *kept = mlir_keep_except(m, attributes, (const char *[]){NULL});
  ir_attr entry = kept ? *kept : (ir_attr){.kind = IR_ATTR_DICTIONARY};
  entry.name = arena_copy_string(memory, name.start, name.length);
  CHECK((entry.name && LIST_PUSH(memory, &m->declarations, entry)) || ir_fail_no_memory(&m->b));
  return m->b.status == HLORUN_OK;
}

bool mlir_set_module_attributes(mlir_builder *m, const ir_attr *attributes) {
  m->b.module->name = keep_text(m, ir_attr_get(attributes, "sym_name"));
  m->b.module->others =
      mlir_keep_except(m, attributes, (const char *[]){"sym_name", "sym_visibility", NULL});
  return m->b.status == HLORUN_OK;
}

// A polymorphic export passes its arguments on, at most through a cast.
static void recover_names(ir_function *function, const ir_op *call) {
  for (int i = 0; i < call->operand_count; i++) {
    const ir_value *value = call->operands[i];
    if (ir_is(value, IR_CONVERT)) value = value->op->operands[0];
    const ir_arg_info *inner = &call->attrs.call.callee->arg_info[i];
    if (!value->op && !function->arg_info[value->index].name && !inner->global_constant)
      function->arg_info[value->index].name = inner->name;
  }
}

bool mlir_finish(mlir_builder *m) {
  ir_module *module = m->b.module;
  CHECK(mlir_resolve_references(m));
  for (int i = 0; i < module->functions.count; i++)
    for (const ir_op *op = module->functions.items[i]->body->first; op; op = op->next)
      if (op->opcode == IR_CALL &&
          span_starts_with(span_of(op->attrs.call.callee->name), WRAPPED_ENTRY))
        recover_names(module->functions.items[i], op);
  if (m->declarations.count == 0) return true;
  ir_attr *list = ir_allocate(&m->b, 1, sizeof *list);
  CHECK(list);
  *list = (ir_attr){
      .kind = IR_ATTR_ARRAY, .count = m->declarations.count, .items = m->declarations.items};
  module->declarations = list;
  return true;
}

char *mlir_origin(mlir_builder *m, span name, span file, int64_t line) {
  enum { LONGEST = 200 };
  // The ends of long paths say the most.
  int name_length = (int)min_i64((int64_t)name.length, LONGEST);
  int file_length = (int)min_i64((int64_t)file.length, LONGEST);
  char text[3 * LONGEST];
  int used = 0;
  if (file_length > 0)
    used = snprintf(text, sizeof text, "%.*s:%" PRId64, file_length,
                    file.start + file.length - file_length, line);
  if (name_length > 0)
    used += snprintf(text + used, sizeof text - (size_t)used, used ? " (%.*s)" : "%.*s",
                     name_length, name.start + name.length - name_length);
  if (used == 0) return NULL;
  char *origin = arena_copy_string(&m->b.module->memory, text, (size_t)used);
  if (!origin) ir_fail_no_memory(&m->b);
  return origin;
}
