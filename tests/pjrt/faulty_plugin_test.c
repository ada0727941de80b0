// The host against a copy of hlorun's plugin in which the test replaces functions.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "pjrt/abi.h"
#include "pjrt/discovery.h"
#include "plugin_fixture.h"

static char mock_path[PATH_MAX];
static const PJRT_Api *real;
static PJRT_Api *mock;

static PJRT_Api *table_in(const char *path) {
  PJRT_Api *(*get_api)(void) = NULL;
  void *library = dlopen(path, RTLD_NOW);
  assert_non_null(library);
  *(void **)&get_api = dlsym(library, "GetPjrtApi");
  return get_api();
}

static int load_both(void **state) {
  (void)state;
  char path[PATH_MAX];
  if (find_plugin("hlorun", path, NULL) != HLORUN_OK ||
      !find_below(path, (size_t)(strrchr(path, '/') - path), "libmock_plugin.so", mock_path))
    return -1;
  real = table_in(path);
  mock = table_in(mock_path);
  return 0;
}

static void files_that_are_no_plugins(void **state) {
  api_fixture *f = *state;
  Dl_info library;
  assert_true(dladdr(dlsym(RTLD_DEFAULT, "_assert_true"), &library));
  const struct {
    const char *plugin;
    hlorun_status status;
    const char *message;
  } cases[] = {
      {"lost.so", HLORUN_NOT_FOUND, "lost.so: cannot read the plugin"},
      {"./LICENSE", HLORUN_INVALID_INPUT, "cannot load this as a shared library"},
      {library.dli_fname, HLORUN_INVALID_INPUT, "not a PJRT plugin"},
      {"abacus", HLORUN_NOT_FOUND, "no plugin is named \"abacus\""},
      {NULL, HLORUN_INVALID_ARGUMENT, "name the plugin"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    api_expect_error(f, plugin_try_open(f, cases[i].plugin, (hlorun_plugin_options){0}),
                     cases[i].status, cases[i].message);
}

static void plugins_that_are_too_old(void **state) {
  api_fixture *f = *state;
  *mock = *real;
  mock->pjrt_api_version.minor_version = 40;
  api_expect_error(f, plugin_try_open(f, mock_path, (hlorun_plugin_options){0}), HLORUN_UNSUPPORTED,
                   "has PJRT API 0.40, but hlorun needs 0.57");
  *mock = *real;
  mock->struct_size = offsetof(PJRT_Api, PJRT_Client_Devices);
  api_expect_error(f, plugin_try_open(f, mock_path, (hlorun_plugin_options){0}), HLORUN_UNSUPPORTED,
                   "has no PJRT_Client_Devices");
}

static hlorun_status use_everything(api_fixture *f) {
  static const float x[4] = {1, 2, 3, 4};
  float y[4], z[4];
  hlorun_program *program = NULL;
  hlorun_function *function = NULL;
  hlorun_status status = plugin_try_open(f, mock_path, (hlorun_plugin_options){0});
  if (status == HLORUN_OK)
    status = hlorun_program_load(f->client, affine_program, strlen(affine_program), NULL, &program,
                                 &f->err);
  if (status == HLORUN_OK) status = hlorun_program_compile(program, NULL, &function, &f->err);
  if (status == HLORUN_OK)
    status = hlorun_function_call(function, (const void *[]){x, x, x}, 3, (void *[]){y, z}, 2, NULL,
                                  &f->err);
  if (status == HLORUN_OK) api_expect_vector(y, (float[]){2, 6, 12, 20});
  hlorun_function_free(function);
  hlorun_program_free(program);
  hlorun_client_free(f->client);
  f->client = NULL;
  assert_int_equal(f->memory.live, 0);
  return status;
}

static PJRT_Error *always_fail(void *args) { return real->PJRT_Client_DmaMap(args); }

static void each_function_may_fail(void **state) {
  api_fixture *f = *state;
#define AS_ROW(name) {#name, offsetof(PJRT_Api, PJRT_##name)},
  static const struct {
    const char *name;
    size_t offset;
  } slots[] = {PJRT_SLOTS(AS_ROW)};
  int failures = 0;
  for (size_t i = 0; i < COUNT_OF(slots); i++) {
    if (strstr(slots[i].name, "Destroy")) continue;  // the leak would be the plugin's
    *mock = *real;
    PJRT_Error *(*replacement)(void *) = always_fail;
    memcpy((char *)mock + slots[i].offset, &replacement, sizeof replacement);
    hlorun_status status = use_everything(f);
    if (status == HLORUN_OK) continue;
    api_expect_error(f, status, HLORUN_UNSUPPORTED, slots[i].name);
    assert_non_null(strstr(f->err.message, "does not implement PJRT_Client_DmaMap"));
    failures++;
  }
  assert_true(failures > 15);
}

static void each_allocation_may_fail(void **state) {
  api_fixture *f = *state;
  *mock = *real;
  hlorun_status status = HLORUN_OUT_OF_MEMORY;
  for (long attempt = 1; status != HLORUN_OK; attempt++) {
    f->memory.failing_attempt = f->memory.attempts + attempt;
    status = use_everything(f);
    if (status != HLORUN_OK) assert_int_equal(status, HLORUN_OUT_OF_MEMORY);
  }
}

// A store with room for one value.
static char stored[16];

static hlorun_status put(void *user_data, const char *key, size_t key_size, const char *value,
                         size_t value_size) {
  snprintf(user_data, sizeof stored, "%.*s=%.*s", (int)key_size, key, (int)value_size, value);
  return HLORUN_OK;
}

static hlorun_status get(void *user_data, const char *key, size_t key_size, int timeout_ms,
                         char **out_value, size_t *out_size) {
  if (timeout_ms != 50 || strncmp(user_data, key, key_size) != 0) return HLORUN_NOT_FOUND;
  *out_value = strdup((char *)user_data + key_size + 1);
  *out_size = strlen(*out_value);
  return HLORUN_OK;
}

static PJRT_Error_Code reported;

static PJRT_Error *report(PJRT_Error_Code code, const char *message, size_t size) {
  (void)message, (void)size;
  reported = code;
  return NULL;
}

static PJRT_Error *examine_request(PJRT_Client_Create_Args *args) {
  const PJRT_NamedValue *o = args->create_options;
  assert_int_equal(args->num_options, 7);
  assert_true(!strcmp(o[0].name, "node_id") && o[0].int64_value == 1);
  assert_true(!strcmp(o[1].name, "num_nodes") && o[1].int64_value == 2);
  assert_true(o[2].type == PJRT_NamedValue_kBool && o[2].bool_value);
  assert_true(o[3].type == PJRT_NamedValue_kFloat && o[3].float_value == 0.25F);
  assert_true(o[4].type == PJRT_NamedValue_kInt64List && o[4].value_size == 2 &&
              o[4].int64_array_value[1] == 3);
  assert_true(o[5].type == PJRT_NamedValue_kString && o[5].value_size == strlen("cuda_async"));
  assert_true(o[6].type == PJRT_NamedValue_kString && o[6].string_value[0] == '7');

  PJRT_CallbackError on_error = report;
  args->kv_put_callback(&(PJRT_KeyValuePutCallback_Args){0, NULL, "id", 2, "abc", 3, &on_error,
                                                         args->kv_put_user_arg});
  PJRT_KeyValueGetCallback_Args found = {
      0, NULL, "id", 2, 50, &on_error, .user_arg = args->kv_get_user_arg};
  args->kv_get_callback(&found);
  assert_int_equal(found.value_size, 3);
  assert_memory_equal(found.value, "abc", 3);
  found.value_deleter_callback(found.value);
  args->kv_try_get_callback(&(PJRT_KeyValueTryGetCallback_Args){
      0, NULL, "no", 2, &on_error, .user_arg = args->kv_try_get_user_arg});
  args->num_options = 0;
  return real->PJRT_Client_Create(args);
}

static void options_and_the_store_reach_the_plugin(void **state) {
  api_fixture *f = *state;
  *mock = *real;
  mock->PJRT_Client_Create = examine_request;
  const char *texts[] = {"preallocate=true", "memory_fraction=0.25", "visible_devices=[0,3]",
                         "allocator=cuda_async", "name=\"7\""};
  hlorun_plugin_options options = {
      .client_options = texts, .client_option_count = 5, .node_id = 1, .node_count = 2};
  api_expect_error(f, plugin_try_open(f, mock_path, options), HLORUN_INVALID_ARGUMENT,
                   "give both get_value and put_value");
  options.get_value = get;
  options.put_value = put;
  options.user_data = stored;
  api_expect_ok(f, plugin_try_open(f, mock_path, options));
  assert_int_equal(reported, PJRT_Error_Code_NOT_FOUND);
}

static PJRT_Error *execute_without_donation(PJRT_LoadedExecutable_Execute_Args *args) {
  static const int64_t first = 0;
  args->options->non_donatable_input_indices = &first;
  args->options->num_non_donatable_input_indices = 1;
  return real->PJRT_LoadedExecutable_Execute(args);
}

static void a_shared_buffer_outlasts_an_update_that_is_not_in_place(void **state) {
  static const float x[4] = {1, 2, 3, 4};
  api_fixture *f = *state;
  *mock = *real;
  mock->PJRT_LoadedExecutable_Execute = execute_without_donation;
  api_expect_ok(f, plugin_try_open(f, mock_path, (hlorun_plugin_options){0}));
  api_compile(f, affine_program,
              &(hlorun_compile_options){.donated = (size_t[]){0}, .donated_count = 1});
  hlorun_buffer *all[4] = {api_vector(f, x), api_vector(f, x), api_vector(f, x), api_vector(f, x)};
  hlorun_dl_tensor view;
  api_expect_ok(f, hlorun_buffer_view_dlpack(all[0], &view, &f->err));
  api_expect_error(f,
                   hlorun_function_call_buffers(
                       f->function, all, 3, (hlorun_buffer *[]){all[0], all[3]}, 2, NULL, &f->err),
                   HLORUN_UNSUPPORTED, "did not update a DLPack tensor in place");
  plugin_expect_buffer(f, all[0], x);
  api_expect_vector(view.data, x);
  plugin_free_buffers(all, COUNT_OF(all));
}

static int uploads;

static PJRT_Error *count_upload(PJRT_Client_BufferFromHostBuffer_Args *args) {
  uploads++;
  return real->PJRT_Client_BufferFromHostBuffer(args);
}

static void weights_are_uploaded_once(void **state) {
  api_fixture *f = *state;
  *mock = *real;
  mock->PJRT_Client_BufferFromHostBuffer = count_upload;
  api_expect_ok(f, plugin_try_open(f, mock_path, (hlorun_plugin_options){0}));
  api_compile(f, affine_program, NULL);
  static const float x[4] = {1, 2, 3, 4};
  hlorun_function *bound = NULL;
  api_expect_ok(f, hlorun_function_bind(f->function, (size_t[]){1, 2}, (const void *[]){x, x}, 2,
                                        &bound, &f->err));
  hlorun_buffer *all[3] = {api_vector(f, x)};
  for (int i = 0; i < 5; i++)
    api_expect_ok(f, hlorun_function_call_buffers(bound, all, 1, all + 1, 2, NULL, &f->err));
  assert_int_equal(uploads, 3);
  plugin_free_buffers(all, 3);
  hlorun_function_free(bound);
}

static void every_slot_of_our_plugin_is_filled(void **state) {
  (void)state;
#define EXPECT_FILLED(name) assert_non_null(real->PJRT_##name);
  PJRT_SLOTS(EXPECT_FILLED)
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PLUGIN_TEST(files_that_are_no_plugins),
      PLUGIN_TEST(plugins_that_are_too_old),
      PLUGIN_TEST(each_function_may_fail),
      PLUGIN_TEST(each_allocation_may_fail),
      PLUGIN_TEST(options_and_the_store_reach_the_plugin),
      PLUGIN_TEST(a_shared_buffer_outlasts_an_update_that_is_not_in_place),
      PLUGIN_TEST(weights_are_uploaded_once),
      cmocka_unit_test(every_slot_of_our_plugin_is_filled),
  };
  return cmocka_run_group_tests(tests, load_both, NULL);
}
