#include "calls/site.h"
#include "eval/task.h"

hlorun_status eval_custom_call(const eval_task *task) {
  const call_site *site = task->op->attrs.call.site;
  void **addresses = ARENA_ARRAY(task->scratch, void *, site->input_count + site->output_count);
  void *scratch = arena_allocate_data(task->scratch, site->scratch_size);
  if (!addresses || !scratch) return FAIL_NO_MEMORY(task->err);
  for (int i = 0; i < site->input_count; i++) addresses[i] = (void *)task->operands[i];
  for (int i = 0; i < site->output_count; i++) {
    int aliased = site->aliased_inputs[i];
    size_t bytes = site->tensors[site->input_count + i]->byte_size;
    addresses[site->input_count + i] = task->results[i];
    if (aliased < 0) continue;
    if (bytes > 0) memcpy(task->results[i], task->operands[aliased], bytes);
    addresses[aliased] = task->results[i];
  }
  return call_site_run(site, addresses, scratch, task->err);
}
