// Asks a model that export.py trained which of three spiral arms a point lies on.
#include <stdio.h>

#include "hlorun/hlorun.h"

int main(int argc, char **argv) {
  const char *path = argc > 1 ? argv[1] : "examples/spiral/spiral.mlir";
  float point[2] = {-0.06F, -0.5F}, odds[3];
  const void *inputs[] = {point};
  void *outputs[] = {odds};

  hlorun_error err;
  hlorun_client *client = NULL;
  hlorun_program *program = NULL;
  hlorun_function *classify = NULL;
  bool failed = hlorun_client_create(NULL, &client, &err) ||
                hlorun_program_load_file(client, path, NULL, &program, &err) ||
                hlorun_program_compile(program, NULL, &classify, &err) ||
                hlorun_function_call(classify, inputs, 1, outputs, 1, NULL, &err);
  if (failed) fprintf(stderr, "%s\n", err.message);
  for (int arm = 0; !failed && arm < 3; arm++)
    printf("(%g, %g) is on arm %d with probability %.4f\n", point[0], point[1], arm, odds[arm]);

  hlorun_function_free(classify);
  hlorun_program_free(program);
  hlorun_client_free(client);
  return failed;
}
