// The timings of bench/building.py: a ten-op program, from an empty builder to its results.
//
//   builder_timer GAIN TEXT_FILE
//
// Prints one line of JSON, and writes the program. Element i of input a is (1 + (a + i) % 7) / 8.
#include <stdlib.h>

#include "clock.h"
#include "hlorun/builder.h"

enum { ROWS = 4, WIDTH = 8, INPUTS = 3, ROUNDS = 101 };

static hlorun_error err;

static void check(hlorun_status status) {
  if (status == HLORUN_OK) return;
  fprintf(stderr, "%s\n", err.message);
  exit(1);
}

static hlorun_op ten_ops(hlorun_builder *b, double gain) {
  hlorun_op x = hlorun_op_parameter(b, 0, "x", HLORUN_F32, HLORUN_INTS(ROWS, WIDTH));
  hlorun_op w = hlorun_op_parameter(b, 1, "w", HLORUN_F32, HLORUN_INTS(WIDTH, WIDTH));
  hlorun_op bias = hlorun_op_parameter(b, 2, "bias", HLORUN_F32, HLORUN_INTS(WIDTH));
  hlorun_op y = hlorun_op_subtract(b, hlorun_op_matmul(b, x, w), bias);
  y = hlorun_op_multiply(b, hlorun_op_tanh(b, y), hlorun_op_scalar(b, HLORUN_F32, gain));
  y = hlorun_op_exponential(b, y);
  y = hlorun_op_divide(b, y, hlorun_op_reduce_sum(b, y, HLORUN_INTS(-1), true));
  y = hlorun_op_sqrt(b, hlorun_op_add(b, y, x));
  return hlorun_op_reduce_max(b, y, HLORUN_INTS(-1), false);
}

static bool write_text(void *file, const char *text, size_t size) {
  return fwrite(text, 1, size, file) == size;
}

// Writes the milliseconds of building, compiling and running. Nothing of a round outlives it.
static void time_round(hlorun_client *client, double gain, const void *const *inputs, float *output,
                       FILE *text, double ms[3]) {
  hlorun_builder *builder = NULL;
  hlorun_program *program = NULL;
  hlorun_function *function = NULL;
  double marks[4] = {seconds_now()};
  check(hlorun_builder_create(client, "ten_ops", &builder, &err));
  check(hlorun_builder_build(builder, ten_ops(builder, gain), &program, &err));
  hlorun_builder_free(builder);
  marks[1] = seconds_now();
  check(hlorun_program_compile(program, NULL, &function, &err));
  marks[2] = seconds_now();
  check(hlorun_function_call(function, inputs, INPUTS, (void *[]){output}, 1, NULL, &err));
  marks[3] = seconds_now();
  for (int i = 0; i < 3; i++) ms[i] = 1e3 * (marks[i + 1] - marks[i]);
  if (text) check(hlorun_program_print(program, write_text, text, &err));
  hlorun_function_free(function);
  hlorun_program_free(program);
}

int main(int argc, char **argv) {
  FILE *text = argc == 3 ? fopen(argv[2], "w") : NULL;
  if (!text) return 2;
  float data[INPUTS][WIDTH * WIDTH], output[ROWS];
  for (int a = 0; a < INPUTS; a++)
    for (int i = 0; i < WIDTH * WIDTH; i++) data[a][i] = (float)(1 + (a + i) % 7) / 8;
  const void *inputs[] = {data[0], data[1], data[2]};
  hlorun_client_options options = {.struct_size = sizeof options, .engine = HLORUN_ENGINE_NATIVE};
  hlorun_client *client = NULL;
  check(hlorun_client_create(&options, &client, &err));

  // Each round has another gain, so each is a program that the client has not seen.
  printf("{\"rounds\": [");
  for (int left = ROUNDS - 1; left >= 0; left--) {
    double ms[3];
    time_round(client, strtod(argv[1], NULL) + left, inputs, output, left ? NULL : text, ms);
    printf("[%g, %g, %g]%s", ms[0], ms[1], ms[2], left ? ", " : "], \"result\": [");
  }
  for (int i = 0; i < ROWS; i++) printf("%.9g%s", output[i], i < ROWS - 1 ? ", " : "]}\n");
  hlorun_client_free(client);
  return fclose(text) != 0;
}
