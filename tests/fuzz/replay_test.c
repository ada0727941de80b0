// Runs the fuzzers' targets without libFuzzer: on what once made them fail, and on valid files.
#include <glob.h>
#include <stdio.h>

#include "fuzz/targets.h"
#include "support/program_text.h"
#include "support/test.h"

static bool replay(const char *target, const char *path) {
  assert_non_null(fuzz_find_target(target));
  text_buffer file = load_text(path);
  bool accepted = fuzz_find_target(target)(bytes_of(file.data, file.size));
  text_free(&file);
  return accepted;
}

// Each is named TARGET-what-it-showed.
static void past_findings_do_no_harm(void **state) {
  (void)state;
  fuzz_fails_allocations = true;
  glob_t found;
  assert_int_equal(glob("tests/fuzz/regressions/*", 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    char target[32];
    assert_int_equal(sscanf(found.gl_pathv[i], "tests/fuzz/regressions/%31[^-]", target), 1);
    print_message("%s\n", found.gl_pathv[i]);
    replay(target, found.gl_pathv[i]);
  }
  globfree(&found);
}

static void the_targets_accept_valid_programs(void **state) {
  (void)state;
  fuzz_fails_allocations = false;
  static const char *const cases[][2] = {
      {"mlir_text", "tests/read/every_op.mlir"},
      {"bytecode", "tests/formats/samples/oldest"},
      {"jax_export", "tests/formats/samples/export"},
      {"hlo_text", "tests/formats/samples/optimized"},
      {"hlo_proto", "tests/formats/samples/proto"},
      {"run", "examples/spiral/spiral.mlir"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    if (!replay(cases[i][0], cases[i][1])) fail_msg("%s refuses %s", cases[i][0], cases[i][1]);
}

static void the_targets_accept_files_that_name_others(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"shard_index", "{\"weight_map\": {\"w\": \"shard\"}}"},
      {"torch_xla",
       "{\"input_locations\": [{\"type_\": \"input_arg\", \"position\": 0}, {\"type_\": "
       "\"parameter\", \"name\": \"w\"}, {\"type_\": \"constant\", \"position\": 0}]}"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_true(fuzz_find_target(cases[i][0])(bytes_of(cases[i][1], strlen(cases[i][1]))));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_targets_accept_valid_programs),
                                     cmocka_unit_test(the_targets_accept_files_that_name_others),
                                     cmocka_unit_test(past_findings_do_no_harm)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
