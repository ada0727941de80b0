#include "api/signature.h"

#include <stdio.h>
#include <string.h>

_Static_assert((int)HLORUN_BY_VALUE == (int)IR_BY_VALUE,
               "constraints are shown as the graph holds them");

typedef struct flattener {
  arena *memory;
  int64_t *budget;
  port_list *ports;
  source_loc loc;
  hlorun_error *err;
} flattener;

// "state[1]" for a member of the tuple "state". NULL when memory runs out.
static const char *member_name(arena *memory, const char *tuple_name, int index) {
  if (tuple_name[0] == '\0') return tuple_name;
  char name[256];
  snprintf(name, sizeof name, "%.240s[%d]", tuple_name, index);
  return arena_copy_string(memory, name, strlen(name));
}

static hlorun_status flatten(const flattener *f, const ir_type *type, const char *name) {
  if (--*f->budget < 0)
    return FAIL(f->err, HLORUN_UNSUPPORTED, f->loc,
                "the function's tuples have too many members: pass fewer, larger tensors");
  if (type->kind != IR_TUPLE_TYPE) {
    port p = {tensor_info_of_type(type, name), .position = f->ports->count, .aliased_result = -1};
    p.origin = p.position;
    p.alignment = tensor_alignment(&p.info);
    return LIST_PUSH(f->memory, f->ports, p) ? HLORUN_OK : FAIL_NO_MEMORY(f->err);
  }
  for (int i = 0; i < type->member_count; i++) {
    const char *member = member_name(f->memory, name, i);
    if (!member) return FAIL_NO_MEMORY(f->err);
    TRY(flatten(f, type->members[i], member));
  }
  return HLORUN_OK;
}

static const char *or_empty(const char *name) { return name ? name : ""; }

hlorun_status signature_build(hlorun_signature *out, const ir_function *source, arena *memory,
                              int64_t *budget, hlorun_error *err) {
  *out = (hlorun_signature){source, {.noun = "argument"}, {.noun = "result"}, .exported = NULL};
  const ir_region *body = source->body;
  int *first_of_result = ARENA_ARRAY(memory, int, body->result_count);
  if (!first_of_result) return FAIL_NO_MEMORY(err);

  flattener f = {memory, .ports = &out->results, .loc = source->loc.text, .err = err};
  f.budget = budget;
  for (int i = 0; i < body->result_count; i++) {
    first_of_result[i] = out->results.count;
    TRY(flatten(&f, body->results[i]->type, or_empty(source->result_names[i])));
  }
  f.ports = &out->arguments;
  for (int i = 0; i < body->arg_count; i++) {
    const ir_arg_info *marks = &source->arg_info[i];
    bool is_aliased = marks->aliased_result >= 0 && marks->aliased_result < body->result_count;
    int first = out->arguments.count;
    TRY(flatten(&f, body->args[i]->type, or_empty(marks->name)));
    for (int leaf = first; leaf < out->arguments.count; leaf++) {
      port *p = &out->arguments.items[leaf];
      p->donated = marks->donated;
      p->constraint = (hlorun_constraint)marks->constraint;
      if (is_aliased) p->aliased_result = first_of_result[marks->aliased_result] + leaf - first;
    }
  }
  return HLORUN_OK;
}

// Python's arguments keep their order in `main`, after the platform index and the tokens.
hlorun_status signature_list_full(hlorun_signature *signature, arena *memory, hlorun_error *err) {
  const ir_exported *exported = signature->exported;
  const port_list *arguments = &signature->arguments;
  memset(&signature->full, 0, sizeof signature->full);
  if (!exported) return HLORUN_OK;
  int next = 0, end = exported->token_count + (exported->platform_count > 1);
  bool done = true;
  for (int i = -1; i < exported->python_arg_count; i++) {
    const ir_python_arg *leaf = i >= 0 ? &exported->python_args[i] : NULL;
    if (leaf && leaf->position < 0)
      done &= LIST_PUSH(memory, &signature->full, (full_entry){leaf->name, -1});
    if (leaf && leaf->position >= 0) end = leaf->position + 1;
    for (; next < arguments->count && arguments->items[next].origin < end; next++)
      done &=
          LIST_PUSH(memory, &signature->full, (full_entry){arguments->items[next].info.name, next});
  }
  if (signature->full.count == next || next < arguments->count) signature->full.count = 0;
  return done ? HLORUN_OK : FAIL_NO_MEMORY(err);
}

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

const char *hlorun_signature_name(const hlorun_signature *signature) {
  return signature->source->name;
}

bool hlorun_signature_is_public(const hlorun_signature *signature) {
  return signature->source->is_public;
}

size_t hlorun_signature_argument_count(const hlorun_signature *signature) {
  return (size_t)signature->arguments.count;
}

size_t hlorun_signature_result_count(const hlorun_signature *signature) {
  return (size_t)signature->results.count;
}

static const hlorun_tensor_info *info_at(const port_list *ports, size_t index) {
  return index < (size_t)ports->count ? &ports->items[index].info : NULL;
}

const hlorun_tensor_info *hlorun_signature_argument(const hlorun_signature *signature,
                                                    size_t index) {
  return info_at(&signature->arguments, index);
}

const hlorun_tensor_info *hlorun_signature_result(const hlorun_signature *signature, size_t index) {
  return info_at(&signature->results, index);
}

size_t hlorun_signature_full_count(const hlorun_signature *signature) {
  return (size_t)signature->full.count;
}

ptrdiff_t hlorun_signature_full_entry(const hlorun_signature *signature, size_t index,
                                      const char **out_name) {
  full_entry entry = {"", -1};
  if (index < (size_t)signature->full.count) entry = signature->full.items[index];
  if (out_name) *out_name = entry.name;
  return entry.index;
}

static hlorun_status find_port(const port_list *ports, const char *name, size_t *out_index,
                               hlorun_error *err) {
  for (int i = 0; name[0] && i < ports->count; i++) {
    if (strcmp(ports->items[i].info.name, name) != 0) continue;
    *out_index = (size_t)i;
    return HLORUN_OK;
  }
  return FAIL(err, HLORUN_NOT_FOUND, NO_LOC, "no %s is named \"%.200s\": the %ss are (%s)",
              ports->noun, name, ports->noun, list_ports(ports).text);
}

hlorun_status hlorun_signature_find_argument(const hlorun_signature *signature, const char *name,
                                             size_t *out_index, hlorun_error *err) {
  REQUIRE(signature, err);
  REQUIRE(name, err);
  REQUIRE(out_index, err);
  return find_port(&signature->arguments, name, out_index, err);
}

hlorun_status hlorun_signature_find_result(const hlorun_signature *signature, const char *name,
                                           size_t *out_index, hlorun_error *err) {
  REQUIRE(signature, err);
  REQUIRE(name, err);
  REQUIRE(out_index, err);
  return find_port(&signature->results, name, out_index, err);
}
