// Runs AdamW, which export.py exported with symbolic sizes, asynchronously on DLPack tensors, and
// compares it with JAX: first with the sizes fixed by name, then at each size with no settings.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "hlorun/hlorun.h"

enum { PARAMS, GRADS, M, V, INPUT_COUNT, STEPS = 3 };

static hlorun_error err;

static void stop(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(hlorun_status status) {
  if (status != HLORUN_OK) stop(err.message);
}

static FILE *open_in(const char *folder, const char *name) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "rb");
  if (!file) stop("a file is missing: run export.py with the same folder first");
  return file;
}

// A framework would hand over such a tensor. With dlpack.h, it is a DLManagedTensorVersioned.
typedef struct matrix {
  hlorun_dl_versioned managed;
  int64_t shape[2];
  float elements[];
} matrix;

static void delete_matrix(hlorun_dl_versioned *self) { free(self); }

static matrix *read_matrix(FILE *file, int64_t batch_size, int64_t emb_dim) {
  size_t count = (size_t)(batch_size * emb_dim);
  matrix *x = malloc(sizeof *x + count * sizeof(float));
  if (!x || fread(x->elements, sizeof(float), count, file) != count) stop("cannot read a sample");
  x->shape[0] = batch_size;
  x->shape[1] = emb_dim;
  x->managed = (hlorun_dl_versioned){
      .major = 1,
      .deleter = delete_matrix,
      .tensor = {x->elements, HLORUN_DL_CPU, .ndim = 2, HLORUN_DL_FLOAT, 32, 1, .shape = x->shape}};
  return x;
}

// Queues all the steps at once: each takes the results of the one before while they are pending.
static hlorun_future *start_steps(hlorun_client *client, hlorun_function *adamw,
                                  hlorun_buffer *grads, hlorun_buffer *state[3]) {
  hlorun_future *last = NULL;
  for (int i = 1; i <= STEPS; i++) {
    hlorun_buffer *step = NULL;
    check(hlorun_buffer_create(client, HLORUN_F32, 0, NULL, &(float){(float)i}, &step, &err));
    hlorun_buffer *inputs[] = {step, grads, state[0], state[1], state[2]};
    hlorun_call_options by_name = {
        .struct_size = sizeof by_name,
        .input_names = (const char *[]){"step", "grads", "params", "m", "v"}};
    state[0] = state[1] = state[2] = NULL;
    hlorun_future_free(last);
    check(hlorun_function_call_async(adamw, inputs, 5, state, 3, &by_name, &last, &err));
    for (int k = 0; k < 5; k++)
      if (inputs[k] != grads) hlorun_buffer_free(inputs[k]);
  }
  return last;
}

static float largest_difference(hlorun_buffer *result, const matrix *expected) {
  struct DLManagedTensorVersioned *exported = NULL;
  check(hlorun_buffer_to_dlpack(result, &exported, &err));
  hlorun_dl_versioned *got = (hlorun_dl_versioned *)exported;
  float largest = 0;
  for (int64_t i = 0; i < got->tensor.shape[0] * got->tensor.shape[1]; i++) {
    float difference = fabsf(((float *)got->tensor.data)[i] - expected->elements[i]);
    largest = isnan(difference) ? INFINITY : fmaxf(largest, difference);
  }
  got->deleter(got);
  return largest;
}

static void run(hlorun_client *client, hlorun_function *adamw, const char *folder, long batch_size,
                long emb_dim) {
  char name[64];
  snprintf(name, sizeof name, "%ldx%ld.f32", batch_size, emb_dim);
  FILE *file = open_in(folder, name);
  hlorun_buffer *given[INPUT_COUNT];
  for (int i = 0; i < INPUT_COUNT; i++)
    check(hlorun_buffer_from_dlpack(
        client, (struct DLManagedTensorVersioned *)read_matrix(file, batch_size, emb_dim),
        &given[i], &err));

  hlorun_buffer *state[3] = {given[PARAMS], given[M], given[V]};
  hlorun_future *done = start_steps(client, adamw, given[GRADS], state);
  check(hlorun_future_wait(done, &err));

  float largest = 0;
  for (int i = 0; i < 3; i++) {
    matrix *expected = read_matrix(file, batch_size, emb_dim);
    largest = fmaxf(largest, largest_difference(state[i], expected));
    free(expected);
    hlorun_buffer_free(state[i]);
  }
  printf("%ldx%ld, %s: within %.1e of JAX\n", batch_size, emb_dim,
         hlorun_function_is_dynamic(adamw) ? "no settings" : "fixed by name", largest);
  if (largest > 1e-5F) stop("that is too far");
  hlorun_future_free(done);
  hlorun_buffer_free(given[GRADS]);
  fclose(file);
}

int main(int argc, char **argv) {
  if (argc != 2) stop("usage: adamw FOLDER");
  char text[4096];
  snprintf(text, sizeof text, "%s/adamw.mlir", argv[1]);
  hlorun_client *client = NULL;
  hlorun_program *program = NULL;
  hlorun_function *fixed = NULL, *any_size = NULL;
  check(hlorun_client_create(NULL, &client, &err));
  check(hlorun_program_load_file(client, text, NULL, &program, &err));

  hlorun_constant sizes[] = {{"batch_size", 128}, {"emb_dim", 256}};
  hlorun_compile_options options = {
      .struct_size = sizeof options, .constants = sizes, .constant_count = 2};
  check(hlorun_program_compile(program, &options, &fixed, &err));
  run(client, fixed, argv[1], 128, 256);

  check(hlorun_program_compile(program, NULL, &any_size, &err));
  FILE *list = open_in(argv[1], "sizes.txt");
  while (fgets(text, sizeof text, list)) {
    char *x = NULL;
    long batch_size = strtol(text, &x, 10);
    run(client, any_size, argv[1], batch_size, strtol(x + 1, NULL, 10));
  }

  fclose(list);
  hlorun_function_free(any_size);
  hlorun_function_free(fixed);
  hlorun_program_free(program);
  hlorun_client_free(client);
  return 0;
}
