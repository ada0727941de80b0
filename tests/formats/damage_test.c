// Damaged files are refused or read as something valid: nothing crashes, leaks or reads astray.
#include <stdlib.h>

#include "support/counting_allocator.h"
#include "support/program_text.h"
#include "support/test.h"

static const char *const samples[] = {"tests/formats/samples/oldest",
                                      "tests/formats/samples/export", "tests/formats/samples/proto",
                                      "tests/formats/samples/optimized"};

// HLORUN_TEST_THOROUGH=1 tries every position, and not only some.
static size_t stride(size_t usual) { return getenv("HLORUN_TEST_THOROUGH") ? 1 : usual; }

static void truncations_are_named(void **state) {
  (void)state;
  enum { TOO_SHORT_TO_TELL = 200 };
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    text_buffer file = load_text(samples[i]);
    size_t loaded = 0;
    size_t named = 0;
    size_t tried = 0;
    for (size_t size = TOO_SHORT_TO_TELL; size < file.size - 4; size += stride(5), tried++) {
      hlorun_error err = read_and_verify(file.data, size, NULL);
      loaded += err.status == HLORUN_OK;
      named += strstr(err.message, "truncated") != NULL;
    }
    // A protocol buffer that ends between two of its last, optional fields is whole.
    assert_in_range(loaded, 0, strstr(samples[i], "proto") ? 4 : 0);
    assert_in_range(named + loaded, tried, tried);
    text_free(&file);
  }
}

static void changed_bytes_do_no_harm(void **state) {
  (void)state;
  static const uint8_t changes[] = {0x01, 0x02, 0x04, 0x10, 0x80, 0xFF};
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    text_buffer file = load_text(samples[i]);
    for (size_t n = 0; n < file.size * COUNT_OF(changes); n += stride(17)) {
      uint8_t *byte = (uint8_t *)&file.data[n / COUNT_OF(changes)];
      *byte ^= changes[n % COUNT_OF(changes)];
      hlorun_error err = read_and_verify(file.data, file.size, NULL);
      if (err.status == HLORUN_INTERNAL_ERROR || err.status == HLORUN_OUT_OF_MEMORY)
        fail_msg("%s, change %zu: %s", samples[i], n, err.message);
      *byte ^= changes[n % COUNT_OF(changes)];
    }
    text_free(&file);
  }
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    text_buffer file = load_text(samples[i]);
    counting_allocator counter;
    hlorun_status status = HLORUN_OUT_OF_MEMORY;
    for (long failing = 1; status != HLORUN_OK; failing++) {
      counting_allocator_init(&counter, failing);
      status = read_and_verify(file.data, file.size, &counter.hooks).status;
      assert_int_equal(status, counter.attempts >= failing ? HLORUN_OUT_OF_MEMORY : HLORUN_OK);
      assert_int_equal(counter.live, 0);
    }
    text_free(&file);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(truncations_are_named),
                                     cmocka_unit_test(changed_bytes_do_no_harm),
                                     cmocka_unit_test(any_allocation_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
