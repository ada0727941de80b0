#include "api/argument_order.h"

#include "api/tensor_info.h"
#include "ir/build.h"

hlorun_status argument_order_digest(const hlorun_load_options *options, digest *fingerprint,
                                    hlorun_error *err) {
  for (size_t i = 0; i < options->argument_count; i++) {
    const hlorun_argument_source *source = &options->arguments[i];
    REQUIRE(source->name, err);
    digest_mix(fingerprint, source->name, strlen(source->name));
    digest_mix(fingerprint, &(int64_t){source->position}, sizeof(int64_t));
    if (source->position >= 0) continue;
    hlorun_tensor_info type;
    TRY(tensor_info_describe(source->dtype, source->rank, source->dims, &type, err));
    digest_mix(fingerprint, &(int64_t){type.dtype}, sizeof(int64_t));
    for (int d = 0; d < type.rank; d++) digest_mix(fingerprint, &type.dims[d], sizeof(int64_t));
  }
  return HLORUN_OK;
}

static ir_value *new_argument(ir_builder *b, const hlorun_argument_source *source) {
  const ir_type *type = source->dtype == HLORUN_DTYPE_NONE
                            ? ir_token_type()
                            : ir_tensor_type(b, source->dtype, source->rank, source->dims);
  ir_region *holder = ir_new_region(b, 1, &type);
  return holder ? holder->args[0] : NULL;
}

static bool calls(const ir_region *region, const ir_function *callee) {
  for (const ir_op *op = region->first; op; op = op->next) {
    if ((op->opcode == IR_CALL || op->opcode == IR_COMPOSITE) && op->attrs.call.callee == callee)
      return true;
    for (int i = 0; i < op->region_count; i++)
      if (calls(op->regions[i], callee)) return true;
  }
  return false;
}

hlorun_status argument_order_apply(const hlorun_load_options *options, ir_module *module,
                                   const char *place, hlorun_error *err) {
  if (!options->arguments) return HLORUN_OK;
  source_loc loc = {.file = place};
  ir_function *main = ir_find_function(module, "main");
  for (int i = 0; main && i < module->functions.count; i++)
    if (calls(module->functions.items[i]->body, main)) main = NULL;
  if (!main || module->exported)
    return FAIL(err, HLORUN_UNSUPPORTED, loc,
                "arguments can be reordered only for a `main` that nothing calls, and not in a "
                "jax.export");

  ir_builder b = {.module = module, .loc = main->loc, .err = err};
  ir_region *body = main->body;
  ir_value **args = ir_allocate(&b, options->argument_count, sizeof(ir_value *));
  ir_arg_info *infos = ir_allocate(&b, options->argument_count, sizeof *infos);
  int taken = 0, count = 0;
  for (; b.status == HLORUN_OK && (size_t)count < options->argument_count; count++) {
    const hlorun_argument_source *source = &options->arguments[count];
    ptrdiff_t position = source->position;
    if (position >= body->arg_count || (position >= 0 && !body->args[position])) break;
    args[count] = position >= 0 ? body->args[position] : new_argument(&b, source);
    infos[count] = position >= 0 ? main->arg_info[position] : (ir_arg_info){.aliased_result = -1};
    infos[count].name = arena_copy_string(&module->memory, source->name, strlen(source->name));
    if (!infos[count].name) ir_fail_no_memory(&b);
    if (args[count]) args[count]->index = count;
    if (position >= 0) body->args[position] = NULL;
    taken += position >= 0;
  }
  TRY(b.status);
  if (taken < body->arg_count || (size_t)count < options->argument_count)
    return FAIL(
        err, HLORUN_INVALID_INPUT, loc,
        "`main` has %d arguments, but the list that describes them does not name each once: "
        "see that both come from one export",
        body->arg_count);
  body->args = args;
  body->arg_count = count;
  main->arg_info = infos;
  return HLORUN_OK;
}
