#include "support/tools.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

typedef struct temporary_file {
  char path[32];
} temporary_file;

static temporary_file write_temporary(const char *text) {
  temporary_file file = {"/tmp/hlorun-test-XXXXXX"};
  int descriptor = mkstemp(file.path);
  assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
  close(descriptor);
  return file;
}

// Takes the words of the command, between spaces, and frees it.
static bool run(text_buffer *command) {
  char *words[64] = {0};
  char *rest = command->data;
  for (size_t i = 0; i + 1 < COUNT_OF(words); i++) words[i] = strtok_r(rest, " ", &rest);
  pid_t child = 0;
  int status = 0;
  assert_int_equal(posix_spawnp(&child, command->data, NULL, NULL, words, environ), 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  text_free(command);
  return status == 0;
}

void assemble(const char *prefix, const text_buffer *source, void *out, size_t size) {
  temporary_file text = write_temporary(source->data), object = write_temporary("");
  text_buffer command = {0};
  text_printf(&command, "%sas -o %s %s", prefix, object.path, text.path);
  assert_true(run(&command));
  text_printf(&command, "%sobjcopy -O binary -j .text %s", prefix, object.path);
  assert_true(run(&command));
  FILE *file = fopen(object.path, "rb");
  assert_non_null(file);
  assert_int_equal(fread(out, 1, size, file), size);
  fclose(file);
  unlink(text.path);
  unlink(object.path);
}

void *compile_and_load(const char *source, const char *libraries) {
  temporary_file text = write_temporary(source), library = write_temporary("");
  const char *compiler = getenv("HLORUN_TEST_CC");
  text_buffer command = {0};
  text_printf(&command, "%s -std=c99 -pedantic -Wall -Wextra -Wshadow -Werror -shared -fPIC",
              compiler ? compiler : "cc -O1");
  text_printf(&command, " -o %s -x c %s -lm %s", library.path, text.path, libraries);
  void *handle = run(&command) ? dlopen(library.path, RTLD_NOW) : NULL;
  const char *problem = handle ? NULL : dlerror();
  if (problem) fprintf(stderr, "%s\n", problem);
  unlink(text.path);
  unlink(library.path);
  return handle;
}
