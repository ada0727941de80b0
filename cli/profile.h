// hlorun bench --profile and --trace: the time of each step.
#ifndef HLORUN_CLI_PROFILE_H
#define HLORUN_CLI_PROFILE_H

#include <stdio.h>

#include "hlorun/profile.h"

typedef struct step_total {
  const hlorun_step *step;  // NULL if it never ran
  double seconds;
  size_t runs;
} step_total;

typedef struct step_event {
  const hlorun_step *step;
  double start, seconds;
} step_event;

// Starts cleared. Calls count only while `recording` is set.
typedef struct profile {
  bool recording;
  size_t calls;
  step_event current;
  step_total *totals;  // by the step's index
  step_event *events;  // of the first calls
  size_t total_count, event_count;
} profile;

double seconds_now(void);

// Serves as hlorun_profiler.on_step, with the profile as its user data.
void profile_on_step(void *user_data, const hlorun_step *step);

void profile_print_table(const profile *p);
void profile_print_json(const profile *p);
// In the format that chrome://tracing and Perfetto open. Prints why if it fails.
bool profile_write_trace(const profile *p, const char *path);
void profile_free(profile *p);

#endif
