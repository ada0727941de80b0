// Calls, composites and custom calls, and the ops that become custom calls.
#include "ir/verify.h"
#include "read/mlir/site.h"

// An op that names functions, which may be defined further on.
typedef struct mlir_reference {
  ir_op *op;
  const ir_attr *symbols;  // one, or a custom call's array
} mlir_reference;

// For the op that was appended last.
static bool refer(mlir_site *s, const ir_attr *symbols) {
  bool is_list = s->kind->opcode == IR_CUSTOM_CALL;
  for (int i = 0; i < (is_list ? symbols->count : 1); i++)
    DEMAND_AT(s, symbols, ir_attr_text(is_list ? &symbols->items[i] : symbols),
              "expected the name of a function, such as @f");
  mlir_reference *reference = mlir_scratch(s->m, 1, sizeof *reference);
  CHECK(reference);
  *reference = (mlir_reference){s->b->region->last, ir_attr_copy(&s->m->scratch.memory, symbols)};
  return (reference->symbols && LIST_PUSH(&s->m->scratch.memory, &s->m->references, reference)) ||
         ir_fail_no_memory(s->b);
}

// The callee may be defined further on, so the call is first built against a stand-in with the
// signature that the call shows. mlir_resolve_references then checks it against the real one.
static bool append_call(mlir_site *s, ir_opcode opcode, const char *attribute) {
  ir_builder scratch = {.module = &s->m->scratch, .err = s->b->err};
  ir_region *returned = ir_new_region(&scratch, s->op.result_count, s->op.result_types);
  CHECK(returned || ir_fail_no_memory(s->b));
  ir_region body = {.arg_count = s->op.operand_count,
                    .args = (ir_value **)s->op.operands,
                    .result_count = returned->arg_count,
                    .results = returned->args};
  ir_function stand_in = {.name = "", .body = &body};
  s->attrs.call.callee = &stand_in;
  bool appended = site_append_read(s, opcode);
  s->attrs.call.callee = NULL;
  CHECK(appended);
  s->b->region->last->attrs.call.callee = NULL;
  return refer(s, site_attribute(s, attribute));
}

static bool build_call(mlir_site *s) { return append_call(s, IR_CALL, "callee"); }

// MLIR does not ask that a custom call's computations exist. The names are then only kept.
static bool keep_unresolved(mlir_builder *m, const mlir_reference *reference) {
  ir_attrs *attrs = &reference->op->attrs;
  const ir_attr *symbols = ir_attr_copy(&m->b.module->memory, reference->symbols);
  attrs->call.computations.count = 0;
  attrs->others = symbols ? ir_attr_with(&m->b.module->memory, attrs->others, symbols) : NULL;
  return attrs->others || ir_fail_no_memory(&m->b);
}

static bool resolve(mlir_builder *m, const mlir_reference *reference) {
  ir_op *op = reference->op;
  const ir_attr *symbols = reference->symbols;
  for (int i = 0; i < symbols->count; i++) {
    const ir_function *function = name_table_get(&m->functions, span_of(symbols->items[i].text));
    if (!function) return keep_unresolved(m, reference);
    ((const ir_function **)op->attrs.call.computations.items)[i] = function;
  }
  if (op->opcode == IR_CUSTOM_CALL) return true;
  op->attrs.call.callee = name_table_get(&m->functions, span_of(symbols->text));
  m->b.loc = op->loc;
  if (!op->attrs.call.callee)
    return ir_fail(&m->b, HLORUN_INVALID_INPUT, "the function @%.80s is not defined",
                   symbols->text);
  m->b.status = ir_verify_op(op, &m->scratch, m->b.err);
  return m->b.status == HLORUN_OK;
}

bool mlir_resolve_references(mlir_builder *m) {
  for (int i = 0; i < m->references.count; i++)
    CHECK(m->b.status == HLORUN_OK && resolve(m, m->references.items[i]));
  return m->b.status == HLORUN_OK;
}

