#include "pjrt/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

enum { OLDEST_API_MINOR = 57 };  // which reordered the table

static source_loc place_of(const pjrt_library *library) {
  return (source_loc){.file = library->path};
}

static hlorun_status status_of(PJRT_Error_Code code) {
  switch (code) {
    case PJRT_Error_Code_INVALID_ARGUMENT: return HLORUN_INVALID_ARGUMENT;
    case PJRT_Error_Code_NOT_FOUND: return HLORUN_NOT_FOUND;
    case PJRT_Error_Code_RESOURCE_EXHAUSTED: return HLORUN_OUT_OF_MEMORY;
    case PJRT_Error_Code_UNIMPLEMENTED: return HLORUN_UNSUPPORTED;
    default: return HLORUN_SYSTEM_ERROR;
  }
}

static hlorun_status take_error(const pjrt_library *library, const char *name, PJRT_Error *error,
                                hlorun_error *err) {
  const PJRT_Api *api = library->api;
  PJRT_Error_GetCode_Args code = {sizeof code, .error = error, .code = PJRT_Error_Code_UNKNOWN};
  PJRT_Error *second = api->PJRT_Error_GetCode(&code);
  PJRT_Error_Message_Args text = {sizeof text, .error = error, .message = ""};
  api->PJRT_Error_Message(&text);
  hlorun_status status = status_of(code.code);
  const char *slash = strrchr(library->path, '/');
  error_set(err, status, (source_loc){.file = slash ? slash + 1 : library->path},
            "PJRT_%s failed: %.*s", name, (int)min_i64((int64_t)text.message_size, INT_MAX),
            text.message);
  api->PJRT_Error_Destroy(&(PJRT_Error_Destroy_Args){sizeof(PJRT_Error_Destroy_Args), NULL, error});
  if (second)
    api->PJRT_Error_Destroy(
        &(PJRT_Error_Destroy_Args){sizeof(PJRT_Error_Destroy_Args), NULL, second});
  return status;
}

hlorun_status pjrt_call(const pjrt_library *library, size_t slot, const char *name, void *args,
                        size_t size, hlorun_error *err) {
  PJRT_Error *(*function)(void *) = NULL;
  if (slot + sizeof function <= library->api->struct_size)
    memcpy(&function, (const char *)library->api + slot, sizeof function);
  if (!function)
    return FAIL(err, HLORUN_UNSUPPORTED, place_of(library),
                "the plugin has no PJRT_%s: install a newer one", name);
  PJRT_PADDED(PJRT_Plugin_Initialize_Args) padded = {{0}};
  memcpy(padded.bytes, args, size);
  padded.fields.struct_size = sizeof padded;
  PJRT_Error *error = function(&padded);
  if (error) return take_error(library, name, error, err);
  memcpy(args, padded.bytes, size);
  return HLORUN_OK;
}

hlorun_status pjrt_await(const pjrt_library *library, PJRT_Event *event, hlorun_error *err) {
  if (!event) return HLORUN_OK;
  hlorun_status status = PJRT_DO(library, Event_Await, err, .event = event);
  PJRT_DO(library, Event_Destroy, NULL, .event = event);
  return status;
}

static hlorun_status find_table(pjrt_library *library, hlorun_error *err) {
  source_loc place = place_of(library);
  if (access(library->path, R_OK) != 0)
    return FAIL(err, errno == ENOENT ? HLORUN_NOT_FOUND : HLORUN_SYSTEM_ERROR, place,
                "cannot read the plugin: %s. `hlorun devices` lists those that are installed",
                strerror(errno));
  void *handle = dlopen(library->path, RTLD_LAZY | RTLD_LOCAL);
  if (!handle)
    return FAIL(err, HLORUN_INVALID_INPUT, place,
                "cannot load this as a shared library for this machine: %s", dlerror());
  const PJRT_Api *(*get_api)(void) = NULL;
  *(void **)&get_api = dlsym(handle, "GetPjrtApi");
  if (!get_api) dlclose(handle);
  library->api = get_api ? get_api() : NULL;
  if (library->api) return HLORUN_OK;
  return FAIL(err, HLORUN_INVALID_INPUT, place,
              "this library is not a PJRT plugin, as it gives no table through GetPjrtApi. "
              "`hlorun devices` lists those that are installed");
}

static hlorun_status check_version(const pjrt_library *library, hlorun_error *err) {
  const PJRT_Api *api = library->api;
  PJRT_Api_Version version = {0};
  if (api->struct_size > offsetof(PJRT_Api, PJRT_Event_OnReady)) version = api->pjrt_api_version;
  if (version.major_version != PJRT_API_MAJOR || version.minor_version < OLDEST_API_MINOR)
    return FAIL(err, HLORUN_UNSUPPORTED, place_of(library),
                "the plugin has PJRT API %d.%d, but hlorun needs %d.%d or a later %d.x: install a "
                "newer %s",
                version.major_version, version.minor_version, PJRT_API_MAJOR, OLDEST_API_MINOR,
                PJRT_API_MAJOR, version.major_version > PJRT_API_MAJOR ? "hlorun" : "plugin");
  if (api->PJRT_Error_Destroy && api->PJRT_Error_Message && api->PJRT_Error_GetCode)
    return HLORUN_OK;
  return FAIL(err, HLORUN_INVALID_INPUT, place_of(library),
              "the plugin lacks PJRT's error functions, so it cannot be used");
}

hlorun_status pjrt_library_load(pjrt_library *library, hlorun_error *err) {
  TRY(find_table(library, err));
  TRY(check_version(library, err));
  TRY(PJRT_DO(library, Plugin_Initialize, err, 0));
  PJRT_Plugin_Attributes_Args found = {0};
  PJRT_CALL(library, Plugin_Attributes, &found, NULL);  // they are optional
  library->attributes = found.attributes;
  library->attribute_count = found.num_attributes;
  return HLORUN_OK;
}

const PJRT_NamedValue *pjrt_library_attribute(const pjrt_library *library, const char *name) {
  for (size_t i = 0; i < library->attribute_count; i++) {
    const PJRT_NamedValue *a = &library->attributes[i];
    if (a->name_size == strlen(name) && memcmp(a->name, name, a->name_size) == 0) return a;
  }
  return NULL;
}
