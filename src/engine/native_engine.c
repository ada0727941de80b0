// The CPU compiler as an engine.
#include "cpu/cpu.h"
#include "engine/engine.h"

static hlorun_status native_compile(const engine_context *context, const engine_request *request,
                                    engine_executable *out, hlorun_error *err) {
  cpu_options options = {
      .allocator = context->allocator,
      .target = &context->target,
      .pool = context->pool,
      .bound = request->bound,
      .mapped = request->mapped,
      .donors = request->donors,
      .calls = context->calls,
      .plan = request->plan,
      .interruptible = true,
      .shared = request->shared,
      .profiler = context->profiler,
  };
  cpu_executable *executable = NULL;
  TRY(cpu_compile(request->module, request->entry, &options, &executable, err));
  *out = (engine_executable){
      .handle = executable,
      .target = context->target.name,
      .workspace_size = cpu_workspace_size(executable),
      .memory_size = cpu_memory_size(executable),
      .evaluator_steps = (size_t)cpu_evaluator_steps(executable),
  };
  return HLORUN_OK;
}

static void native_free(void *handle) { cpu_free(handle); }

static bool native_reads_argument(const void *handle, int index) {
  return cpu_reads_argument(handle, index);
}

static hlorun_status native_execute(const void *handle, const void *const *inputs,
                                    void *const *outputs, void *workspace, hlorun_error *err) {
  return cpu_run(handle, inputs, outputs, workspace, err);
}

const engine native_engine = {
    .kind = HLORUN_ENGINE_NATIVE,
    .memory = &host_memory,
    .compile = native_compile,
    .free = native_free,
    .reads_argument = native_reads_argument,
    .execute = native_execute,
};
