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

const char *hlorun_signature_name(const hlorun_signature *signature) {
  return signature ? signature->source->name : "";
}

bool hlorun_signature_is_public(const hlorun_signature *signature) {
  return signature && signature->source->is_public;
}

size_t hlorun_signature_argument_count(const hlorun_signature *signature) {
  return signature ? (size_t)signature->arguments.count : 0;
}

size_t hlorun_signature_result_count(const hlorun_signature *signature) {
  return signature ? (size_t)signature->results.count : 0;
}

static const hlorun_tensor_info *info_at(const port_list *ports, size_t index) {
  return index < (size_t)ports->count ? &ports->items[index].info : NULL;
}

const hlorun_tensor_info *hlorun_signature_argument(const hlorun_signature *signature,
                                                    size_t index) {
  return signature ? info_at(&signature->arguments, index) : NULL;
}

const hlorun_tensor_info *hlorun_signature_result(const hlorun_signature *signature, size_t index) {
  return signature ? info_at(&signature->results, index) : NULL;
}

size_t hlorun_signature_full_count(const hlorun_signature *signature) {
  return signature ? (size_t)signature->full.count : 0;
}

ptrdiff_t hlorun_signature_full_entry(const hlorun_signature *signature, size_t index,
                                      const char **out_name) {
  full_entry entry = {"", -1};
  if (index < hlorun_signature_full_count(signature)) entry = signature->full.items[index];
  if (out_name) *out_name = entry.name;
  return entry.index;
}

hlorun_status hlorun_signature_find_argument(const hlorun_signature *signature, const char *name,
                                             size_t *out_index, hlorun_error *err) {
  REQUIRE(signature, err);
  REQUIRE(name, err);
  REQUIRE(out_index, err);
  return port_find(&signature->arguments, name, out_index, err);
}

hlorun_status hlorun_signature_find_result(const hlorun_signature *signature, const char *name,
                                           size_t *out_index, hlorun_error *err) {
  REQUIRE(signature, err);
  REQUIRE(name, err);
  REQUIRE(out_index, err);
  return port_find(&signature->results, name, out_index, err);
}
