// Settings from the environment.
#ifndef HLORUN_BASE_ENVIRONMENT_H
#define HLORUN_BASE_ENVIRONMENT_H

// NULL if it is unset or empty, and in a process with raised privileges, since some settings name
// libraries to load.
const char *environment_value(const char *name);

#endif
