// The step that calls outside code.
#include "calls/site.h"
#include "cpu/lower/places.h"

void lower_call(lowering *l, const plan_step *step) {
  kir_builder *k = l->e.k;
  const ir_op *op = step->op;
  const call_site *site = op->attrs.call.site;
  kir_value *addresses = place_all(l, step);
  if (!addresses) return;
  for (int i = 0; i < site->output_count; i++)
    if (site->aliased_inputs[i] >= 0)
      addresses[site->aliased_inputs[i]] = addresses[site->input_count + i];
  int count = site->input_count + site->output_count;
  int64_t table_bytes = round_up(count * (int64_t)sizeof(void *), MEMORY_ALIGNMENT);
  place scratch = take_temporary(l, table_bytes + (int64_t)site->scratch_size);
  kir_value table = place_address(l, scratch);
  for (int i = 0; i < count; i++)
    kir_store(k, KIR_MEM_NATURAL, kir_at(table, i * (int64_t)sizeof(void *)), addresses[i], 1);
  kir_value args[] = {kir_data_address(k, site, sizeof *site), table,
                      kir_address_value(k, kir_at(table, table_bytes)), kir_param(k, PARAM_ERROR)};
  kir_external external = {"call_site_run", (void (*)(void))call_site_run};
  return_if_failed(l, kir_call(k, external, KIR_I32, COUNT_OF(args), args));
  release_place(l, &scratch);
}
