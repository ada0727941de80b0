#include "ir/print_attrs.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define DIGITS "0123456789"

// Longer constants are written in hexadecimal, as MLIR does.
enum { LONGEST_LIST = 100 };

void print_quoted(text_buffer *out, const char *text) {
  text_append(out, "\"");
  for (; *text; text++) {
    bool is_plain = *text >= ' ' && *text <= '~' && *text != '"' && *text != '\\';
    if (is_plain) {
      text_append_bytes(out, text, 1);
    } else {
      text_printf(out, "\\%02X", (unsigned char)*text);
    }
  }
  text_append(out, "\"");
}

void print_symbol(text_buffer *out, const char *name) {
  size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_." DIGITS);
  text_append(out, "@");
  if (name[plain] == '\0' && !strchr("." DIGITS, name[0])) {
    text_append(out, name);
  } else {
    print_quoted(out, name);
  }
}

static void print_float(text_buffer *out, hlorun_dtype dtype, const void *element) {
  text_append(out, dtype_spell_float(dtype, element).text);
}

static void print_element(text_buffer *out, hlorun_dtype dtype, const char *element) {
  hlorun_dtype part = dtype_real_part(dtype);
  switch (dtype_kind_of(dtype)) {
    case DTYPE_BOOL: text_append(out, *element ? "true" : "false"); break;
    case DTYPE_SIGNED: text_printf(out, "%" PRId64, dtype_load_integer(dtype, element)); break;
    case DTYPE_UNSIGNED:
      text_printf(out, "%" PRIu64, (uint64_t)dtype_load_integer(dtype, element));
      break;
    case DTYPE_FLOAT: print_float(out, dtype, element); break;
    case DTYPE_COMPLEX:
      text_append(out, "(");
      print_float(out, part, element);
      text_append(out, ",");
      print_float(out, part, element + dtype_size(part));
      text_append(out, ")");
      break;
  }
}

// Gives the element that follows those it wrote.
static const char *print_nested(text_buffer *out, const ir_type *type, int dimension,
                                const char *next) {
  if (dimension == type->rank) {
    print_element(out, type->dtype, next);
    return next + dtype_size(type->dtype);
  }
  text_append(out, "[");
  for (int64_t i = 0; i < type->dims[dimension]; i++) {
    if (i > 0) text_append(out, ", ");
    next = print_nested(out, type, dimension + 1, next);
  }
  text_append(out, "]");
  return next;
}

static void print_hex(text_buffer *out, const uint8_t *bytes, int64_t size) {
  static const char digits[] = DIGITS "ABCDEF";
  text_append(out, "\"0x");
  for (int64_t done = 0; done < size;) {
    char chunk[512];
    size_t used = 0;
    for (; used < sizeof chunk && done < size; done++) {
      chunk[used++] = digits[bytes[done] >> 4];
      chunk[used++] = digits[bytes[done] & 15];
    }
    text_append_bytes(out, chunk, used);
  }
  text_append(out, "\"");
}

static void print_elements(text_buffer *out, const ir_type *type, const void *data, bool splat) {
  if (splat) {
    print_element(out, type->dtype, data);
  } else if (type->count <= LONGEST_LIST || type->dtype == HLORUN_BOOL) {
    // Versions of MLIR disagree on how booleans are packed in hexadecimal.
    print_nested(out, type, 0, data);
  } else {
    print_hex(out, data, ir_type_bytes(type));
  }
}

static void print_constant(text_buffer *out, const ir_op *op) {
  const ir_type *type = op->results[0]->type;
  text_append(out, " {value = dense<");
  if (type->count > 0) print_elements(out, type, op->attrs.constant.data, op->attrs.constant.splat);
  text_append(out, "> : ");
  ir_print_type(out, type);
  text_append(out, "}");
}

static void print_list(text_buffer *out, const ir_field *field, ir_ints list) {
  bool is_bool = field->kind == IR_FIELD_BOOLS;
  if (field->group) {
    text_append(out, "[");
  } else {
    text_printf(out, "array<%s%s", is_bool ? "i1" : "i64", list.count > 0 ? ": " : "");
  }
  for (int i = 0; i < list.count; i++) {
    if (i > 0) text_append(out, ", ");
    print_element(out, is_bool ? HLORUN_BOOL : HLORUN_I64, (const char *)&list.items[i]);
  }
  text_append(out, field->group ? "]" : ">");
}

