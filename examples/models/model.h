// What the examples share: opening an exported folder, and stopping at a failure.
#ifndef EXAMPLES_MODELS_MODEL_H
#define EXAMPLES_MODELS_MODEL_H

#include <stdio.h>
#include <stdlib.h>

#include "hlorun/io.h"

static hlorun_error err;

static inline _Noreturn void stop(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static inline void check(hlorun_status status) {
  if (status != HLORUN_OK) stop(err.message);
}

static inline void *zeros(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) stop("out of memory");
  return memory;
}

static inline int64_t whole_number(const char *text) {
  char *end = NULL;
  long long number = strtoll(text, &end, 10);
  if (end == text || *end != '\0' || number < 0) stop("an argument is not a whole number");
  return number;
}

static inline size_t index_of_largest(const float *values, size_t count) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++)
    if (values[i] > values[best]) best = i;
  return best;
}

typedef struct model {
  hlorun_client *client;
  hlorun_function *function;  // with its weights
  const hlorun_signature *signature;
} model;

static inline model model_open(const char *folder) {
  model m = {0};
  check(hlorun_client_create(NULL, &m.client, &err));
  check(hlorun_folder_compile(m.client, folder, NULL, &m.function, &err));
  m.signature = hlorun_function_signature(m.function);
  return m;
}

static inline void model_close(model *m) {
  hlorun_function_free(m->function);
  hlorun_client_free(m->client);
}

#endif
