#include "ir/type.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool ir_type_same_shape(const ir_type *a, const ir_type *b) {
  if (a->rank != b->rank || a->unranked != b->unranked) return false;
  for (int d = 0; d < a->rank; d++)
    if (a->dims[d] != b->dims[d] || ir_type_limit(a, d) != ir_type_limit(b, d)) return false;
  return true;
}

static bool may_be(const ir_type *type, int d, int64_t size) {
  if (type->dims[d] != IR_DYNAMIC) return ir_dims_compatible(type->dims[d], size);
  return ir_type_limit(type, d) == IR_DYNAMIC || size <= ir_type_limit(type, d);
}

bool ir_type_shapes_compatible(const ir_type *a, const ir_type *b) {
  if (a->unranked || b->unranked) return true;
  if (a->rank != b->rank) return false;
  for (int d = 0; d < a->rank; d++)
    if (!may_be(a, d, b->dims[d]) || !may_be(b, d, a->dims[d])) return false;
  return true;
}

bool ir_quantization_equal(const ir_quantization *a, const ir_quantization *b) {
  if (a == b || !a || !b) return a == b;
  if (a->expressed != b->expressed || a->axis != b->axis || a->count != b->count ||
      a->min != b->min || a->max != b->max)
    return false;
  for (int i = 0; i < a->count; i++)
    if (a->scales[i] != b->scales[i] || a->zero_points[i] != b->zero_points[i]) return false;
  return true;
}

static bool types_match(const ir_type *a, const ir_type *b, bool exactly) {
  if (a == b) return true;
  if (a->kind != b->kind || a->dtype != b->dtype || a->member_count != b->member_count ||
      !ir_quantization_equal(a->quantization, b->quantization) ||
      !(exactly ? ir_type_same_shape(a, b) : ir_type_shapes_compatible(a, b)))
    return false;
  for (int i = 0; i < a->member_count; i++)
    if (!types_match(a->members[i], b->members[i], exactly)) return false;
  return true;
}

bool ir_type_equal(const ir_type *a, const ir_type *b) { return types_match(a, b, true); }
bool ir_type_compatible(const ir_type *a, const ir_type *b) { return types_match(a, b, false); }

bool ir_type_is_static(const ir_type *type) {
  for (int i = 0; i < type->member_count; i++)
    if (!ir_type_is_static(type->members[i])) return false;
  return type->count != IR_DYNAMIC;
}

int ir_type_leaf_count(const ir_type *type) {
  int count = type->kind != IR_TUPLE_TYPE;
  for (int i = 0; i < type->member_count; i++) count += ir_type_leaf_count(type->members[i]);
  return count;
}

int64_t ir_type_bytes(const ir_type *type) { return type->count * dtype_size(type->dtype); }

void ir_type_strides(const ir_type *type, int64_t *strides) {
  int64_t stride = 1;
  for (int d = type->rank - 1; d >= 0; d--) {
    strides[d] = stride;
    stride *= type->dims[d];
  }
}

static void spell_integer(int64_t value, ir_text_sink *write, void *context) {
  char text[24];
  (void)snprintf(text, sizeof text, "%" PRId64, value);
  write(context, text);
}

static void spell_size(int64_t size, ir_text_sink *write, void *context) {
  if (size == IR_DYNAMIC) {
    write(context, "?");
  } else {
    spell_integer(size, write, context);
  }
}

static void spell_quantized(const ir_type *type, ir_text_sink *write, void *context) {
  const ir_quantization *q = type->quantization;
  write(context, "!quant.uniform<");
  write(context, dtype_name(type->dtype));
  if (q->min != dtype_lowest(type->dtype) || q->max != dtype_highest(type->dtype)) {
    write(context, "<");
    spell_integer(q->min, write, context);
    write(context, ":");
    spell_integer(q->max, write, context);
    write(context, ">");
  }
  write(context, ":");
  write(context, dtype_name(q->expressed));
  if (q->axis >= 0) {
    write(context, ":");
    spell_integer(q->axis, write, context);
  }
  for (int i = 0; i < q->count; i++) {
    write(context, i == 0 && q->axis >= 0 ? ", {" : ", ");
    write(context, dtype_spell_float(HLORUN_F64, &q->scales[i]).text);
    write(context, ":");
    spell_integer(q->zero_points[i], write, context);
  }
  write(context, q->axis >= 0 ? "}>" : ">");
}

static void spell_tensor(const ir_type *type, ir_text_sink *write, void *context) {
  if (type->unranked) write(context, "*x");
  for (int d = 0; d < type->rank; d++) {
    spell_size(type->dims[d], write, context);
    write(context, "x");
  }
  if (type->quantization) {
    spell_quantized(type, write, context);
  } else {
    write(context, dtype_name(type->dtype));
  }
  bool bounded = false;
  for (int d = 0; d < type->rank; d++) bounded |= ir_type_limit(type, d) != type->dims[d];
  for (int d = 0; bounded && d < type->rank; d++) {
    write(context, d ? ", " : ", #stablehlo.bounds<");
    spell_size(type->dims[d] == IR_DYNAMIC ? ir_type_limit(type, d) : IR_DYNAMIC, write, context);
  }
  if (bounded) write(context, ">");
}

void ir_type_spell(const ir_type *type, ir_text_sink *write, void *context) {
  if (type->kind == IR_TOKEN) {
    write(context, "!stablehlo.token");
    return;
  }
  write(context, type->kind == IR_TENSOR ? "tensor<" : "tuple<");
  if (type->kind == IR_TENSOR) spell_tensor(type, write, context);
  for (int i = 0; i < type->member_count; i++) {
    if (i > 0) write(context, ", ");
    ir_type_spell(type->members[i], write, context);
  }
  write(context, ">");
}

static void append_to_name(void *context, const char *text) {
  ir_type_name *name = context;
  size_t used = strlen(name->text);
  size_t left = sizeof name->text - used;
  if ((size_t)snprintf(name->text + used, left, "%s", text) >= left)
    memcpy(name->text + sizeof name->text - sizeof "...", "...", sizeof "...");
}

ir_type_name ir_type_to_name(const ir_type *type) {
  ir_type_name name = {{0}};
  ir_type_spell(type, append_to_name, &name);
  return name;
}
