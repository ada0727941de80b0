// --call and --ffi: handlers for custom calls, from shared libraries.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "session.h"

// The value is FILE or FILE:SYMBOL. The library stays loaded until the process ends.
static bool load_function(const assignment *given, void *function_pointer) {
  const char *colon = strrchr(given->value, ':');
  size_t length = colon ? (size_t)(colon - given->value) : strlen(given->value);
  const char *symbol = colon ? colon + 1 : given->name;
  // Without a slash, dlopen would not look in the current folder.
  const char *folder = memchr(given->value, '/', length) ? "" : "./";
  char *path = new_text("%s%.*s", folder, (int)length, given->value);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  free(path);
  void *address = library ? dlsym(library, symbol) : NULL;
  memcpy(function_pointer, (const void *)&address, sizeof address);
  return address || REFUSE("cannot load the handler for %s: %s", given->name, dlerror());
}

bool session_register_handlers(session *s) {
  const assignments *callbacks = &s->settings.callbacks, *handlers = &s->settings.ffi_handlers;
  for (size_t i = 0; i < callbacks->count; i++) {
    const assignment *given = &callbacks->items[i];
    hlorun_custom_call_function *function = NULL;
    if (!load_function(given, (void *)&function) ||
        !succeeded(
            s, hlorun_client_register_custom_call(s->client, given->name, function, NULL, &s->err)))
      return false;
  }
  for (size_t i = 0; i < handlers->count; i++) {
    const assignment *given = &handlers->items[i];
    hlorun_ffi_handler handler = {.struct_size = sizeof handler};
    if (!load_function(given, (void *)&handler.execute) ||
        !succeeded(s,
                   hlorun_client_register_ffi_handler(s->client, given->name, &handler, &s->err)))
      return false;
  }
  return true;
}
