// The plugin's attributes, and its clients.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugin/plugin.h"

// A host writes its artifacts for the lower of its own version and the current one here.
static const int64_t newest_stablehlo[] = {1, 25, 3}, oldest_stablehlo[] = {0, 9, 0};

#define VERSION_ATTRIBUTE(text, version)                                                   \
  {                                                                                        \
    .struct_size = sizeof(PJRT_NamedValue), .name = (text), .name_size = sizeof(text) - 1, \
    .type = PJRT_NamedValue_kInt64List, .int64_array_value = (version), .value_size = 3    \
  }
static const PJRT_NamedValue attributes[] = {
    VERSION_ATTRIBUTE("stablehlo_current_version", newest_stablehlo),
    VERSION_ATTRIBUTE("stablehlo_minimum_version", oldest_stablehlo),
};

ANSWER(Plugin_Initialize, )
ANSWER(Plugin_Attributes, args->attributes = attributes,
       args->num_attributes = sizeof attributes / sizeof attributes[0])

static bool is_named(const PJRT_NamedValue *option, const char *name) {
  return option->name_size == strlen(name) && memcmp(option->name, name, option->name_size) == 0;
}

// JAX passes the options from its environment variable as strings, so all are read as text.
static void write_value(const PJRT_NamedValue *option, char *out, size_t size) {
  out[0] = '\0';
  if (option->type == PJRT_NamedValue_kString)
    snprintf(out, size, "%.*s", (int)option->value_size, option->string_value);
  if (option->type == PJRT_NamedValue_kInt64) snprintf(out, size, "%" PRId64, option->int64_value);
  if (option->type == PJRT_NamedValue_kBool) snprintf(out, size, "%d", option->bool_value);
}

static PJRT_Error *apply_option(const PJRT_NamedValue *option, PJRT_Client *client,
                                hlorun_client_options *engine_options) {
  char value[sizeof client->platform], *end = NULL;
  write_value(option, value, sizeof value);
  long number = strtol(value, &end, 10);
  bool is_valid = end > value && *end == '\0' && number >= 0 && number <= INT32_MAX;
  if (is_named(option, "thread_count")) {
    engine_options->thread_count = (int)number;
  } else if (is_named(option, "engine")) {
    engine_options->engine = strcmp(value, "eval") ? HLORUN_ENGINE_NATIVE : HLORUN_ENGINE_EVAL;
    is_valid = strcmp(value, "eval") == 0 || strcmp(value, "native") == 0;
  } else if (is_named(option, "platform_name")) {
    memcpy(client->platform, value, sizeof value);
    is_valid = value[0] != '\0';
  } else if (is_named(option, "flush_subnormals")) {
    bool is_true = strcasecmp(value, "true") == 0;
    client->compile_flags = is_true || number != 0 ? HLORUN_FLUSH_SUBNORMALS : 0;
    is_valid |= is_true || strcasecmp(value, "false") == 0;
  } else if (is_named(option, "num_nodes") || is_named(option, "node_id")) {
    if (number > is_named(option, "num_nodes")) return UNSUPPORTED("hlorun runs on one node only");
  } else {
    return REFUSE(
        "hlorun has no client option \"%.*s\": it takes thread_count, engine, flush_subnormals and "
        "platform_name",
        (int)option->name_size, option->name);
  }
  if (is_valid) return NULL;
  return REFUSE("the client option %.*s cannot be \"%s\"", (int)option->name_size, option->name,
                value);
}

static PJRT_Error *start_engine(PJRT_Client *client, const PJRT_Client_Create_Args *args) {
  hlorun_client_options options = {.struct_size = sizeof options};
  for (size_t i = 0; i < args->num_options; i++)
    PLUGIN_TRY(apply_option(&args->create_options[i], client, &options));
  hlorun_error err;
  if (hlorun_client_create(&options, &client->engine, &err) == HLORUN_OK) return NULL;
  return plugin_error_from(&err);
}

SLOT(Client_Create) {
  PJRT_Client *client = calloc(1, sizeof *client);
  if (!client) return plugin_no_memory();
  // JAX lowers by this name. Only for those that it knows does it donate, or lower eigh and SVD.
  strcpy(client->platform, "cpu");
  snprintf(client->version, sizeof client->version, "hlorun %s", hlorun_version());
  PJRT_Error *error = start_engine(client, args);
  if (error) {
    free(client);
    return error;
  }
  pthread_mutex_init(&client->lock, NULL);
  device_set_up(client);
  args->client = client;
  return NULL;
}

SLOT(Client_Destroy) {
  if (!args->client) return NULL;
  device_tear_down(args->client);
  hlorun_client_free(args->client->engine);
  pthread_mutex_destroy(&args->client->lock);
  free(args->client);
  return NULL;
}

static PJRT_Error *find_device(PJRT_Client *client, int id, PJRT_Device **out) {
  *out = id == 0 ? &client->device : NULL;
  return *out ? NULL : REFUSE("hlorun has only device 0, not %d", id);
}

SLOT(Client_LookupDevice) { return find_device(args->client, args->id, &args->device); }

SLOT(Client_LookupAddressableDevice) {
  return find_device(args->client, args->local_hardware_id, &args->addressable_device);
}

SLOT(Client_DefaultDeviceAssignment) {
  if (args->num_replicas != 1 || args->num_partitions != 1 || args->default_assignment_size < 1)
    return REFUSE("hlorun has one device: ask for one replica and one partition");
  args->default_assignment[0] = 0;
  return NULL;
}

ANSWER(Client_PlatformName, SET_TEXT(platform_name, args->client->platform))
ANSWER(Client_PlatformVersion, SET_TEXT(platform_version, args->client->version))
ANSWER(Client_ProcessIndex, args->process_index = 0)
ANSWER(Client_Devices, args->devices = args->client->devices, args->num_devices = 1)
ANSWER(Client_AddressableDevices, args->addressable_devices = args->client->devices,
       args->num_addressable_devices = 1)
ANSWER(Client_AddressableMemories, args->addressable_memories = args->client->memories,
       args->num_addressable_memories = 1)

void client_fill_slots(PJRT_Api *api) {
  FILL_SLOT(Plugin_Initialize);
  FILL_SLOT(Plugin_Attributes);
  FILL_SLOT(Client_Create);
  FILL_SLOT(Client_Destroy);
  FILL_SLOT(Client_LookupDevice);
  FILL_SLOT(Client_LookupAddressableDevice);
  FILL_SLOT(Client_DefaultDeviceAssignment);
  FILL_SLOT(Client_PlatformName);
  FILL_SLOT(Client_PlatformVersion);
  FILL_SLOT(Client_ProcessIndex);
  FILL_SLOT(Client_Devices);
  FILL_SLOT(Client_AddressableDevices);
  FILL_SLOT(Client_AddressableMemories);
}
