#ifndef HLORUN_BASE_PROCESSORS_H
#define HLORUN_BASE_PROCESSORS_H

#include <stdint.h>

// The tightest quota of a process's cgroups, in processors and rounded up; INT_MAX if it has none.
// The folders are the process's in /proc, and the one where cgroups are mounted.
int64_t cgroup_quota(const char *process, const char *mounts);

#endif