// Exporters wrap ops that StableHLO lacks. One with further operands or dynamic shapes stays so.
static ir_opcode wrapped_opcode(const mlir_site *s, const char *name) {
  static const struct {
    const char *name;
    ir_opcode wrapper, opcode;
  } wrapped[] = {
      {"chlo.erf", IR_COMPOSITE, IR_ERF},
      {"chlo.top_k", IR_COMPOSITE, IR_TOP_K},
      {"mhlo.erf", IR_CUSTOM_CALL, IR_ERF},
      {"mhlo.tan", IR_CUSTOM_CALL, IR_TAN},
      {"mhlo.topk", IR_CUSTOM_CALL, IR_TOP_K},
      {"cpu_lgamma_ffi", IR_CUSTOM_CALL, IR_LGAMMA},
      {"cu_lgamma_ffi", IR_CUSTOM_CALL, IR_LGAMMA},
      {"hip_lgamma_ffi", IR_CUSTOM_CALL, IR_LGAMMA},
      {"cpu_digamma_ffi", IR_CUSTOM_CALL, IR_DIGAMMA},
      {"cu_digamma_ffi", IR_CUSTOM_CALL, IR_DIGAMMA},
      {"hip_digamma_ffi", IR_CUSTOM_CALL, IR_DIGAMMA},
  };
  if (s->op.operand_count != 1 || s->op.result_count == 0) return IR_OPCODE_COUNT;
  const ir_type *result = s->op.result_types[0];
  for (size_t i = 0; i < COUNT_OF(wrapped); i++)
    if (wrapped[i].wrapper == s->kind->opcode && strcmp(wrapped[i].name, name) == 0 &&
        (wrapped[i].opcode != IR_TOP_K ||
         (result->rank > 0 && result->dims[result->rank - 1] != IR_DYNAMIC)))
      return wrapped[i].opcode;
  return IR_OPCODE_COUNT;
}

static bool unwrap(mlir_site *s, ir_opcode opcode) {
  memset(&s->attrs, 0, sizeof s->attrs);
  s->op.region_count = 0;
  if (opcode != IR_TOP_K) return site_append(s, opcode);
  const ir_type *result = s->op.result_types[0];
  ir_attr k = {.kind = IR_ATTR_INT, .name = "k", .integer = result->dims[result->rank - 1]};
  s->op.attributes = ir_attr_with(&s->m->scratch.memory, site_attribute(s, "mhlo.attributes"), &k);
  return (s->op.attributes || ir_fail_no_memory(s->b)) && build_top_k(s);
}

static bool is_namespaced(const char *name) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
  CHECK(strspn(name, letters) > 0 && strchr(name, '.') && name[strlen(name) - 1] != '.');
  for (; *name; name++) CHECK(strchr(letters, *name) || strchr("0123456789.$", *name));
  return true;
}

static bool build_composite(mlir_site *s) {
  CHECK(site_read_fields(s, IR_COMPOSITE));
  DEMAND(s, is_namespaced(s->attrs.call.name), "the name must be like 'dialect.op', got '%.80s'",
         s->attrs.call.name);
  ir_opcode opcode = wrapped_opcode(s, s->attrs.call.name);
  s->op.region_count = 0;  // the decomposition alone says what it gives
  return opcode != IR_OPCODE_COUNT ? unwrap(s, opcode)
                                   : append_call(s, IR_COMPOSITE, "decomposition");
}

static bool build_custom_call(mlir_site *s) {
  CHECK(site_read_fields(s, IR_CUSTOM_CALL));
  ir_opcode opcode = wrapped_opcode(s, s->attrs.call.name);
  if (opcode != IR_OPCODE_COUNT) return unwrap(s, opcode);
  if (strcmp(s->attrs.call.name, "Sharding") == 0 && s->op.operand_count == 1)
    return build_annotation(s);
  const ir_attr *symbols = site_attribute(s, "called_computations");
  DEMAND_AT(s, symbols, !symbols || symbols->kind == IR_ATTR_ARRAY,
            "called_computations must be a list");
  int count = symbols ? symbols->count : 0;
  s->attrs.call.computations =
      (ir_functions){count, mlir_scratch(s->m, count, sizeof(ir_function *))};
  CHECK(s->attrs.call.computations.items && site_keep_others(s, IR_CUSTOM_CALL) &&
        site_check_others(s, IR_CUSTOM_CALL) && site_append(s, IR_CUSTOM_CALL));
  return count == 0 || refer(s, symbols);
}

