#include "ir/print_literal.h"

#include <inttypes.h>

#define DIGITS "0123456789"

// Longer constants are written in hexadecimal, as MLIR does.
enum { LONGEST_LIST = 100 };

static void print_bytes(text_buffer *out, const char *text, size_t length) {
  text_append(out, "\"");
  for (const char *end = text + length; text < end; text++) {
    bool is_plain = *text >= ' ' && *text <= '~' && *text != '"' && *text != '\\';
    if (is_plain) {
      text_append_bytes(out, text, 1);
    } else {
      text_printf(out, "\\%02X", (unsigned char)*text);
    }
  }
  text_append(out, "\"");
}

void print_quoted(text_buffer *out, const char *text) { print_bytes(out, text, strlen(text)); }

static void print_name(text_buffer *out, const char *name) {
  size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_." DIGITS);
  if (name[plain] == '\0' && !strchr("." DIGITS, name[0])) {
    text_append(out, name);
  } else {
    print_quoted(out, name);
  }
}

void print_symbol(text_buffer *out, const char *name) {
  text_append(out, "@");
  print_name(out, name);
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
  } else if (type->count <= LONGEST_LIST || type->dtype == HLORUN_BOOL ||
             type->dtype == HLORUN_TF32) {
    // Versions of MLIR disagree on how these are packed in hexadecimal.
    print_nested(out, type, 0, data);
  } else {
    print_hex(out, data, ir_type_bytes(type));
  }
}

static void print_tensor(text_buffer *out, const ir_attr *attr) {
  ir_type stored = *attr->type;
  stored.quantization = NULL;
  text_append(out, "dense<");
  if (stored.count > 0) print_elements(out, &stored, attr->data, attr->splat);
  text_append(out, "> : tensor<");
  for (int d = 0; d < stored.rank; d++) text_printf(out, "%" PRId64 "x", stored.dims[d]);
  text_printf(out, "%s>", attr->is_index ? "index" : dtype_name(stored.dtype));
}

static void print_dense_array(text_buffer *out, const ir_attr *attr) {
  hlorun_dtype dtype = attr->type->dtype;
  text_printf(out, "array<%s", dtype_name(dtype));
  for (int64_t i = 0; i < attr->type->count; i++) {
    text_append(out, i ? ", " : ": ");
    print_element(out, dtype, (const char *)attr->data + (attr->splat ? 0 : i * dtype_size(dtype)));
  }
  text_append(out, ">");
}

static void print_number(text_buffer *out, const ir_attr *attr, bool with_type) {
  hlorun_dtype dtype = attr->dtype                 ? attr->dtype
                       : attr->kind == IR_ATTR_INT ? HLORUN_I64
                                                   : HLORUN_F64;
  uint64_t element = 0;
  if (attr->kind == IR_ATTR_INT) {
    dtype_store_integer(dtype, &element, attr->integer);
  } else {
    dtype_store_float(dtype, &element, attr->real);
  }
  print_element(out, dtype, (const char *)&element);
  if (with_type && dtype != HLORUN_BOOL)
    text_printf(out, " : %s", attr->is_index ? "index" : dtype_name(dtype));
}

// Members of a struct have the types that it gives them, and are written without.
typedef struct {
  text_buffer *out;
  const char *dialect;
  bool in_struct;
} style;

static void print_value(style s, const ir_attr *attr);

static void print_entry(style s, const ir_attr *entry) {
  print_name(s.out, entry->name);
  if (entry->kind == IR_ATTR_UNIT) return;
  text_append(s.out, " = ");
  print_value(s, entry);
}

static void print_items(style s, const ir_attr *attr, const char *open, const char *close) {
  text_append(s.out, open);
  for (int i = 0; i < attr->count; i++) {
    if (i > 0) text_append(s.out, ", ");
    (attr->kind == IR_ATTR_ARRAY ? print_value : print_entry)(s, &attr->items[i]);
  }
  text_append(s.out, close);
}

static void print_member_list(style s, const ir_attr *attr) {
  text_append(s.out, "[");
  for (int64_t i = 0; i < ir_attr_int_count(attr); i++)
    text_printf(s.out, "%s%" PRId64, i ? ", " : "", ir_attr_int_at(attr, i));
  text_append(s.out, "]");
}

static void print_value(style s, const ir_attr *attr) {
  if (s.in_struct && ir_attr_int_count(attr) >= 0) {
    print_member_list(s, attr);
    return;
  }
  switch (attr->kind) {
    case IR_ATTR_UNIT: text_append(s.out, "unit"); break;
    case IR_ATTR_INT:
    case IR_ATTR_FLOAT: print_number(s.out, attr, !s.in_struct); break;
    case IR_ATTR_STRING: print_bytes(s.out, attr->text, attr->length); break;
    case IR_ATTR_SYMBOL: print_symbol(s.out, attr->text); break;
    case IR_ATTR_TYPE:
      if (s.in_struct) {
        text_append(s.out, dtype_name(attr->type->dtype));
      } else {
        ir_print_type(s.out, attr->type);
      }
      break;
    case IR_ATTR_TENSOR: print_tensor(s.out, attr); break;
    case IR_ATTR_DENSE_ARRAY: print_dense_array(s.out, attr); break;
    case IR_ATTR_ARRAY: print_items(s, attr, "[", "]"); break;
    case IR_ATTR_DICTIONARY: print_items(s, attr, "{", "}"); break;
    case IR_ATTR_ENUM:
      text_printf(s.out, "#%s<%s %s>", s.dialect, attr->mnemonic, attr->text);
      break;
    case IR_ATTR_STRUCT:
      s.in_struct = true;
      text_printf(s.out, "#%s.%s", s.dialect, attr->mnemonic);
      print_items(s, attr, strcmp(attr->mnemonic, "conv") == 0 ? "<raw " : "<", ">");
      break;
    case IR_ATTR_OPAQUE: text_append_bytes(s.out, attr->text, attr->length); break;
  }
}

// A parser refuses the attributes and types of a dialect that it has not loaded.
static bool is_portable(const ir_attr *attr) {
  static const char *const prefixes[] = {"#chlo", "#mhlo", "#sdy", "#stablehlo", "!stablehlo"};
  for (int i = 0; i < attr->count; i++)
    if (!is_portable(&attr->items[i])) return false;
  if (attr->kind != IR_ATTR_OPAQUE || (attr->text[0] != '#' && attr->text[0] != '!')) return true;
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (after_prefix(attr->text, prefixes[i])) return true;
  return false;
}

void begin_entry(entry_writer *w) { text_append(w->out, w->count++ ? ", " : w->opening); }

void write_entry(entry_writer *w, const ir_attr *entry) {
  if (!is_portable(entry)) return;
  begin_entry(w);
  print_entry((style){w->out, w->dialect ? w->dialect : "stablehlo", false}, entry);
}

void write_string(entry_writer *w, const char *name, const char *text) {
  if (text)
    write_entry(
        w, &(ir_attr){.kind = IR_ATTR_STRING, .name = name, .text = text, .length = strlen(text)});
}

void end_entries(entry_writer *w, const ir_attr *others) {
  for (int i = 0; others && i < others->count; i++) write_entry(w, &others->items[i]);
  if (w->count > 0) text_append(w->out, "}");
}
