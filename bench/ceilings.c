// Measures what the machine can do at best: multiply-adds, and bytes to and from memory.
//
//   ceilings THREADS    prints JSON. Build it with the flags of the instruction set to measure.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX2__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

enum { SUMS = 12, STEPS = 1 << 22, STREAMS = 4, ROUNDS = 9, MAX_THREADS = 256 };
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

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Billions in a second, in the best round.
static double best_rate(void *(*work)(void *), char *memory, long threads, double amount) {
  double best = 0;
  for (int round = 0; round < ROUNDS; round++) {
    pthread_t started[MAX_THREADS];
    double start = now();
    for (long t = 0; t < threads; t++)
      if (pthread_create(&started[t], NULL, work, memory + t * BYTES_PER_THREAD) != 0) exit(1);
    for (long t = 0; t < threads; t++) pthread_join(started[t], NULL);
    double rate = 1e-9 * amount * (double)threads / (now() - start);
    if (rate > best) best = rate;
  }
  return best;
}

int main(int argc, char **argv) {
  long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  if (threads < 1 || threads > MAX_THREADS) {
    fprintf(stderr, "usage: ceilings THREADS, from 1 to %d\n", MAX_THREADS);
    return 2;
  }
  size_t size = (size_t)threads * BYTES_PER_THREAD;
  char *memory = aligned_alloc(HUGE_PAGE, size);
  if (!memory) return 1;
  madvise(memory, size, MADV_HUGEPAGE);
  for (size_t i = 0; i < size / sizeof(float); i++) ((float *)memory)[i] = 0.5F;
  printf("{\"gflops\": %.1f",
         best_rate(multiply_and_add, memory, threads, 2.0 * LANES * SUMS * STEPS));
  printf(", \"read_gbps\": %.1f", best_rate(read_memory, memory, threads, BYTES_PER_THREAD));
  printf(", \"copy_gbps\": %.1f}\n", best_rate(copy_memory, memory, threads, BYTES_PER_THREAD));
  free(memory);
  return 0;
}