static bool append_effect(mlir_site *s, const char *target) {
  s->attrs.call.name = target;
  s->attrs.call.has_side_effect = true;
  s->attrs.others = mlir_keep_except(s->m, s->op.attributes, (const char *[]){"value", NULL});
  return site_append(s, IR_CUSTOM_CALL);
}

static bool build_effect(mlir_site *s) { return append_effect(s, s->kind->name); }

static bool append_expectation(mlir_site *s, const char *target) {
  const ir_attr *value = NULL;
  CHECK(site_require(s, "value", &value));
  DEMAND_AT(s, value, value->kind == IR_ATTR_TENSOR, "the expected value must be a dense<...>");
  const ir_type *type = site_type(s, 0);
  if (!type->quantization || type->dtype != value->type->dtype ||
      !ir_type_same_shape(type, value->type))
    type = value->type;
  ir_value *operands[] = {site_operand(s, 0), ir_constant(s->b, type, value->data, value->splat)};
  mlir_site pair = *s;
  pair.op.operand_count = 2;
  pair.op.operands = operands;
  CHECK(append_effect(&pair, target));
  s->results = pair.results;
  return true;
}

static bool build_expect_eq(mlir_site *s) { return append_expectation(s, "check.expect_eq"); }

// The ops are stricter by default than the custom calls that they become.
static bool add_default(mlir_site *s, ir_attr value) {
  if (site_attribute(s, value.name)) return true;
  s->op.attributes = ir_attr_with(&s->m->scratch.memory, s->op.attributes, &value);
  return s->op.attributes || ir_fail_no_memory(s->b);
}

static bool build_expect_almost_eq(mlir_site *s) {
  const char *target = "check.expect_almost_eq";
  CHECK(add_default(
      s, (ir_attr){.kind = IR_ATTR_FLOAT, .dtype = HLORUN_F64, .name = "tolerance", .real = 1e-4}));
  return s->op.operand_count == 1 ? append_expectation(s, target) : append_effect(s, target);
}

static bool build_expect_close(mlir_site *s) {
  return add_default(s, (ir_attr){.kind = IR_ATTR_INT,
                                  .dtype = HLORUN_U64,
                                  .name = "max_ulp_difference",
                                  .integer = 1}) &&
         build_effect(s);
}

static bool build_assertion(mlir_site *s) {
  const ir_attr *message = NULL;
  CHECK(site_require(s, "msg", &message));
  ir_attr renamed = *message;
  renamed.name = "error_message";
  s->op.attributes = ir_attr_with(&s->m->scratch.memory, NULL, &renamed);
  int result_count = s->op.result_count;
  s->op.result_count = 0;
  CHECK((s->op.attributes || ir_fail_no_memory(s->b)) && append_effect(s, "shape_assertion"));
  s->op.result_count = result_count;
  return result_count == 0 || build_identity(s);
}

const mlir_op_kind mlir_call_kinds[] = {
    {"func.call", build_call, IR_VARIADIC, IR_CALL},
    {"std.call", build_call, IR_VARIADIC, IR_CALL},
    {"call", build_call, IR_VARIADIC, IR_CALL},
    {"stablehlo.composite", build_composite, IR_VARIADIC, IR_COMPOSITE},
    {"stablehlo.custom_call", build_custom_call, IR_VARIADIC, IR_CUSTOM_CALL},
    {"check.expect_eq", build_effect, 2, MLIR_NO_OPCODE},
    {"check.expect_almost_eq", build_expect_almost_eq, 2, MLIR_NO_OPCODE},
    {"check.expect_close", build_expect_close, 2, MLIR_NO_OPCODE},
    {"check.expect_serialized_eq", build_effect, 1, MLIR_NO_OPCODE},
    {"check.expect_eq_const", build_expect_eq, 1, MLIR_NO_OPCODE},
    {"check.expect_almost_eq_const", build_expect_almost_eq, 1, MLIR_NO_OPCODE},
    {"interpreter.print", build_effect, 1, MLIR_NO_OPCODE},
    {"interpreter.probe", build_effect, 1, MLIR_NO_OPCODE},
    {"interpreter.run_parallel", build_effect, IR_VARIADIC, MLIR_NO_OPCODE},
    {"cf.assert", build_assertion, 1, MLIR_NO_OPCODE},
    {"shape.cstr_require", build_assertion, 1, MLIR_NO_OPCODE},
    {0},
};
