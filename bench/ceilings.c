// Measures what the machine can do at best: multiply-adds, and bytes to and from memory.
// Prints JSON. Build it with the flags of the instruction set to measure.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "clock.h"

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX2__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

enum { SUMS = 12, STEPS = 1 << 22, STREAMS = 4, ROUNDS = 9 };
enum { LANES = VECTOR_BYTES / sizeof(float), HUGE_PAGE = 2 << 20, BYTES_PER_THREAD = 256 << 20 };
enum { STREAM_VECTORS = BYTES_PER_THREAD / VECTOR_BYTES / STREAMS };

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

// Each gets its thread's memory, and leaves a result there so that its work is kept.
static void *multiply_and_add(void *memory) {
  vector *data = memory, sums[SUMS], factor = data[SUMS];
  memcpy(sums, data, sizeof sums);
  for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
    for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + factor;
  }
  memcpy(data, sums, sizeof sums);
  return NULL;
}

// Several streams keep more loads in flight than one does.
static void *read_memory(void *memory) {
  vector *data = memory, sums[STREAMS] = {0};
  for (size_t i = 0; i < STREAM_VECTORS; i++) {
#pragma GCC unroll 4
    for (size_t s = 0; s < STREAMS; s++) sums[s] += data[s * STREAM_VECTORS + i];
  }
  memcpy(data, sums, sizeof sums);
  return NULL;
}

static void *copy_memory(void *memory) {
  return memcpy(memory, (char *)memory + BYTES_PER_THREAD / 2, BYTES_PER_THREAD / 2);
}

static pthread_t start_on(int processor, void *(*work)(void *), void *memory) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(processor, &one);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setaffinity_np(&attributes, sizeof one, &one);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, work, memory) != 0) exit(1);
  pthread_attr_destroy(&attributes);
  return thread;
}

// Starts one thread on each processor, and gives billions in a second, in the best round.
static double best_rate(void *(*work)(void *), char *memory, const cpu_set_t *usable,
                        double amount) {
  double best = 0;
  for (int round = 0; round < ROUNDS; round++) {
    pthread_t threads[CPU_SETSIZE];
    size_t count = 0;
    double start = seconds_now();
    for (int processor = 0; processor < CPU_SETSIZE; processor++) {
      if (!CPU_ISSET(processor, usable)) continue;
      threads[count] = start_on(processor, work, memory + count * BYTES_PER_THREAD);
      count++;
    }
    for (size_t t = 0; t < count; t++) pthread_join(threads[t], NULL);
    double rate = 1e-9 * amount * (double)count / (seconds_now() - start);
    if (rate > best) best = rate;
  }
  return best;
}

int main(void) {
  cpu_set_t usable;
  if (sched_getaffinity(0, sizeof usable, &usable) != 0) return 1;
  size_t size = (size_t)CPU_COUNT(&usable) * BYTES_PER_THREAD;
  char *memory = aligned_alloc(HUGE_PAGE, size);
  if (!memory) return 1;
  madvise(memory, size, MADV_HUGEPAGE);
  for (size_t i = 0; i < size / sizeof(float); i++) ((float *)memory)[i] = 0.5F;
  printf("{\"gflops\": %.1f",
         best_rate(multiply_and_add, memory, &usable, 2.0 * LANES * SUMS * STEPS));
  printf(", \"read_gbps\": %.1f", best_rate(read_memory, memory, &usable, BYTES_PER_THREAD));
  printf(", \"copy_gbps\": %.1f}\n", best_rate(copy_memory, memory, &usable, BYTES_PER_THREAD));
  free(memory);
  return 0;
}
