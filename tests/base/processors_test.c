// Quotas are read from files laid out as the kernel's documentation of cgroups v1 and v2 has them.
#include "base/processors.h"

#include <limits.h>

#include "support/scratch_folder.h"
#include "support/test.h"

#define V1(folder, quota, period) \
  {"fs/cpu" folder "/cpu.cfs_quota_us", quota}, { "fs/cpu" folder "/cpu.cfs_period_us", period }

static void quotas_are_read(void **state) {
  (void)state;
  static const struct {
    const char *name, *groups;
    int64_t expected;
    const char *files[4][2];
  } cases[] = {
      {"no cgroups", "", INT_MAX, {{NULL}}},
      {"v2 without a quota", "0::/\n", INT_MAX, {{"fs/cpu.max", "max 100000\n"}}},
      {"v2 in a container", "0::/\n", 2, {{"fs/cpu.max", "200000 100000\n"}}},
      {"a fraction rounds up", "0::/a\n", 3, {{"fs/a/cpu.max", "250000 100000\n"}}},
      {"less than one processor", "0::/a\n", 1, {{"fs/a/cpu.max", "1000 100000\n"}}},
      {"a parent is tighter",
       "0::/a/b\n",
       2,
       {{"fs/a/b/cpu.max", "800000 100000\n"}, {"fs/a/cpu.max", "100000 50000\n"}}},
      {"a sibling does not count", "0::/a\n", INT_MAX, {{"fs/b/cpu.max", "100000 100000\n"}}},
      {"v1", "5:cpuset:/x\n4:cpu,cpuacct:/a\n", 4, {V1("/a", "400000\n", "100000\n")}},
      {"v1 the other way round", "4:cpuacct,cpu:/a\n", 4, {V1("/a", "400000\n", "100000\n")}},
      {"v1 without a quota", "4:cpu:/a\n", INT_MAX, {V1("/a", "-1\n", "100000\n")}},
      {"v1 in a container", "4:cpu:/docker/1f\n0::/\n", 3, {V1("", "300000\n", "100000\n")}},
      {"a period of zero", "0::/\n", INT_MAX, {{"fs/cpu.max", "100000 0\n"}}},
      {"a huge quota", "0::/\n", INT_MAX, {{"fs/cpu.max", "99999999999999999999 1000\n"}}},
      {"nonsense", "0::/\n", INT_MAX, {{"fs/cpu.max", "\xff\n"}}},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    scratch_path root = scratch_folder_create();
    scratch_write_text(&root, "cgroup", cases[i].groups);
    for (size_t k = 0; cases[i].files[k][0]; k++)
      scratch_write_text(&root, cases[i].files[k][0], cases[i].files[k][1]);
    int64_t quota = cgroup_quota(root.text, scratch_join(&root, "fs").text);
    scratch_folder_remove(&root);
    if (quota != cases[i].expected) fail_msg("%s: got %lld", cases[i].name, (long long)quota);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(quotas_are_read)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
