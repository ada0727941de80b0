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
static void run(text_buffer *command) {
  char *words[64] = {0};
  char *rest = command->data;
  for (size_t i = 0; i + 1 < COUNT_OF(words); i++) words[i] = strtok_r(rest, " ", &rest);
  pid_t child = 0;
  int status = 0;
  assert_int_equal(posix_spawnp(&child, command->data, NULL, NULL, words, environ), 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  if (status != 0) fail_msg("%s failed", words[0]);
  text_free(command);
}

void assemble(const char *prefix, const text_buffer *source, void *out, size_t size) {
  temporary_file text = write_temporary(source->data), object = write_temporary("");
  text_buffer command = {0};
  text_printf(&command, "%sas -o %s %s", prefix, object.path, text.path);
  run(&command);
  text_printf(&command, "%sobjcopy -O binary -j .text %s", prefix, object.path);
  run(&command);
  FILE *file = fopen(object.path, "rb");
  assert_non_null(file);
  assert_int_equal(fread(out, 1, size, file), size);
  fclose(file);
  unlink(text.path);
  unlink(object.path);
}

void *compile_and_load(const char *source, const char *flags) {
  temporary_file text = write_temporary(source), library = write_temporary("");
  const char *compiler = getenv("HLORUN_TEST_CC");
  text_buffer command = {0};
  text_printf(
      &command,
      "%s %s -std=c99 -pedantic -Wall -Wextra -Wshadow -Werror -shared -fPIC -o %s -x c %s -lm",
      compiler ? compiler : "cc -O1", flags, library.path, text.path);
  run(&command);
  void *handle = dlopen(library.path, RTLD_NOW);
  if (!handle) fail_msg("%s", dlerror());
  unlink(text.path);
  unlink(library.path);
  return handle;
}
