// The timings of bench/shapes.py, through the public API. Each prints one line of JSON.
//
//   shapes_timer hit PROGRAM ROWS COLUMNS
//   shapes_timer first PROGRAM always|background ROWS COLUMNS OUTPUT
//
// Every argument is f32: a ROWS x COLUMNS matrix where its shape is dynamic. Element i of argument
// a is (1 + (a + i) % 7) / 8.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hlorun/hlorun.h"

enum { MAX_PORTS = 32, ROUNDS = 201, CALLS = 2000, CACHED_SHAPES = 16, WARM_CALLS = 21 };

typedef struct operands {
  size_t input_count, output_count;
  hlorun_buffer *inputs[MAX_PORTS], *outputs[MAX_PORTS];
  hlorun_shape shapes[MAX_PORTS];
  const void *input_memory[MAX_PORTS];
  void *output_memory[MAX_PORTS];
} operands;

static hlorun_error err;
static hlorun_client *client;

static void require(bool condition, const char *message) {
  if (condition) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(hlorun_status status) { require(status == HLORUN_OK, err.message); }

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *samples, size_t count) {
  qsort(samples, count, sizeof *samples, ascending);
  return samples[count / 2];
}

static operands make_inputs(const hlorun_function *function, int64_t rows, int64_t columns) {
  const hlorun_signature *signature = hlorun_function_signature(function);
  operands o = {hlorun_signature_argument_count(signature),
                .output_count = hlorun_signature_result_count(signature)};
  require(o.input_count <= MAX_PORTS && o.output_count <= MAX_PORTS, "too many tensors");
  for (size_t a = 0; a < o.input_count; a++) {
    const hlorun_tensor_info *info = hlorun_signature_argument(signature, a);
    const int64_t matrix[] = {rows, columns};
    check(hlorun_buffer_create(client, HLORUN_F32, info->rank,
                               info->byte_size ? info->dims : matrix, NULL, &o.inputs[a], &err));
    info = hlorun_buffer_info(o.inputs[a]);
    float *elements = hlorun_buffer_data(o.inputs[a]);
    for (size_t i = 0; i < info->byte_size / sizeof(float); i++)
      elements[i] = (float)(1 + (a + i) % 7) / 8;
    o.shapes[a] = (hlorun_shape){info->rank, info->dims};
    o.input_memory[a] = elements;
  }
  return o;
}

// A function with its operands.
typedef struct target {
  hlorun_function *function;
  operands *o;
} target;

static void call_on_buffers(target t) {
  check(hlorun_function_call_buffers(t.function, t.o->inputs, t.o->input_count, t.o->outputs,
                                     t.o->output_count, NULL, &err));
}

static void call_on_pointers(target t, const hlorun_call_options *options) {
  check(hlorun_function_call(t.function, t.o->input_memory, t.o->input_count, t.o->output_memory,
                             t.o->output_count, options, &err));
}

static double time_one(target t) {
  double start = now();
  call_on_buffers(t);
  return now() - start;
}

static double time_in_turns(const target pair[2], bool on_buffers) {
  hlorun_call_options shaped[] = {{sizeof shaped[0], .input_shapes = pair[0].o->shapes},
                                  {sizeof shaped[0], .input_shapes = pair[1].o->shapes}};
  bool is_dynamic = hlorun_function_is_dynamic(pair[0].function);
  double start = now();
  for (int i = 0; i < CALLS; i++) {
    if (on_buffers) {
      call_on_buffers(pair[i & 1]);
    } else {
      call_on_pointers(pair[i & 1], is_dynamic ? &shaped[i & 1] : NULL);
    }
  }
  return (now() - start) / CALLS;
}

// Against the very same code, called without the cache.
static void time_hit(hlorun_program *program, int64_t rows, int64_t columns) {
  static const char *const names[] = {"buffers", "pointers", "buffers, two shapes",
                                      "pointers, two shapes"};
  static operands o[CACHED_SHAPES];
  hlorun_function *dynamic = NULL, *fixed[CACHED_SHAPES];
  check(hlorun_program_compile(program, NULL, &dynamic, &err));
  for (int i = 0; i < CACHED_SHAPES; i++) {
    o[i] = make_inputs(dynamic, rows + i, columns);
    call_on_buffers((target){dynamic, &o[i]});
    for (size_t k = 0; k < o[i].output_count; k++)
      o[i].output_memory[k] = hlorun_buffer_data(o[i].outputs[k]);
    check(
        hlorun_function_specialize(dynamic, o[i].shapes, NULL, o[i].input_count, &fixed[i], &err));
  }
  for (int kind = 0; kind < 4; kind++) {
    int other = kind / 2;
    const target direct[] = {{fixed[0], o}, {fixed[other], o + other}};
    const target cached[] = {{dynamic, o}, {dynamic, o + other}};
    double samples[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      samples[0][round] = time_in_turns(direct, kind % 2 == 0);
      samples[1][round] = time_in_turns(cached, kind % 2 == 0);
    }
    printf("%s\"%s\": [%.2f, %.2f]", kind == 0 ? "{" : ", ", names[kind],
           1e9 * median(samples[0], ROUNDS), 1e9 * median(samples[1], ROUNDS));
  }
  puts("}");
  require(hlorun_function_statistic(dynamic, HLORUN_CACHE_MISSES) == CACHED_SHAPES,
          "a call missed");
}

static void write_outputs(const operands *o, const char *path) {
  FILE *file = fopen(path, "wb");
  require(file != NULL, "cannot write the results");
  for (size_t i = 0; i < o->output_count; i++)
    fwrite(hlorun_buffer_data(o->outputs[i]), 1, hlorun_buffer_info(o->outputs[i])->byte_size,
           file);
  require(fclose(file) == 0, "cannot write the results");
}

// The function has served another shape before, as a server's has.
static void time_first_call(hlorun_program *program, bool in_background, int64_t rows,
                            int64_t columns, const char *path) {
  hlorun_specialization_options mode = {
      .struct_size = sizeof mode,
      .mode = in_background ? HLORUN_SPECIALIZE_BACKGROUND : HLORUN_SPECIALIZE_ALWAYS};
  hlorun_compile_options options = {.struct_size = sizeof options, .specialization = &mode};
  hlorun_function *function = NULL;
  check(hlorun_program_compile(program, &options, &function, &err));
  operands earlier = make_inputs(function, rows + 1, columns),
           o = make_inputs(function, rows, columns);
  call_on_buffers((target){function, &earlier});
  hlorun_function_wait(function);
  double first = time_one((target){function, &o}), warm[WARM_CALLS];
  write_outputs(&o, path);
  hlorun_function_wait(function);
  for (int i = 0; i < WARM_CALLS; i++) warm[i] = time_one((target){function, &o});
  printf("{\"first_ms\": %.4f, \"warm_ms\": %.4f}\n", 1e3 * first, 1e3 * median(warm, WARM_CALLS));
}

int main(int argc, char **argv) {
  bool is_hit = argc == 5 && strcmp(argv[1], "hit") == 0;
  require(is_hit || (argc == 7 && strcmp(argv[1], "first") == 0),
          "run this through bench/shapes.py");
  hlorun_program *program = NULL;
  check(hlorun_client_create(NULL, &client, &err));
  check(hlorun_program_load_file(client, argv[2], NULL, &program, &err));
  if (is_hit) {
    time_hit(program, strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10));
  } else {
    time_first_call(program, strcmp(argv[3], "background") == 0, strtol(argv[4], NULL, 10),
                    strtol(argv[5], NULL, 10), argv[6]);
  }
  return 0;
}
