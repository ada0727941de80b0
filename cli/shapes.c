// Dynamic shapes: --type, --dim and --value, and the sizes that the inputs bring.
#include <stdlib.h>

#include "session.h"

static void *host_copy(session *s, const hlorun_buffer *buffer) {
  size_t size = hlorun_buffer_info(buffer)->byte_size;
  void *copy = new_array(size, 1);
  if (succeeded(s, hlorun_buffer_read(buffer, copy, size, &s->err))) return copy;
  free(copy);
  return NULL;
}

// Leaves the argument's own spelling of its name in `given`.
static const hlorun_tensor_info *start_setting(session *s, const char *option, assignment *given,
                                               hlorun_argument_setting *out) {
  *out = (hlorun_argument_setting){.struct_size = sizeof *out};
  const hlorun_signature *entry = NULL;
  if (!succeeded(s,
                 hlorun_program_find_signature(s->program, s->settings.entry, &entry, &s->err)) ||
      !find_argument(s, entry, option, given->name, &out->position))
    return NULL;
  const hlorun_tensor_info *argument = hlorun_signature_argument(entry, out->position);
  if (argument->name[0]) {
    free(given->name);
    given->name = new_text("%s", argument->name);
  }
  return argument;
}

// The input's own shape goes with its value, so that the argument may be dynamic.
static bool read_value(session *s, assignment *given, hlorun_argument_setting *setting) {
  const hlorun_tensor_info *argument = start_setting(s, "--value", given, setting);
  hlorun_buffer *buffer = NULL;
  if (!argument || !read_input(s, argument, setting->position, given->value, &buffer)) return false;
  enum { TYPE_SIZE = 256 };
  setting->type = hlorun_type_name(hlorun_buffer_info(buffer), new_array(TYPE_SIZE, 1), TYPE_SIZE);
  setting->value_size = hlorun_buffer_info(buffer)->byte_size;
  setting->value = host_copy(s, buffer);
  hlorun_buffer_free(buffer);
  return setting->value != NULL;
}

bool session_read_settings(session *s) {
  const settings *given = &s->settings;
  hlorun_argument_setting *arguments =
      new_array(given->values.count + given->types.count, sizeof *arguments);
  hlorun_constant *constants = new_array(given->dims.count, sizeof *constants);
  s->options = (hlorun_compile_options){
      .struct_size = sizeof s->options,
      .entry = given->entry,
      .flags = (given->plan ? HLORUN_KEEP_PLAN : 0) |
               (given->flush_subnormals ? HLORUN_FLUSH_SUBNORMALS : 0),
      .arguments = arguments,
      .argument_count = given->values.count + given->types.count,
      .constants = constants,
      .constant_count = given->dims.count,
  };
  for (size_t i = 0; i < given->dims.count; i++)
    constants[i] =
        (hlorun_constant){given->dims.items[i].name, strtoll(given->dims.items[i].value, NULL, 10)};
  for (size_t i = 0; i < given->values.count; i++, arguments++)
    if (!read_value(s, &given->values.items[i], arguments)) return false;
  for (size_t i = 0; i < given->types.count; i++, arguments++) {
    if (!start_setting(s, "--type", &given->types.items[i], arguments)) return false;
    arguments->type = given->types.items[i].value;
  }
  return true;
}

void session_free_settings(session *s) {
  for (size_t i = 0; s->options.arguments && i < s->settings.values.count; i++) {
    free((void *)s->options.arguments[i].type);
    free((void *)s->options.arguments[i].value);
  }
  free((void *)s->options.arguments);
  free((void *)s->options.constants);
}

bool session_has_settings(const session *s) {
  return s->options.argument_count > 0 || s->options.constant_count > 0;
}

hlorun_status session_refine(session *s) {
  hlorun_program *refined = NULL;
  hlorun_status status = hlorun_program_refine(s->program, &s->options, &refined, &s->err);
  if (status != HLORUN_OK) return status;
  hlorun_program_free(s->program);
  s->program = refined;
  s->options.argument_count = s->options.constant_count = 0;
  return HLORUN_OK;
}

bool session_specialize(session *s) {
  if (!hlorun_function_is_dynamic(s->function)) return true;
  hlorun_shape *shapes = new_array(s->input_count, sizeof *shapes);
  void **values = new_array(s->input_count, sizeof *values);
  bool done = true;
  for (size_t i = 0; done && i < s->input_count; i++) {
    const hlorun_tensor_info *info = hlorun_buffer_info(s->inputs[i]);
    shapes[i] = (hlorun_shape){info->rank, info->dims};
    const hlorun_signature *signature = hlorun_function_signature(s->function);
    // A value of another type would be misread here, and the call refuses it in any case.
    if (info->dtype != hlorun_signature_argument(signature, i)->dtype) done = session_call(s);
    if (done && hlorun_function_constraint(s->function, i) == HLORUN_BY_VALUE)
      done = (values[i] = host_copy(s, s->inputs[i])) != NULL;
  }
  if (done) {
    hlorun_function *fixed = NULL;
    hlorun_status status = hlorun_function_specialize(
        s->function, shapes, (const void *const *)values, s->input_count, &fixed, &s->err);
    done = session_take_function(s, status, fixed);
  }
  for (size_t i = 0; i < s->input_count; i++) free(values[i]);
  free(values);
  free(shapes);
  return done;
}
