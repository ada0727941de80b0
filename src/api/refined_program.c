// From an outline, and what a call adds to it, to a program with static shapes.
#include "api/outline.h"

// Refinement leaves the arguments that are set in the signature, unused.
static void drop_set_arguments(const outline *o, ir_function *function) {
  ir_region *body = function->body;
  int kept = 0;
  for (int i = 0; i < body->arg_count; i++) {
    if (o->known[i].contents) continue;
    const char *name = o->entry->arguments.items[i].info.name;
    body->args[kept] = body->args[i];
    body->args[kept]->index = kept;
    ir_arg_info marks = function->arg_info[i];
    function->arg_info[kept++] = (ir_arg_info){.name = name[0] ? name : NULL,
                                               .aliased_result = marks.aliased_result,
                                               .donated = marks.donated};
  }
  body->arg_count = kept;
}

static hlorun_status copy_marks(const outline *o, hlorun_program *program, hlorun_error *err) {
  hlorun_signature *signature = &program->signatures[0];
  for (int i = 0; i < signature->arguments.count; i++) {
    const port *from = &o->signature.arguments.items[i];
    port *to = &signature->arguments.items[i];
    to->origin = from->origin;
    to->aliased_result = from->aliased_result;
    to->donated = from->donated;
  }
  for (int i = 0; i < signature->results.count; i++)
    signature->results.items[i].info.name = o->signature.results.items[i].info.name;
  signature->exported = o->entry->exported;
  return signature_list_full(signature, &program->module.memory, err);
}

static hlorun_status refine_into(hlorun_program *program, const outline *o,
                                 const refine_argument *open, hlorun_error *err) {
  int count = o->entry->arguments.count;
  refine_argument *arguments =
      arena_copy(&program->module.memory, o->known, (size_t)count, sizeof *arguments);
  if (!arguments) return FAIL_NO_MEMORY(err);
  for (int i = 0, position = 0; i < count; i++) {
    if (o->known[i].contents) continue;
    if (port_is_open(&o->signature.arguments.items[position])) arguments[i] = open[position];
    position++;
  }
  refine_request request = {&o->program->module, o->entry->source, arguments, o->constants,
                            o->constant_count};
  fenv_t found = enter_default_float_environment();
  hlorun_status status = pass_refine(&request, &program->module, err);
  fesetenv(&found);
  TRY(status);
  drop_set_arguments(o, program->module.functions.items[0]);
  TRY(program_describe(program, INT64_MAX, err));
  return copy_marks(o, program, err);
}

hlorun_status outline_refine(const outline *o, const refine_argument *open, hlorun_program **out,
                             hlorun_error *err) {
  hlorun_program *program = program_new(o->program->client);
  if (!program) return FAIL_NO_MEMORY(err);
  program->source = o->program;
  ref_retain(&o->program->refs);
  return program_deliver(refine_into(program, o, open, err), program, out);
}
