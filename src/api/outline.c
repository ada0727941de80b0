// Applying settings to an entry function.
#include "api/outline.h"

typedef struct outliner {
  outline *o;
  port_list ports;  // a copy of the entry's arguments, which the settings narrow
  hlorun_error *err;
} outliner;

static hlorun_status narrow(const outliner *x, size_t index, int rank, const int64_t *dims) {
  port *p = &x->ports.items[index];
  if (rank == HLORUN_DYNAMIC) return HLORUN_OK;
  int64_t *merged = arena_copy(&x->o->memory, dims, (size_t)rank, sizeof *dims);
  if (!merged) return FAIL_NO_MEMORY(x->err);
  for (int d = 0; d < p->info.rank; d++)
    if (merged[d] == HLORUN_DYNAMIC) merged[d] = p->info.dims[d];
  TRY(tensor_info_reshape(&p->info, rank, merged, x->err));
  p->alignment = tensor_alignment(&p->info);
  x->o->known[index].rank = rank;
  x->o->known[index].dims = merged;
  return HLORUN_OK;
}

static hlorun_status set_type(const outliner *x, size_t index, const char *text) {
  int64_t dims[IR_MAX_RANK];
  hlorun_tensor_info type = x->ports.items[index].info;
  if (!parse_type_text(text, dims, &type))
    return FAIL_ARGUMENT(x->err,
                         "\"%.200s\", for %s, is not a type: write one like tensor<2x?xf32>", text,
                         port_label_of(&x->ports, index).text);
  TRY(port_check_fits(&x->ports, index, &type, x->err));
  return narrow(x, index, type.rank, dims);
}

static hlorun_status set_value(const outliner *x, size_t index, const void *value, size_t size) {
  const hlorun_tensor_info *type = &x->ports.items[index].info;
  port_label label = port_label_of(&x->ports, index);
  if (x->o->known[index].contents) return FAIL_ARGUMENT(x->err, "%s is set twice", label.text);
  if (!tensor_is_static(type))
    return FAIL_ARGUMENT(x->err, "%s is %s: to set its value, set its type too", label.text,
                         tensor_type_name(type).text);
  if (size != type->byte_size)
    return FAIL_ARGUMENT(x->err, "the value for %s has %zu bytes, but %s has %zu", label.text, size,
                         tensor_type_name(type).text, type->byte_size);
  x->o->known[index].contents = arena_copy(&x->o->memory, value, size, 1);
  return x->o->known[index].contents ? HLORUN_OK : FAIL_NO_MEMORY(x->err);
}

static hlorun_status find_argument(const outliner *x, const hlorun_argument_setting *setting,
                                   size_t *out) {
  *out = setting->position;
  if (setting->name) return hlorun_signature_find_argument(x->o->entry, setting->name, out, x->err);
  return port_check_index(x->o->entry, *out, x->err);
}

static hlorun_status set_type_and_constraint(const outliner *x,
                                             const hlorun_argument_setting *setting) {
  size_t index = 0;
  TRY(find_argument(x, setting, &index));
  if (setting->type) TRY(set_type(x, index, setting->type));
  if ((unsigned)setting->constraint > HLORUN_BY_VALUE)
    return FAIL_ARGUMENT(x->err, "constraint %d is not one of hlorun_constraint",
                         (int)setting->constraint);
  port *p = &x->ports.items[index];
  if (setting->constraint > p->constraint) p->constraint = setting->constraint;
  return HLORUN_OK;
}

static hlorun_status apply_constants(const outliner *x, const hlorun_compile_options *options) {
  outline *o = x->o;
  // The type of one argument also fixes the sizes that others share with it.
  if (options->constant_count == 0 && (options->argument_count == 0 || !o->needs.refinement))
    return HLORUN_OK;
  o->constants = ARENA_ARRAY(&o->memory, refine_constant, options->constant_count);
  if (!o->constants) return FAIL_NO_MEMORY(x->err);
  for (size_t i = 0; i < options->constant_count; i++) {
    const hlorun_constant *given = &options->constants[i];
    const char *name = arena_copy_string(&o->memory, given->name, strlen(given->name));
    if (!name) return FAIL_NO_MEMORY(x->err);
    o->constants[o->constant_count++] = (refine_constant){name, given->value};
  }
  TRY(refine_apply_constants(&o->program->module, o->entry->source, o->constants, o->constant_count,
                             o->known, &o->memory, x->err));
  for (int i = 0; i < x->ports.count; i++)
    TRY(narrow(x, (size_t)i, o->known[i].rank, o->known[i].dims));
  return HLORUN_OK;
}

