// hlorun devices, and the options that choose one.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "files.h"
#include "session.h"

hlorun_status create_client(session *s, hlorun_client_options options, hlorun_client **out) {
  const settings *given = &s->settings;
  hlorun_plugin_options plugin = {
      .struct_size = sizeof plugin,
      .client_options = given->plugin_options.items,
      .client_option_count = given->plugin_options.count,
      .compiler_options = given->compiler_options.items,
      .compiler_option_count = given->compiler_options.count,
      .device_index = given->device_index,
      .cache_folder = given->cache,
  };
  char *description = NULL;
  size_t size = 0;
  if (given->target_config && !read_whole_file(given->target_config, &description, &size)) {
    snprintf(s->err.message, sizeof s->err.message, "%s: cannot read the file: %s",
             given->target_config, strerror(errno));
    free(description);
    return HLORUN_NOT_FOUND;
  }
  plugin.target_config = description;
  options.plugin_options = options.plugin ? &plugin : NULL;
  hlorun_status status = hlorun_client_create(&options, out, &s->err);
  free(description);
  return status;
}

static bool print_devices(session *s, const char *plugin) {
  hlorun_client *client = NULL;
  hlorun_client_options options = {.struct_size = sizeof options, .plugin = plugin};
  if (create_client(s, options, &client) != HLORUN_OK) return false;
  printf("  platform: %s\n", hlorun_client_platform(client));
  for (size_t i = 0; i < hlorun_client_device_count(client); i++)
    printf("  device %zu: %s\n", i, hlorun_client_device_kind(client, i));
  hlorun_client_free(client);
  return true;
}

static void print_plugin(void *user_data, const hlorun_plugin_info *info) {
  session *s = user_data;
  printf("\n%s: %s\n", info->name, info->path ? info->path : "not installed");
  for (const char *line = info->notes; *line;) {
    int length = (int)strcspn(line, "\n");
    printf("  %.*s\n", length, line);
    line += length + (line[length] == '\n');
  }
  fflush(stdout);
  if (info->path && !print_devices(s, info->path)) printf("  no devices: %s\n", s->err.message);
}

bool command_devices(session *s) {
  const char *plugin = s->settings.plugin;
  printf("%s\n", plugin ? plugin : "built in");
  if (!print_devices(s, plugin)) return REFUSE("%s", s->err.message);
  if (!plugin) hlorun_plugin_list(print_plugin, s);
  return true;
}
