// Continues token ids greedily with the GPT-2 of export_gpt2.py, and prints the new ids.
#include "model.h"

enum { TOKENS, POSITIONS, FIRST_CACHE_INPUT };
enum { LOGITS, FIRST_CACHE_RESULT };

typedef struct decoder {
  model model;
  size_t cache_count;
  // The cache is donated: each of its buffers is both an input and an output, and is never copied.
  hlorun_buffer **inputs, **outputs;
} decoder;

static decoder decoder_open(const char *folder) {
  decoder d = {.model = model_open(folder)};
  size_t input_count = hlorun_signature_argument_count(d.model.signature);
  if (input_count <= FIRST_CACHE_INPUT) stop("the folder is not from export_gpt2.py");
  d.cache_count = input_count - FIRST_CACHE_INPUT;
  d.inputs = zeros(input_count, sizeof(hlorun_buffer *));
  d.outputs = zeros(FIRST_CACHE_RESULT + d.cache_count, sizeof(hlorun_buffer *));
  for (size_t i = 0; i < d.cache_count; i++) {
    const hlorun_tensor_info *type =
        hlorun_signature_argument(d.model.signature, FIRST_CACHE_INPUT + i);
    check(hlorun_buffer_create(d.model.client, type->dtype, type->rank, type->dims, NULL,
                               &d.inputs[FIRST_CACHE_INPUT + i], &err));
    d.outputs[FIRST_CACHE_RESULT + i] = d.inputs[FIRST_CACHE_INPUT + i];
  }
  return d;
}

static void decoder_close(decoder *d) {
  for (size_t i = 0; i < FIRST_CACHE_RESULT + d->cache_count; i++)
    hlorun_buffer_free(d->outputs[i]);
  free(d->outputs);
  free(d->inputs);
  model_close(&d->model);
}

// The first call of each `count` compiles for it.
static int64_t next_token(decoder *d, int64_t *tokens, int64_t *positions, int64_t count) {
  hlorun_client *client = d->model.client;
  check(hlorun_buffer_wrap(client, HLORUN_I64, 1, &count, tokens, &d->inputs[TOKENS], &err));
  check(hlorun_buffer_wrap(client, HLORUN_I64, 1, &count, positions, &d->inputs[POSITIONS], &err));
  check(hlorun_function_call_buffers(d->model.function, d->inputs,
                                     FIRST_CACHE_INPUT + d->cache_count, d->outputs,
                                     FIRST_CACHE_RESULT + d->cache_count, NULL, &err));
  hlorun_buffer_free(d->inputs[TOKENS]);
  hlorun_buffer_free(d->inputs[POSITIONS]);
  size_t vocabulary = (size_t)hlorun_buffer_info(d->outputs[LOGITS])->dims[0];
  return (int64_t)index_of_largest(hlorun_buffer_data(d->outputs[LOGITS]), vocabulary);
}

int main(int argc, char **argv) {
  if (argc < 4) stop("usage: generate FOLDER COUNT TOKEN...");
  decoder d = decoder_open(argv[1]);
  int64_t known = argc - 3, wanted = whole_number(argv[2]);
  int64_t room = hlorun_buffer_info(d.inputs[FIRST_CACHE_INPUT])->dims[2];
  if (wanted > room - known) stop("the cache has no room for so many tokens");
  int64_t *tokens = zeros((size_t)room, sizeof *tokens);
  int64_t *positions = zeros((size_t)room, sizeof *positions);
  for (int64_t i = 0; i < room; i++) positions[i] = i;
  for (int64_t i = 0; i < known; i++) tokens[i] = whole_number(argv[3 + i]);

  // The whole prompt at once, and then a token at a time.
  for (int64_t cached = 0; wanted > 0; wanted--, cached = known++) {
    tokens[known] = next_token(&d, tokens + cached, positions + cached, known - cached);
    printf("%lld%c", (long long)tokens[known], wanted > 1 ? ' ' : '\n');
    fflush(stdout);
  }
  free(positions);
  free(tokens);
  decoder_close(&d);
  return 0;
}
