// Checks what callers pass against a signature, and words what is wrong.
#include <stdio.h>

#include "api/signature.h"

void brief_list_add(brief_list *list, const char *format, ...) {
  static const char ellipsis[] = ", ...";
  const size_t limit = sizeof list->text - sizeof ellipsis;
  if (list->size > limit) return;
  char item[300];
  va_list args;
  va_start(args, format);
  vsnprintf(item, sizeof item, format, args);
  va_end(args);
  char *end = list->text + list->size;
  list->size += (size_t)snprintf(end, sizeof list->text - list->size, "%s%s",
                                 list->size > 0 ? ", " : "", item);
  if (list->size > limit) memcpy(end, ellipsis, sizeof ellipsis);
}

static brief_list list_ports(const port_list *ports) {
  brief_list list = {0};
  for (int i = 0; i < ports->count; i++) {
    const hlorun_tensor_info *info = &ports->items[i].info;
    brief_list_add(&list, "%.100s%s%s", info->name, info->name[0] ? ": " : "",
                   tensor_type_name(info).text);
  }
  return list;
}

port_label port_label_of(const port_list *ports, size_t index) {
  port_label label;
  const char *name = ports->items[index].info.name;
  if (name[0]) {
    snprintf(label.text, sizeof label.text, "%s %zu (\"%.150s\")", ports->noun, index, name);
  } else {
    snprintf(label.text, sizeof label.text, "%s %zu", ports->noun, index);
  }
  return label;
}

static const char *plural(int count) { return count == 1 ? "" : "s"; }

hlorun_status port_check_index(const hlorun_signature *signature, size_t argument_index,
                               hlorun_error *err) {
  int count = signature->arguments.count;
  if (argument_index < (size_t)count) return HLORUN_OK;
  return FAIL_ARGUMENT(err, "there is no argument %zu: %.200s takes %d argument%s, counted from 0",
                       argument_index, signature->source->name, count, plural(count));
}

hlorun_status port_mark_bound(const hlorun_signature *signature, size_t argument_index,
                              bool *is_bound, hlorun_error *err) {
  TRY(port_check_index(signature, argument_index, err));
  if (is_bound[argument_index])
    return FAIL_ARGUMENT(err, "%s is bound twice",
                         port_label_of(&signature->arguments, argument_index).text);
  is_bound[argument_index] = true;
  return HLORUN_OK;
}

hlorun_status port_check_type(const port_list *ports, size_t index, const hlorun_tensor_info *given,
                              hlorun_error *err) {
  const hlorun_tensor_info *expected = &ports->items[index].info;
  if (tensor_types_equal(expected, given)) return HLORUN_OK;
  return FAIL_ARGUMENT(err, "%s has the wrong %s: expected %s, got %s",
                       port_label_of(ports, index).text,
                       expected->dtype == given->dtype ? "shape" : "element type",
                       tensor_type_name(expected).text, tensor_type_name(given).text);
}

hlorun_status port_check_fits(const port_list *ports, size_t index, const hlorun_tensor_info *given,
                              hlorun_error *err) {
  if (tensor_types_compatible(&ports->items[index].info, given)) return HLORUN_OK;
  return port_check_type(ports, index, given, err);
}

hlorun_status port_check_shape(const port_list *ports, size_t index, hlorun_shape shape,
                               hlorun_error *err) {
  hlorun_tensor_info given;
  hlorun_error why;
  if (tensor_info_describe(ports->items[index].info.dtype, shape.rank, shape.dims, &given, &why))
    return FAIL_ARGUMENT(err, "%s has a bad shape: %s", port_label_of(ports, index).text,
                         why.message);
  return port_check_fits(ports, index, &given, err);
}

hlorun_status port_refuse_memory(const port_list *ports, size_t index, const void *memory,
                                 hlorun_error *err) {
  const port *p = &ports->items[index];
  if (!memory)
    return FAIL_ARGUMENT(err, "%s is NULL: expected %s", port_label_of(ports, index).text,
                         tensor_type_name(&p->info).text);
  return FAIL_ARGUMENT(err, "%s is misaligned: %s needs an address that is a multiple of %zu",
                       port_label_of(ports, index).text, tensor_type_name(&p->info).text,
                       p->alignment);
}

hlorun_status signature_refuse_counts(const hlorun_signature *signature, size_t input_count,
                                      size_t output_count, hlorun_error *err) {
  const port_list *arguments = &signature->arguments, *results = &signature->results;
  bool is_full = signature->full.count > 0 && input_count == (size_t)signature->full.count;
  if (input_count != (size_t)arguments->count && !is_full && signature->full.count > 0)
    return FAIL_ARGUMENT(
        err, "%.200s takes %d argument%s (%s), or %d with those that JAX dropped, got %zu",
        signature->source->name, arguments->count, plural(arguments->count),
        list_ports(arguments).text, signature->full.count, input_count);
  if (input_count != (size_t)arguments->count && !is_full)
    return FAIL_ARGUMENT(err,
                         "%.200s takes %d argument%s (%s), got %zu. JAX drops unused arguments "
                         "unless the function is jitted with keep_unused=True",
                         signature->source->name, arguments->count, plural(arguments->count),
                         list_ports(arguments).text, input_count);
  return FAIL_ARGUMENT(err, "%.200s gives %d result%s (%s), but there is room for %zu",
                       signature->source->name, results->count, plural(results->count),
                       list_ports(results).text, output_count);
}

hlorun_status port_find(const port_list *ports, const char *name, size_t *out_index,
                        hlorun_error *err) {
  for (int i = 0; name[0] && i < ports->count; i++) {
    if (strcmp(ports->items[i].info.name, name) != 0) continue;
    *out_index = (size_t)i;
    return HLORUN_OK;
  }
  return FAIL(err, HLORUN_NOT_FOUND, NO_LOC, "no %s is named \"%.200s\": the %ss are (%s)",
              ports->noun, name, ports->noun, list_ports(ports).text);
}
