// How many processors this process may use, by its affinity mask and its cgroup's quota.
#include "base/processors.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/pool.h"

enum { TEXT_SIZE = 4096, NO_LIMIT = INT_MAX };

// Leaves `text` empty if the file cannot be read. Unlike stdio, this allocates nothing.
static void read_text(const char *folder, const char *name, char text[TEXT_SIZE]) {
  char path[2 * TEXT_SIZE];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  text[0] = '\0';
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  ssize_t size = read(file, text, TEXT_SIZE - 1);
  if (size > 0) text[size] = '\0';
  close(file);
}

// An absent quota reads "max" in cgroup v2 and "-1" in v1.
static int64_t quota_of_group(const char *folder) {
  char text[TEXT_SIZE], *period_text = text;
  read_text(folder, "cpu.max", text);
  int64_t quota = strtoll(text, &period_text, 10);
  if (text[0] == '\0') {
    read_text(folder, "cpu.cfs_quota_us", text);
    quota = strtoll(text, NULL, 10);
    read_text(folder, "cpu.cfs_period_us", text);
  }
  int64_t period = strtoll(period_text, NULL, 10);
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : NO_LIMIT;
}

// The tightest quota from our group up to `mount`. Our group's path follows `key` in `groups`.
static int64_t quota_of_hierarchy(const char *groups, const char *key, const char *mount) {
  const char *entry = strstr(groups, key);
  if (!entry) return NO_LIMIT;
  const char *group = entry + strlen(key);
  char folder[TEXT_SIZE];
  int length = snprintf(folder, sizeof folder, "%s%.*s", mount, (int)strcspn(group, "\n"), group);
  if (length < 0 || length >= TEXT_SIZE) return NO_LIMIT;
  int64_t quota = quota_of_group(folder);
  for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
    *slash = '\0';
    quota = min_i64(quota, quota_of_group(folder));
  }
  return quota;
}

int64_t cgroup_quota(const char *process, const char *mounts) {
  static const struct {
    const char *key, *mount;
  } hierarchies[] = {
      {"0::", ""},
      {":cpu,cpuacct:", "/cpu"},
      {":cpuacct,cpu:", "/cpu"},
      {":cpu:", "/cpu"},
  };
  char groups[TEXT_SIZE];
  read_text(process, "cgroup", groups);
  int64_t quota = NO_LIMIT;
  for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
    char mount[TEXT_SIZE];
    snprintf(mount, sizeof mount, "%s%s", mounts, hierarchies[i].mount);
    quota = min_i64(quota, quota_of_hierarchy(groups, hierarchies[i].key, mount));
  }
  return quota;
}

static int64_t allowed_processors(void) {
#ifdef CPU_COUNT
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return sysconf(_SC_NPROCESSORS_ONLN);
}

int pool_default_thread_count(void) {
  return (int)max_i64(1,
                      min_i64(allowed_processors(), cgroup_quota("/proc/self", "/sys/fs/cgroup")));
}
