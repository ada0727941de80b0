// Registering handlers.
#include "api/client.h"
#include "passes/calls/calls.h"

static hlorun_status add_handler(hlorun_client *client, const char *target, call_handler handler,
                                 hlorun_error *err) {
  if (is_builtin_target(target))
    return FAIL_ARGUMENT(err, "the custom call '%s' is built in; give yours another name", target);
  return call_registry_add(client->context.calls, target, handler, err);
}

hlorun_status hlorun_client_register_custom_call(hlorun_client *client, const char *target,
                                                 hlorun_custom_call_function *function,
                                                 void *user_data, hlorun_error *err) {
  REQUIRE(client, err);
  REQUIRE(target, err);
  REQUIRE(function, err);
  return add_handler(client, target, (call_handler){function, {.user_data = user_data}}, err);
}

hlorun_status hlorun_client_register_ffi_handler(hlorun_client *client, const char *target,
                                                 const hlorun_ffi_handler *handler,
                                                 hlorun_error *err) {
  REQUIRE(client, err);
  REQUIRE(target, err);
  REQUIRE(handler, err);
  hlorun_ffi_handler copy;
  TRY(READ_OPTIONS(hlorun_ffi_handler, handler, &copy, err));
  if (!copy.execute) return FAIL_ARGUMENT(err, "%s: `handler->execute` is NULL", __func__);
  TRY(ffi_introduce(target, &copy, err));
  return add_handler(client, target, (call_handler){.ffi = copy}, err);
}

void hlorun_client_set_seed(hlorun_client *client, uint64_t seed) {
  if (client) call_registry_set_seed(client->context.calls, seed);
}
