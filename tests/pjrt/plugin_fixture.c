#include "plugin_fixture.h"

#include <stdlib.h>

#include "support/engines.h"

int plugin_set_up(void **state) {
  api_fixture *f = *state = calloc(1, sizeof *f);
  if (f) counting_allocator_init(&f->memory, 0);
  return f ? 0 : -1;
}

hlorun_status plugin_try_open(api_fixture *f, const char *plugin, hlorun_plugin_options options) {
  options.struct_size = sizeof options;
  hlorun_client_options client = {.struct_size = sizeof client,
                                  .allocator = &f->memory.hooks,
                                  .plugin = plugin,
                                  .plugin_options = &options};
  hlorun_client_free(f->client);
  return hlorun_client_create(&client, &f->client, &f->err);
}

void plugin_open(api_fixture *f) {
  const char *plugin = plugin_under_test() ? plugin_under_test() : "hlorun";
  api_expect_ok(f, plugin_try_open(f, plugin, (hlorun_plugin_options){0}));
}

void plugin_expect_buffer(api_fixture *f, const hlorun_buffer *buffer, const float expected[4]) {
  float got[4];
  api_expect_ok(f, hlorun_buffer_read(buffer, got, sizeof got, &f->err));
  api_expect_vector(got, expected);
}

void plugin_free_buffers(hlorun_buffer **buffers, size_t count) {
  for (size_t i = 0; i < count; i++) {
    hlorun_buffer_free(buffers[i]);
    buffers[i] = NULL;
  }
}
