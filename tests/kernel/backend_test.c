// The back ends apart from their arithmetic: targets, frames, jumps and failures.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu/aarch64/aarch64.h"
#include "cpu/kernel/builder.h"
#include "cpu/x86/x86.h"
#include "support/counting_allocator.h"
#include "support/random_kernel.h"
#include "support/test.h"

typedef int entry_function(void *);

static kir_target host_or_skip(void) {
  kir_target target;
  if (kir_host_target(NULL, &target, NULL) != HLORUN_OK) skip();
  return target;
}

static kir_program finish(kir_builder *k) {
  kir_program program;
  assert_int_equal(kir_finish(k, &program, NULL), HLORUN_OK);
  return program;
}

static void test_caps(void **state) {
  (void)state;
  kir_target target = host_or_skip();
  assert_in_range(target.l1_bytes, 4 << 10, target.l2_bytes);
  assert_int_equal(kir_host_target("avx2", &target, NULL), HLORUN_OK);
  assert_string_equal(target.name, target.vector_bytes == 16 ? "neon" : "avx2");
  hlorun_error err;
  assert_int_equal(kir_host_target("sse2", &target, &err), HLORUN_INVALID_ARGUMENT);
  assert_non_null(strstr(err.message, "avx2 and avx512"));
}

// Reverses `count` numbers, all of which are live at once, and does so `rounds` times.
static kir_program reversal(arena *memory, const kir_target *target, int count, int rounds) {
  kir_builder *k = kir_create(memory, target);
  kir_value base = kir_param(k, 0);
  kir_value *values = ARENA_ARRAY(memory, kir_value, count);
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < count; i++)
      values[i] = kir_load(k, kir_scalar(KIR_F64), KIR_MEM_NATURAL, kir_at(base, 8 * i), 1);
    for (int i = 0; i < count; i++)
      kir_store(k, KIR_MEM_NATURAL, kir_at(base, 8 * i), values[count - 1 - i], 1);
  }
  return finish(k);
}

typedef struct thread_call {
  kir_code code;
  void *argument;
} thread_call;

static void *call_on_thread(void *context) {
  thread_call *call = context;
  ((entry_function *)call->code.memory)(call->argument);
  return NULL;
}

// Three rounds only fit if they share their slots.
static void test_a_large_frame_runs_on_a_small_stack(void **state) {
  (void)state;
  enum { COUNT = 30000 };
  static double numbers[COUNT];
  for (int i = 0; i < COUNT; i++) numbers[i] = i;
  kir_target target = host_or_skip();
  arena memory = {0};
  kir_program program = reversal(&memory, &target, COUNT, 3);
  thread_call call = {.argument = numbers};
  assert_int_equal(target.generate(&target, &program, NULL, &call.code, NULL), HLORUN_OK);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 << 10);
  assert_int_equal(pthread_create(&thread, &attributes, call_on_thread, &call), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
  for (int i = 0; i < COUNT; i++) assert_int_equal((int)numbers[i], COUNT - 1 - i);
  kir_code_free(&call.code);
  arena_free(&memory);
}

static void test_too_large_a_frame_is_refused(void **state) {
  (void)state;
  kir_target target = host_or_skip();
  arena memory = {0};
  kir_program program = reversal(&memory, &target, 40000, 1);
  kir_code code = {0};
  hlorun_error err;
  assert_int_equal(target.generate(&target, &program, NULL, &code, &err), HLORUN_UNSUPPORTED);
  assert_non_null(strstr(err.message, "KB of stack"));
  arena_free(&memory);
}

static void test_every_allocation_may_fail(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 40; seed++) {
    kir_target target = seed % 3 == 2
                            ? aarch64_target()
                            : x86_target((x86_processor){.has_avx2 = true, .has_avx512 = seed % 3});
    arena memory = {0};
    kir_program program = random_kernel(&memory, &target, seed);
    hlorun_status status = HLORUN_OUT_OF_MEMORY;
    for (long failing = 1; status != HLORUN_OK; failing++) {
      counting_allocator counter;
      counting_allocator_init(&counter, failing);
      kir_code code = {0};
      status = target.generate(&target, &program, &counter.hooks, &code, NULL);
      assert_int_equal(status, counter.attempts < failing ? HLORUN_OK : HLORUN_OUT_OF_MEMORY);
      assert_int_equal(counter.live, 0);
      kir_code_free(&code);
    }
    arena_free(&memory);
  }
}

// As a hardened system does, for this process only.
static bool forbid_mprotect(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {COUNT_OF(steps), steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static void test_a_system_may_refuse_executable_memory(void **state) {
  (void)state;
  enum { CANNOT_FORBID = 100 };
  kir_target target = host_or_skip();
  arena memory = {0};
  kir_program program = reversal(&memory, &target, 2, 1);
  pid_t child = fork();
  if (child == 0) {
    kir_code code = {0};
    _exit(forbid_mprotect() ? (int)target.generate(&target, &program, NULL, &code, NULL)
                            : CANNOT_FORBID);
  }
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  arena_free(&memory);
  if (WEXITSTATUS(status) == CANNOT_FORBID) skip();
  assert_int_equal(WEXITSTATUS(status), HLORUN_SYSTEM_ERROR);
}

// Counts the odd numbers below a limit, in a loop and a branch of over 1 MB of code each: more than
// a conditional jump spans on AArch64.
static void test_jumps_over_much_code(void **state) {
  (void)state;
  enum { STORES = 300000, LIMIT = 7 };
  kir_target target = host_or_skip();
  arena memory = {0};
  kir_builder *k = kir_create(&memory, &target);
  kir_value base = kir_param(k, 0), count = kir_index(k, 0);
  kir_value limit = kir_load(k, kir_scalar(KIR_I64), KIR_MEM_NATURAL, kir_at(base, 0), 1);
  kir_value i = kir_for(k, kir_index(k, 0), limit, 1, 1, &count);
  kir_if(k, kir_compare(k, KIR_NE, kir_binary_imm(k, KIR_AND, i, 1), kir_index(k, 0)));
  kir_value more = kir_binary_imm(k, KIR_ADD, count, 1);
  for (int j = 0; j < STORES; j++)
    kir_store(k, KIR_MEM_NATURAL, kir_at(base, 8 * (1 + j % 2)), j % 2 ? more : i, 1);
  kir_else(k, 1, &more);
  kir_end_if(k, 1, &count);
  kir_end_loop(k, 1, &count);
  kir_store(k, KIR_MEM_NATURAL, kir_at(base, 0), count, 1);
  kir_program program = finish(k);
  kir_code code = {0};
  assert_int_equal(target.generate(&target, &program, NULL, &code, NULL), HLORUN_OK);
  assert_true(code.size > 1 << 20);
  int64_t numbers[3] = {LIMIT};
  ((entry_function *)code.memory)(numbers);
  assert_memory_equal(numbers, ((int64_t[]){3, 5, 3}), sizeof numbers);
  kir_code_free(&code);
  arena_free(&memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_caps),
                                     cmocka_unit_test(test_a_large_frame_runs_on_a_small_stack),
                                     cmocka_unit_test(test_too_large_a_frame_is_refused),
                                     cmocka_unit_test(test_every_allocation_may_fail),
                                     cmocka_unit_test(test_a_system_may_refuse_executable_memory),
                                     cmocka_unit_test(test_jumps_over_much_code)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
