// What takes the place of json/ in a build that has no JSON library.
#include "io/folder.h"
#include "io/report.h"
#include "io/weights.h"

#if !HLORUN_HAS_JSON

hlorun_status weights_list_shards(hlorun_weights *weights, const char *index_path,
                                  hlorun_error *err) {
  (void)weights;
  return IO_FAIL_WITHOUT(err, index_path, "libjansson-dev");
}

hlorun_status weights_list_safetensors(hlorun_weights *weights, file_source *in) {
  return weights_list_shards(weights, in->bytes.path, in->bytes.err);
}

hlorun_status torch_xla_load(hlorun_client *client, const char *folder,
                             hlorun_program **out_program, hlorun_weights **out_weights,
                             hlorun_error *err) {
  (void)client, (void)out_program, (void)out_weights;
  return weights_list_shards(NULL, folder, err);
}

hlorun_status manifest_read(const char *folder, manifest *out, hlorun_error *err) {
  *out = (manifest){0};
  return weights_list_shards(NULL, folder, err);
}

void manifest_free(manifest *m) { (void)m; }

#endif
