// hlorun check: runs files that test themselves, section by section.
#include "hlorun/check.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "files.h"
#include "session.h"

typedef struct checked_file {
  const char *path;
  char *text;
  size_t size, check_count, test_count;
  bool failed, used_evaluator;
} checked_file;

static void note_failure(checked_file *file, const char *function, const char *message) {
  file->failed = true;
  bool names_file = strncmp(message, file->path, strlen(file->path)) == 0;
  printf("FAIL %s%s%s", names_file ? "" : file->path, names_file ? "" : ": ", message);
  if (function) printf(" (in @%s)", function);
  putchar('\n');
}

static void note_outcome(void *user_data, const hlorun_test_outcome *outcome) {
  checked_file *file = user_data;
  file->test_count++;
  file->check_count += outcome->check_count;
  file->used_evaluator |= outcome->evaluator_steps > 0;
  if (outcome->failure) note_failure(file, outcome->function, outcome->failure->message);
}

static void check_program(session *s, checked_file *file, const char *bytes, size_t size) {
  hlorun_load_options loading = {.struct_size = sizeof loading, .name = file->path};
  hlorun_check_options checking = {
      .struct_size = sizeof checking,
      .flags = s->settings.fold_constants ? HLORUN_CHECK_FOLD_CONSTANTS : 0,
      .report = note_outcome,
      .user_data = file};
  hlorun_program *program = NULL;
  size_t earlier_tests = file->test_count;
  hlorun_status status = hlorun_program_load(s->client, bytes, size, &loading, &program, &s->err);
  if (status == HLORUN_OK) status = hlorun_program_check(program, &checking, &s->err);
  if (status != HLORUN_OK && file->test_count == earlier_tests)
    note_failure(file, NULL, s->err.message);
  hlorun_program_free(program);
}

static char *next_line(char *line) {
  line += strcspn(line, "\n");
  return *line ? line + 1 : line;
}

static bool is_separator(const char *line) {
  static const char mark[] = "// -----";
  line += strspn(line, " \t");
  if (strncmp(line, mark, strlen(mark)) != 0) return false;
  line += strlen(mark);
  line += strspn(line, " \t\r");
  return *line == '\n' || *line == '\0';
}

static bool holds_code(const char *line) {
  line += strspn(line, " \t\r");
  return *line != '\n' && *line != '\0' && strncmp(line, "//", 2) != 0;
}

// Each section is loaded behind as many empty lines as precede it, so messages have true places.
// Those overwrite the sections that are done.
static void check_sections(session *s, checked_file *file) {
  char *start = file->text;
  size_t lines_before = 0, lines = 0;
  bool has_code = false, any_loaded = false;
  for (char *line = start;; line = next_line(line), lines++) {
    if (*line && !is_separator(line)) {
      has_code |= holds_code(line);
      continue;
    }
    if (has_code || (!*line && !any_loaded))
      check_program(s, file, memset(start - lines_before, '\n', lines_before),
                    lines_before + (size_t)(line - start));
    if (!*line) return;
    any_loaded |= has_code;
    has_code = false;
    start = line;
    lines_before = lines;
  }
}

static void check_file(session *s, checked_file *file) {
  if (!read_whole_file(file->path, &file->text, &file->size)) {
    note_failure(file, NULL, strerror(errno));
  } else if (memchr(file->text, '\0', file->size)) {
    check_program(s, file, file->text, file->size);
  } else {
    check_sections(s, file);
  }
  if (!file->failed && file->check_count == 0) printf("note %s: it has no checks\n", file->path);
  free(file->text);
  fflush(stdout);
}

static void list_evaluator_users(const checked_file *files, size_t count) {
  size_t users = 0;
  for (size_t i = 0; i < count; i++) users += files[i].used_evaluator;
  printf("%zu of %zu files needed an evaluator step%s\n", users, count, users > 0 ? ":" : "");
  for (size_t i = 0; i < count; i++)
    if (files[i].used_evaluator) printf("  %s\n", files[i].path);
}

bool command_check(session *s) {
  if (!session_open_client(s)) return false;
  session_note_fallback(s);
  size_t count = 1 + s->settings.input_count, failed = 0;
  checked_file *files = new_array(count, sizeof *files);
  for (size_t i = 0; i < count; i++) {
    files[i].path = i == 0 ? s->settings.program : s->settings.inputs[i - 1];
    check_file(s, &files[i]);
    failed += files[i].failed;
  }
  if (s->settings.engine != HLORUN_ENGINE_EVAL && !s->settings.plugin)
    list_evaluator_users(files, count);
  printf("%zu passed, %zu failed\n", count - failed, failed);
  free(files);
  return failed == 0;
}
