#include "pjrt/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "read/protobuf.h"

static bool parse_integer(const char **at, int64_t *out) {
  char *end = NULL;
  errno = 0;
  *out = strtoll(*at, &end, 10);
  bool parsed = end > *at && errno == 0;
  *at = end;
  return parsed;
}

// Not strtod, which follows the locale.
static bool parse_fraction(const char *text, float *out) {
  double value = 0, scale = text[0] == '-' ? -1 : 1;
  int digits = 0, points = 0;
  for (text += text[0] == '-'; (*text >= '0' && *text <= '9') || *text == '.'; text++) {
    points += *text == '.';
    if (*text == '.') continue;
    digits++;
    value = value * 10 + (*text - '0');
    scale *= points ? 10 : 1;
  }
  *out = (float)(value / scale);
  return *text == '\0' && digits > 0 && points <= 1;
}

// `items` has room for one in every byte of the text.
static bool parse_list(const char *text, int64_t *items, size_t *out_count) {
  *out_count = 0;
  if (*text++ != '[') return false;
  for (; *text != ']'; text += *text == ',')
    if (!parse_integer(&text, &items[(*out_count)++])) return false;
  return text[1] == '\0';
}

static bool parse_value(arena *memory, const char *text, PJRT_NamedValue *out) {
  size_t length = strlen(text), count = 0;
  int64_t *items = ARENA_ARRAY(memory, int64_t, length + 1);
  if (!items) return false;
  const char *end = text;
  bool is_fraction = strcmp(out->name, "memory_fraction") == 0;  // even when it is written as 1
  out->value_size = 1;
  if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) {
    out->type = PJRT_NamedValue_kBool;
    out->bool_value = text[0] == 't';
  } else if (!is_fraction && parse_integer(&end, &out->int64_value) && *end == '\0') {
    out->type = PJRT_NamedValue_kInt64;
  } else if (parse_fraction(text, &out->float_value)) {
    out->type = PJRT_NamedValue_kFloat;
  } else if (parse_list(text, items, &count)) {
    out->type = PJRT_NamedValue_kInt64List;
    out->int64_array_value = items;
    out->value_size = count;
  } else {
    bool is_quoted = length >= 2 && text[0] == '"' && text[length - 1] == '"';
    out->type = PJRT_NamedValue_kString;
    out->string_value = text + is_quoted;
    out->value_size = is_quoted ? length - 2 : length;
  }
  return true;
}

static hlorun_status add_option(arena *memory, option_list *list, const char *text,
                                hlorun_error *err) {
  const char *equals = text ? strchr(text, '=') : NULL;
  if (!equals || equals == text)
    return FAIL(err, HLORUN_INVALID_ARGUMENT, NO_LOC,
                "the plugin option \"%.200s\" is not of the form name=value", text ? text : "");
  char *copy = arena_copy_string(memory, text, strlen(text));
  if (!copy) return FAIL_NO_MEMORY(err);
  PJRT_NamedValue option = {sizeof option, .name = copy, .name_size = (size_t)(equals - text)};
  copy[option.name_size] = '\0';
  if (!parse_value(memory, copy + option.name_size + 1, &option)) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < list->count; i++) {
    if (strcmp(list->items[i].name, option.name) != 0) continue;
    list->items[i] = option;
    return HLORUN_OK;
  }
  return LIST_PUSH(memory, list, option) ? HLORUN_OK : FAIL_NO_MEMORY(err);
}

hlorun_status options_add(arena *memory, option_list *list, const char *const *texts, size_t count,
                          hlorun_error *err) {
  for (size_t i = 0; i < count; i++) TRY(add_option(memory, list, texts ? texts[i] : NULL, err));
  return HLORUN_OK;
}

