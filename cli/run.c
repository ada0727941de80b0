// hlorun run
#include "hlorun/tensor.h"
#include "print.h"
#include "session.h"

bool command_run(session *s) {
  if (!session_load(s) || !session_compile(s) || !session_bind_weights(s) ||
      !session_read_inputs(s) || !session_bind(s) || !session_specialize(s) || !session_call(s))
    return false;
  if (s->settings.output) return session_write_outputs(s);
  const hlorun_signature *signature = hlorun_function_signature(s->function);
  for (size_t i = 0; i < s->output_count; i++) {
    print_port(stdout, "result", i, hlorun_signature_result(signature, i), "");
    hlorun_tensor *result = NULL;
    if (!succeeded(s, hlorun_tensor_from_buffer(s->outputs[i], &result, &s->err))) return false;
    if (hlorun_tensor_describe(result)->dtype != HLORUN_DTYPE_NONE)
      hlorun_tensor_print(result, stdout);
    hlorun_tensor_free(result);
  }
  return true;
}
