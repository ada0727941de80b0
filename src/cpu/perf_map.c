#include "cpu/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NAMED_ARGUMENTS = 8, MAX_LINE = 2048 };

static int write_line(char *line, const kir_code *code, const ir_function *function) {
  const ir_region *body = function->body;
  int end =
      sprintf(line, "%zx %zx hlorun:%.200s(", (size_t)code->memory, code->size, function->name);
  for (int i = 0; i < body->arg_count && i < MAX_NAMED_ARGUMENTS; i++)
    end += sprintf(line + end, "%s%s", i ? ", " : "", ir_type_to_name(body->args[i]->type).text);
  for (int i = 0; i < end; i++)
    if (line[i] == '\n') line[i] = ' ';
  return end + sprintf(line + end, "%s)\n", body->arg_count > MAX_NAMED_ARGUMENTS ? ", ..." : "");
}

hlorun_status perf_map_add(const kir_code *code, const ir_function *function, hlorun_error *err) {
  char path[64], line[MAX_LINE];
  sprintf(path, "/tmp/perf-%ld.map", (long)getpid());
  int length = write_line(line, code, function);
  // One write, so that the lines of several threads stay apart.
  int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  bool written = file >= 0 && write(file, line, (size_t)length) == length;
  int reason = errno;
  if (file >= 0) close(file);
  if (written) return HLORUN_OK;
  return FAIL(err, HLORUN_INVALID_ARGUMENT, ((source_loc){.file = path}),
              "cannot write the map for perf: %s; make room for it, or turn perf_map off",
              strerror(reason));
}
