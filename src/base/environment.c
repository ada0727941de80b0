#include "base/environment.h"

#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

const char *environment_value(const char *name) {
  bool is_raised = getuid() != geteuid() || getgid() != getegid();
  const char *value = is_raised ? NULL : getenv(name);
  return value && value[0] ? value : NULL;
}
