// Prints the embedding of a sentence's token ids, with the MiniLM of export_minilm.py.
#include <math.h>

#include "model.h"

enum { IDS, ATTENTION_MASK, TOKEN_TYPES, INPUT_COUNT };

// The mean over the tokens, scaled to length 1.
static void print_pooled(const float *states, int64_t token_count, int64_t width) {
  double *sums = zeros((size_t)width, sizeof *sums), square = 0;
  for (int64_t i = 0; i < token_count * width; i++) sums[i % width] += states[i];
  for (int64_t i = 0; i < width; i++) square += sums[i] * sums[i];
  for (int64_t i = 0; i < width; i++) printf("%.7f\n", sums[i] / sqrt(square));
  free(sums);
}

int main(int argc, char **argv) {
  if (argc < 3) stop("usage: embed FOLDER TOKEN...");
  model m = model_open(argv[1]);
  int64_t dims[] = {1, argc - 2};
  hlorun_buffer *inputs[INPUT_COUNT], *states = NULL;
  for (int i = 0; i < INPUT_COUNT; i++)
    check(hlorun_buffer_create(m.client, HLORUN_I64, 2, dims, NULL, &inputs[i], &err));
  int64_t *ids = hlorun_buffer_data(inputs[IDS]);
  int64_t *mask = hlorun_buffer_data(inputs[ATTENTION_MASK]);
  for (int64_t i = 0; i < dims[1]; i++) {
    ids[i] = whole_number(argv[2 + i]);
    mask[i] = 1;
  }

  check(hlorun_function_call_buffers(m.function, inputs, INPUT_COUNT, &states, 1, NULL, &err));
  print_pooled(hlorun_buffer_data(states), dims[1], hlorun_buffer_info(states)->dims[2]);
  hlorun_buffer_free(states);
  for (int i = 0; i < INPUT_COUNT; i++) hlorun_buffer_free(inputs[i]);
  model_close(&m);
  return 0;
}