static hlorun_status choose_platform(const outliner *x) {
  int index = x->o->needs.platform_argument;
  if (index < 0 || x->o->known[index].contents ||
      x->ports.items[index].constraint == HLORUN_BY_VALUE)
    return HLORUN_OK;
  const ir_exported *exported = x->o->entry->exported;
  int64_t platform = x->o->needs.cpu_platform, element = 0;
  for (int i = 0; exported && i < exported->platform_count; i++)
    if (strcmp(exported->platforms[i], x->o->program->client->context.platform) == 0) platform = i;
  const hlorun_tensor_info *type = &x->ports.items[index].info;
  if (type->rank != 0 || !dtype_is_integer(type->dtype))
    return FAIL(x->err, HLORUN_INVALID_INPUT, x->o->entry->source->loc.text,
                "the platform index is %s, but must be an integer scalar",
                tensor_type_name(type).text);
  dtype_store_integer(type->dtype, &element, platform);
  return set_value(x, (size_t)index, &element, type->byte_size);
}

static hlorun_status resolve_constraint(const outliner *x, size_t index) {
  port *p = &x->ports.items[index];
  if (x->o->needs.contents[index]) {
    p->constraint = HLORUN_BY_VALUE;
  } else if (p->constraint == HLORUN_BY_VALUE) {
    if (p->info.rank > 1 || p->info.dtype == HLORUN_DTYPE_NONE)
      return FAIL_ARGUMENT(x->err,
                           "%s is %s, but only a scalar or a vector can be constrained by value: "
                           "bind it as a weight",
                           port_label_of(&x->ports, index).text, tensor_type_name(&p->info).text);
  } else if (p->constraint == HLORUN_BY_RANK ? p->info.rank >= 0 : tensor_is_static(&p->info)) {
    p->constraint = HLORUN_UNCONSTRAINED;
  }
  return HLORUN_OK;
}

static hlorun_status make_signature(const outliner *x) {
  outline *o = x->o;
  o->signature = *o->entry;
  o->changes_entry = x->o->needs.refinement;
  port_list *left = &o->signature.arguments;
  *left = (port_list){.noun = x->ports.noun};
  for (int i = 0; i < x->ports.count; i++) {
    o->changes_entry |= o->known[i].contents != NULL;
    if (o->known[i].contents) continue;
    TRY(resolve_constraint(x, (size_t)i));
    port p = x->ports.items[i];
    p.position = left->count;
    o->changes_entry |= port_is_open(&p);
    if (!LIST_PUSH(&o->memory, left, p)) return FAIL_NO_MEMORY(x->err);
  }
  return signature_list_full(&o->signature, &o->memory, x->err);
}

// Values come after types and constants, which may be what gives them their shape.
static hlorun_status apply_settings(outline *o, const hlorun_compile_options *options,
                                    hlorun_error *err) {
  TRY(hlorun_program_find_signature(o->program, options->entry, &o->entry, err));
  outliner x = {o, o->entry->arguments, .err = err};
  x.ports.items = arena_copy(&o->memory, x.ports.items, (size_t)x.ports.count, sizeof(port));
  o->known = ARENA_ARRAY(&o->memory, refine_argument, x.ports.count);
  if (!x.ports.items || !o->known) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < x.ports.count; i++)
    o->known[i] = (refine_argument){x.ports.items[i].info.rank, x.ports.items[i].info.dims, NULL};
  TRY(refine_find_needs(&o->program->module, o->entry->source, &o->memory, &o->needs, err));

  for (size_t i = 0; i < options->argument_count; i++)
    TRY(set_type_and_constraint(&x, &options->arguments[i]));
  TRY(apply_constants(&x, options));
  for (size_t i = 0, index = 0; i < options->argument_count; i++) {
    const hlorun_argument_setting *setting = &options->arguments[i];
    TRY(find_argument(&x, setting, &index));
    if (setting->value) TRY(set_value(&x, index, setting->value, setting->value_size));
  }
  TRY(choose_platform(&x));
  return make_signature(&x);
}

hlorun_status outline_create(hlorun_program *program, const hlorun_compile_options *options,
                             outline **out, hlorun_error *err) {
  const hlorun_allocator *allocator = program->client->context.allocator;
  outline *o = memory_allocate_zeroed(allocator, 1, sizeof *o);
  if (!o) return FAIL_NO_MEMORY(err);
  o->memory.allocator = allocator;
  o->program = program;
  ref_retain(&program->refs);
  fenv_t found = enter_default_float_environment();
  hlorun_status status = apply_settings(o, options, err);
  fesetenv(&found);
  if (status == HLORUN_OK) {
    *out = o;
  } else {
    outline_release(o);
  }
  return status;
}

void outline_release(outline *o) {
  if (!o || !ref_release(&o->refs)) return;
  hlorun_program *program = o->program;
  arena_free(&o->memory);
  memory_release(program->client->context.allocator, o);
  hlorun_program_free(program);
}
