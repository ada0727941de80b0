// hlorun run
#include <stdlib.h>

#include "print.h"
#include "session.h"

bool command_run(session *s) {
  if (!session_load(s) || !session_compile(s) || !session_bind_weights(s) ||
      !session_read_inputs(s) || !session_bind(s) || !session_specialize(s) || !session_call(s))
    return false;
  if (s->settings.output) return session_write_outputs(s);
  const hlorun_signature *signature = hlorun_function_signature(s->function);
  for (size_t i = 0; i < s->output_count; i++) {
    print_port(stdout, "result", i, hlorun_signature_result(signature, i));
    void *contents = host_copy(s, s->outputs[i]);
    if (!contents) return false;
    print_tensor(hlorun_buffer_info(s->outputs[i]), contents);
    free(contents);
  }
  return true;
}
