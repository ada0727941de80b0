// Trials through a PJRT plugin.
#include <stdlib.h>

#include "hlorun/hlorun.h"
#include "ir/print.h"
#include "support/engines.h"

const char *plugin_under_test(void) { return getenv("HLORUN_TEST_PLUGIN"); }

bool run_on_plugin(const trial *t, hlorun_error *why) {
  hlorun_client_options options = {.struct_size = sizeof options, .plugin = plugin_under_test()};
  hlorun_client *client = NULL;
  hlorun_program *program = NULL;
  hlorun_function *function = NULL;
  text_buffer text = {0};
  ir_print_module(&text, t->module);
  trial_memory memory = trial_memory_create(t, &(dice){t->seed});
  const ir_region *body = t->function->body;
  bool passed =
      hlorun_client_create(&options, &client, why) == HLORUN_OK &&
      hlorun_program_load(client, text.data, text.size, NULL, &program, why) == HLORUN_OK &&
      hlorun_program_compile(program, NULL, &function, why) == HLORUN_OK &&
      hlorun_function_call(function, memory.inputs, (size_t)body->arg_count, memory.outputs,
                           (size_t)body->result_count, NULL, why) == HLORUN_OK &&
      trial_memory_check(&memory, t->expected, "the plugin", why);
  trial_memory_free(&memory);
  text_free(&text);
  hlorun_function_free(function);
  hlorun_program_free(program);
  hlorun_client_free(client);
  return passed;
}
