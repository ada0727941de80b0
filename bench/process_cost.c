// Prints the mean time and the peak memory of a command, as JSON. A parent in Python would add its
// own memory to the child's peak.
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"

enum { RUNS = 200 };

int main(int argc, char **argv) {
  posix_spawn_file_actions_t silence;
  posix_spawn_file_actions_init(&silence);
  posix_spawn_file_actions_addopen(&silence, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  double start = seconds_now();
  for (int i = 0; i < RUNS; i++) {
    pid_t child = 0;
    int status = 0;
    if (argc < 2 || posix_spawn(&child, argv[1], &silence, NULL, argv + 1, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
      return 1;
  }
  double elapsed = seconds_now() - start;
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  printf("{\"ms\": %.3f, \"mb\": %.2f}\n", 1e3 * elapsed / RUNS,
         1.024e-3 * (double)usage.ru_maxrss);
  return 0;
}
