// Fits a logistic regression by gradient descent. The whole training is one built program, with a
// while loop, and it takes any number of samples.
#include <math.h>
#include <stdio.h>

#include "hlorun/builder.h"

enum { FEATURES = 3, SAMPLES = 200, STEPS = 500 };
static const float true_weights[FEATURES] = {2, -3, 0.5F};
static const double learning_rate = 2;

static hlorun_op predict(hlorun_builder *b, hlorun_op x, hlorun_op weights) {
  return hlorun_op_logistic(b, hlorun_op_matmul(b, x, weights));
}

// The state is (step, weights). Both computations use ops of the builder around them.
static hlorun_computation keep_going(hlorun_builder *outer, hlorun_op state, hlorun_op steps) {
  hlorun_builder *b = hlorun_builder_sub(outer, "keep_going");
  hlorun_op step =
      hlorun_op_get_tuple_element(b, hlorun_op_parameter_like(b, 0, "state", state), 0);
  return hlorun_builder_finish(b, hlorun_op_compare(b, step, steps, HLORUN_LT));
}

static hlorun_computation descend(hlorun_builder *outer, hlorun_op x, hlorun_op y) {
  hlorun_builder *b = hlorun_builder_sub(outer, "descend");
  hlorun_op step = hlorun_op_parameter(b, 0, "step", HLORUN_I32, HLORUN_NO_INTS);
  hlorun_op weights = hlorun_op_parameter(b, 1, "weights", HLORUN_F32, HLORUN_INTS(FEATURES));
  hlorun_op errors = hlorun_op_subtract(b, predict(b, x, weights), y);
  hlorun_op slopes = hlorun_op_einsum(b, "n,nf->nf", HLORUN_OPS(errors, x));
  hlorun_op gradient = hlorun_op_reduce_mean(b, slopes, HLORUN_INTS(0), false);
  hlorun_op change =
      hlorun_op_multiply(b, hlorun_op_scalar(b, HLORUN_F32, learning_rate), gradient);
  step = hlorun_op_add(b, step, hlorun_op_one(b, HLORUN_I32));
  weights = hlorun_op_subtract(b, weights, change);
  return hlorun_builder_finish(b, hlorun_op_tuple(b, HLORUN_OPS(step, weights)));
}

// (x, y, steps) -> (weights, mean absolute error)
static hlorun_op train(hlorun_builder *b) {
  hlorun_op x = hlorun_op_parameter(b, 0, "x", HLORUN_F32, HLORUN_INTS(HLORUN_DYNAMIC, FEATURES));
  hlorun_op y = hlorun_op_parameter(b, 1, "y", HLORUN_F32, HLORUN_INTS(HLORUN_DYNAMIC));
  hlorun_op steps = hlorun_op_parameter(b, 2, "steps", HLORUN_I32, HLORUN_NO_INTS);
  hlorun_op zeros = hlorun_op_filled(b, HLORUN_F32, HLORUN_INTS(FEATURES), 0);
  hlorun_op state = hlorun_op_tuple(b, HLORUN_OPS(hlorun_op_zero(b, HLORUN_I32), zeros));
  state = hlorun_op_while(b, keep_going(b, state, steps), descend(b, x, y), state);
  hlorun_op weights = hlorun_op_get_tuple_element(b, state, 1);
  hlorun_op errors = hlorun_op_abs(b, hlorun_op_subtract(b, predict(b, x, weights), y));
  return hlorun_op_tuple(
      b, HLORUN_OPS(weights, hlorun_op_reduce_mean(b, errors, HLORUN_INTS(0), false)));
}

static void make_samples(float x[SAMPLES][FEATURES], float y[SAMPLES]) {
  for (int i = 0; i < SAMPLES; i++) {
    float sum = 0;
    for (int j = 0; j < FEATURES; j++) {
      x[i][j] = sinf((float)(i * (j + 1)));
      sum += x[i][j] * true_weights[j];
    }
    y[i] = 1 / (1 + expf(-sum));
  }
}

int main(void) {
  float x[SAMPLES][FEATURES], y[SAMPLES];
  make_samples(x, y);

  hlorun_error err;
  hlorun_client *client = NULL;
  hlorun_builder *builder = NULL;
  hlorun_program *program = NULL;
  hlorun_function *function = NULL;
  hlorun_tensor *inputs[3] = {NULL}, *results = NULL;
  bool failed = hlorun_client_create(NULL, &client, &err) ||
                hlorun_builder_create(client, "fit", &builder, &err) ||
                hlorun_builder_build(builder, train(builder), &program, &err) ||
                hlorun_program_compile(program, NULL, &function, &err) ||
                hlorun_tensor_create(client, HLORUN_F32, HLORUN_INTS(SAMPLES, FEATURES), x,
                                     &inputs[0], &err) ||
                hlorun_tensor_vector(client, HLORUN_F32, SAMPLES, y, &inputs[1], &err) ||
                hlorun_tensor_scalar(client, HLORUN_I32, STEPS, &inputs[2], &err) ||
                hlorun_function_call_tensors(function, inputs, 3, &results, &err);
  if (failed) {
    fprintf(stderr, "%s\n", err.message);
  } else {
    printf("weights: ");
    hlorun_tensor_print(hlorun_tensor_member(results, 0), stdout);
    printf("mean error: ");
    hlorun_tensor_print(hlorun_tensor_member(results, 1), stdout);
  }

  hlorun_tensor_free(results);
  for (int i = 0; i < 3; i++) hlorun_tensor_free(inputs[i]);
  hlorun_function_free(function);
  hlorun_program_free(program);
  hlorun_builder_free(builder);
  hlorun_client_free(client);
  return failed;
}