static void print_padding(text_buffer *out, const ir_ints *low, const ir_ints *high) {
  text_append(out, "dense<[");
  for (int i = 0; i < low->count; i++)
    text_printf(out, "%s[%" PRId64 ", %" PRId64 "]", i ? ", " : "", low->items[i], high->items[i]);
  text_printf(out, "]> : tensor<%dx2xi64>", low->count);
}

static void print_field(text_buffer *out, const ir_op *op, const ir_field *field) {
  const void *value = ir_field_in(op->opcode, &op->attrs, field);
  text_printf(out, "%s = ", field->name);
  switch (field->kind) {
    case IR_FIELD_INT:
      text_printf(out, "%" PRId64 "%s", *(const int64_t *)value, field->group ? "" : " : i64");
      break;
    case IR_FIELD_INT32: text_printf(out, "%" PRId64 " : i32", *(const int64_t *)value); break;
    case IR_FIELD_BOOL: print_element(out, HLORUN_BOOL, value); break;
    case IR_FIELD_INTS:
    case IR_FIELD_BOOLS: print_list(out, field, *(const ir_ints *)value); break;
    case IR_FIELD_LOW_PADDING:
      print_padding(out, value, ir_field_in(op->opcode, &op->attrs, field + 1));
      break;
    case IR_FIELD_HIGH_PADDING: break;
    case IR_FIELD_FLOAT:
      print_float(out, HLORUN_F32, &(float){(float)*(const double *)value});
      text_append(out, " : f32");
      break;
    case IR_FIELD_ENUM:
      text_printf(out, "#stablehlo<%s %s>", field->cases->mnemonic,
                  field->cases->names[*(const unsigned *)value]);
      break;
    case IR_FIELD_FUNCTIONS: break;
    case IR_FIELD_TOTAL_ORDER: text_append(out, "#stablehlo<comparison_type TOTALORDER>"); break;
    case IR_FIELD_STRING: print_quoted(out, *(const char *const *)value); break;
    case IR_FIELD_FUNCTION: print_symbol(out, (*(const ir_function *const *)value)->name); break;
  }
}

static bool is_written(const ir_op *op, const ir_field *field) {
  const void *value = ir_field_in(op->opcode, &op->attrs, field);
  if (field->required) return true;
  switch (field->kind) {
    case IR_FIELD_BOOL:
    case IR_FIELD_TOTAL_ORDER: return *(const bool *)value;
    case IR_FIELD_FUNCTIONS: return false;
    case IR_FIELD_INTS:
    case IR_FIELD_BOOLS:
    case IR_FIELD_LOW_PADDING: return ((const ir_ints *)value)->count > 0;
    default: return field->kind != IR_FIELD_HIGH_PADDING;
  }
}

// Writes the members of the group that starts at `first`.
static void print_members(text_buffer *out, const ir_op *op, const ir_field *first) {
  const char *separator = "";
  for (const ir_field *field = first; field->group == first->group; field++) {
    if (!is_written(op, field)) continue;
    text_append(out, separator);
    print_field(out, op, field);
    separator = ", ";
  }
}

static void print_layout(text_buffer *out, const ir_conv_layout *layout, const char *batch,
                         const char *feature) {
  for (int d = 0; d < layout->spatial.count + 2; d++) {
    text_append(out, d ? ", " : "[");
    if (d == layout->batch || d == layout->feature) {
      text_append(out, d == layout->batch ? batch : feature);
    } else {
      text_printf(out, "%d", ir_ints_find(layout->spatial, d));
    }
  }
  text_append(out, "]");
}

static void print_group(text_buffer *out, const ir_op *op, const ir_field *first) {
  text_printf(out, "%s = #stablehlo.%s<", first->group->attribute, first->group->mnemonic);
  if (op->opcode == IR_CONVOLUTION) {
    print_layout(out, &op->attrs.convolution->input, "b", "f");
    text_append(out, "x");
    print_layout(out, &op->attrs.convolution->kernel, "o", "i");
    text_append(out, "->");
    print_layout(out, &op->attrs.convolution->output, "b", "f");
  } else {
    print_members(out, op, first);
  }
  text_append(out, ">");
}

void print_attrs(text_buffer *out, const ir_op *op) {
  if (op->opcode == IR_CONSTANT) print_constant(out, op);
  const ir_field_group *group = NULL;
  int written = 0;
  for (const ir_field *field = ir_opcode_info(op->opcode)->fields; field->name; field++) {
    if (field->group ? field->group == group : !is_written(op, field)) continue;
    text_append(out, written++ ? ", " : " {");
    group = field->group;
    (group ? print_group : print_field)(out, op, field);
  }
  if (written > 0) text_append(out, "}");
}
