// hlorun bench
//
// Calls are timed in batches, since reading the clock takes as long as a small call.
#include <math.h>
#include <stdlib.h>

#include "print.h"
#include "session.h"

enum { MIN_SAMPLES = 5, MAX_SAMPLES = 2000, MIN_CALLS_FOR_P99 = 100 };
static const double shortest_batch_seconds = 50e-6, warm_up_share = 0.1;

typedef struct timings {
  double compile, bind, median, fastest, p99;  // in seconds
  int64_t calls;
} timings;

typedef struct caller {
  session *session;
  void **inputs, **outputs;
} caller;

static bool time_step(session *s, bool (*step)(session *s), double *seconds) {
  double start = seconds_now();
  bool done = step(s);
  *seconds += seconds_now() - start;
  return done;
}

// A device's tensors stay there, and each call is waited for.
static bool time_device_batch(session *s, int64_t calls, double *seconds_per_call) {
  double start = seconds_now();
  for (int64_t i = 0; i < calls; i++) {
    if (!succeeded(s, hlorun_function_call_buffers(s->function, s->inputs, s->input_count,
                                                   s->outputs, s->output_count, NULL, &s->err)))
      return false;
    for (size_t k = 0; k < s->output_count; k++)
      if (!succeeded(s, hlorun_buffer_wait(s->outputs[k], &s->err))) return false;
  }
  *seconds_per_call = (seconds_now() - start) / (double)calls;
  return true;
}

static bool time_batch(const caller *c, int64_t calls, double *seconds_per_call) {
  session *s = c->session;
  if (s->settings.plugin) return time_device_batch(s, calls, seconds_per_call);
  double start = seconds_now();
  for (int64_t i = 0; i < calls; i++) {
    if (!succeeded(s,
                   hlorun_function_call(s->function, (const void *const *)c->inputs, s->input_count,
                                        c->outputs, s->output_count, NULL, &s->err)))
      return false;
  }
  *seconds_per_call = (seconds_now() - start) / (double)calls;
  return true;
}

// A plugin allocates each call's results, and takes page faults until its heap has stopped growing.
static bool warm_up_plugin(const caller *c, double budget) {
  enum { CALLS = 20, MOST_BUDGETS = 10 };
  double end = seconds_now() + MOST_BUDGETS * budget, each = 0;
  for (int i = 0; c->session->settings.plugin && i < CALLS && seconds_now() < end; i++)
    if (!time_batch(c, 1, &each)) return false;
  return true;
}

// Warms up, and meanwhile finds how many calls fill a batch.
static bool choose_batch(const caller *c, double budget, int64_t *calls) {
  double batch_seconds = fmax(shortest_batch_seconds, budget / MAX_SAMPLES);
  double end = seconds_now() + warm_up_share * budget, each = 0;
  for (*calls = 1; time_batch(c, *calls, &each);) {
    if (each * (double)*calls < batch_seconds) {
      *calls *= 2;
    } else if (seconds_now() >= end) {
      return true;
    }
  }
  return false;
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

// Calls are timed singly here, so each includes one reading of the clock.
static bool time_slowest(const caller *c, double *samples, timings *out) {
  int count = (int)fmin(MAX_SAMPLES, (double)out->calls / 2);
  if (count < MIN_CALLS_FOR_P99) return true;
  for (int i = 0; i < count; i++)
    if (!time_batch(c, 1, &samples[i])) return false;
  qsort(samples, (size_t)count, sizeof samples[0], ascending);
  out->p99 = samples[count * 99 / 100];
  return true;
}

static bool time_calls(const caller *c, double budget, timings *out) {
  int64_t batch = 0;
  if (!warm_up_plugin(c, budget) || !choose_batch(c, budget, &batch)) return false;
  c->session->profile.recording = true;
  double samples[MAX_SAMPLES], end = seconds_now() + budget;
  int count = 0;
  for (; count < MIN_SAMPLES || (count < MAX_SAMPLES && seconds_now() < end); count++)
    if (!time_batch(c, batch, &samples[count])) return false;
  qsort(samples, (size_t)count, sizeof samples[0], ascending);
  out->median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  out->fastest = samples[0];
  out->calls = batch * count;
  return time_slowest(c, samples, out);
}

static void **memory_of(hlorun_buffer *const *buffers, size_t count) {
  void **memory = new_array(count, sizeof *memory);
  for (size_t i = 0; i < count; i++) memory[i] = hlorun_buffer_data(buffers[i]);
  return memory;
}

static void report(const session *s, const timings *t) {
  const char *engine = engine_name(hlorun_function_engine(s->function));
  const char *target = hlorun_function_target(s->function);
  int threads = hlorun_client_thread_count(s->client);
  if (s->settings.json) {
    printf(
        "{\"compile_ms\": %.4f, \"bind_ms\": %.4f, \"median_us\": %.4f, \"min_us\": %.4f, "
        "\"calls\": %lld, \"engine\": \"%s\", \"target\": \"%s\", \"threads\": %d, "
        "\"workspace_bytes\": %zu",
        1e3 * t->compile, 1e3 * t->bind, 1e6 * t->median, 1e6 * t->fastest, (long long)t->calls,
        engine, target, threads, hlorun_function_workspace_size(s->function));
    if (t->p99 > 0) printf(", \"p99_us\": %.4f", 1e6 * t->p99);
    if (s->settings.profile) {
      fputs(", \"steps\": ", stdout);
      profile_print_json(&s->profile);
    }
    puts("}");
    return;
  }
  printf("engine   %s (%s), %d thread%s\n", engine, target, threads, threads == 1 ? "" : "s");
  printf("compile  %.3f ms\n", 1e3 * t->compile);
  if (s->settings.bind.count > 0 || s->weights) printf("bind     %.3f ms\n", 1e3 * t->bind);
  printf("call     %.3f us median, %.3f us at best, over %lld calls\n", 1e6 * t->median,
         1e6 * t->fastest, (long long)t->calls);
  if (t->p99 > 0) printf("p99      %.3f us\n", 1e6 * t->p99);
  if (s->settings.profile) profile_print_table(&s->profile);
}

bool command_bench(session *s) {
  timings t = {0};
  session_default_to_sample(s);
  if (!time_step(s, session_load, &t.compile) || !time_step(s, session_compile, &t.compile) ||
      !time_step(s, session_bind_weights, &t.bind) || !session_read_inputs(s) ||
      !time_step(s, session_bind, &t.bind) || !time_step(s, session_specialize, &t.compile) ||
      !session_call(s))
    return false;
  caller c = {s, memory_of(s->inputs, s->input_count), memory_of(s->outputs, s->output_count)};
  bool done = time_calls(&c, s->settings.seconds, &t) &&
              (!s->settings.output || session_write_outputs(s)) &&
              (!s->settings.trace || profile_write_trace(&s->profile, s->settings.trace));
  free(c.inputs);
  free(c.outputs);
  if (done) report(s, &t);
  return done;
}
