// What the tests of the PJRT host share.
#ifndef HLORUN_TESTS_PLUGIN_FIXTURE_H
#define HLORUN_TESTS_PLUGIN_FIXTURE_H

#include "support/api_fixture.h"

// Makes a fixture with no client yet.
int plugin_set_up(void **state);
#define PLUGIN_TEST(test) \
  { #test, test, plugin_set_up, api_tear_down, NULL }

// Replaces the fixture's client. `options` need no struct_size.
hlorun_status plugin_try_open(api_fixture *f, const char *plugin, hlorun_plugin_options options);
// The plugin that $HLORUN_TEST_PLUGIN names, or else hlorun's own.
void plugin_open(api_fixture *f);

void plugin_expect_buffer(api_fixture *f, const hlorun_buffer *buffer, const float expected[4]);
void plugin_free_buffers(hlorun_buffer **buffers, size_t count);

#endif