hlorun_status options_add_formatted(arena *memory, option_list *list, hlorun_error *err,
                                    const char *format, ...) {
  va_list args;
  va_start(args, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
  va_end(args);
  char *text = ARENA_ARRAY(memory, char, size);
  if (!text) return FAIL_NO_MEMORY(err);
  va_start(args, format);
  vsnprintf(text, size, format, args);
  va_end(args);
  return add_option(memory, list, text, err);
}

// ---- CompileOptionsProto ----

enum { OPTIONS_BUILD = 3, OPTIONS_OVERRIDES = 7, ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { OVERRIDE_STRING = 1, OVERRIDE_BOOL = 2, OVERRIDE_INT = 3, OVERRIDE_DOUBLE = 4 };
enum { ASSIGNMENT_REPLICAS = 1, ASSIGNMENT_PARTITIONS = 2, ASSIGNMENT_DEVICES = 3, DEVICE_IDS = 1 };
enum {
  BUILD_DEVICE_ORDINAL = 1,
  BUILD_REPLICAS = 4,
  BUILD_PARTITIONS = 5,
  BUILD_USE_SPMD = 6,
  BUILD_ASSIGNMENT = 9,
  BUILD_PROPAGATE_TO_RESULTS = 12,
  BUILD_USE_SHARDY = 19,
  BUILD_PROCESS_INDEX = 22,
  BUILD_PROCESS_COUNT = 23,
};

static void put_varint(text_buffer *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) text_append_bytes(out, &(uint8_t){(uint8_t)(value | 0x80)}, 1);
  text_append_bytes(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_number(text_buffer *out, unsigned field, int64_t value) {
  put_varint(out, field << 3 | WIRE_VARINT);
  put_varint(out, (uint64_t)value);
}

static void put_bytes(text_buffer *out, unsigned field, const void *bytes, size_t size) {
  put_varint(out, field << 3 | WIRE_BYTES);
  put_varint(out, size);
  if (size > 0) text_append_bytes(out, bytes, size);
}

// Frees the message.
static void put_message(text_buffer *out, unsigned field, text_buffer *message) {
  put_bytes(out, field, message->data, message->size);
  out->failed |= message->failed;
  text_free(message);
}

static void put_assignment(text_buffer *out, device_grid grid, const int *device_ids) {
  text_buffer assignment = {.allocator = out->allocator};
  put_number(&assignment, ASSIGNMENT_REPLICAS, grid.replicas);
  put_number(&assignment, ASSIGNMENT_PARTITIONS, grid.partitions);
  for (int partition = 0; partition < grid.partitions; partition++) {
    text_buffer devices = {.allocator = out->allocator};
    for (int replica = 0; replica < grid.replicas; replica++)
      put_number(&devices, DEVICE_IDS, device_ids[replica * grid.partitions + partition]);
    put_message(&assignment, ASSIGNMENT_DEVICES, &devices);
  }
  put_message(out, BUILD_ASSIGNMENT, &assignment);
}

static void put_override(text_buffer *out, const PJRT_NamedValue *option) {
  text_buffer entry = {.allocator = out->allocator}, value = entry;
  if (option->type == PJRT_NamedValue_kBool) {
    put_number(&value, OVERRIDE_BOOL, option->bool_value);
  } else if (option->type == PJRT_NamedValue_kInt64) {
    put_number(&value, OVERRIDE_INT, option->int64_value);
  } else if (option->type == PJRT_NamedValue_kFloat) {
    put_varint(&value, OVERRIDE_DOUBLE << 3 | WIRE_FIXED64);
    text_append_bytes(&value, &(double){option->float_value}, sizeof(double));
  } else if (option->type == PJRT_NamedValue_kString) {
    put_bytes(&value, OVERRIDE_STRING, option->string_value, option->value_size);
  } else {
    const char *spelling = option->name + option->name_size + 1;  // XLA has no lists
    put_bytes(&value, OVERRIDE_STRING, spelling, strlen(spelling));
  }
  put_bytes(&entry, ENTRY_KEY, option->name, option->name_size);
  put_message(&entry, ENTRY_VALUE, &value);
  put_message(out, OPTIONS_OVERRIDES, &entry);
}

void write_compile_options(text_buffer *out, device_grid grid, const int *device_ids, int node_id,
                           int node_count, option_list compiler_options) {
  text_buffer build = {.allocator = out->allocator};
  put_number(&build, BUILD_DEVICE_ORDINAL, -1);
  put_number(&build, BUILD_REPLICAS, grid.replicas);
  put_number(&build, BUILD_PARTITIONS, grid.partitions);
  put_assignment(&build, grid, device_ids);
  if (grid.partitions > 1) {
    put_number(&build, BUILD_USE_SPMD, true);
    put_number(&build, BUILD_USE_SHARDY, grid.uses_shardy);
    // A result that is left sharded could not be read whole by any one process.
    put_number(&build, BUILD_PROPAGATE_TO_RESULTS, node_count <= 1);
  }
  put_number(&build, BUILD_PROCESS_INDEX, node_id);
  put_number(&build, BUILD_PROCESS_COUNT, max_i64(node_count, 1));
  put_message(out, OPTIONS_BUILD, &build);
  for (int i = 0; i < compiler_options.count; i++) put_override(out, &compiler_options.items[i]);
}
