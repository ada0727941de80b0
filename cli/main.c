// The hlorun command: finds the command, and turns its outcome into an exit status.
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "session.h"

static const command commands[] = {
    {COMMAND_RUN, "run", "Run a program, and print or save its results", true, command_run},
    {COMMAND_BENCH, "bench", "Time compiling a program and calling it", true, command_bench},
    {COMMAND_INSPECT, "inspect", "Show a program's signature, ops and custom calls", false,
     command_inspect},
    {COMMAND_CONVERT, "convert",
     "Print a program as StableHLO text, with its shapes fixed if asked", false, command_convert},
    {COMMAND_AOT, "aot", "Compile a program to a C file and a header", false, command_aot},
    {COMMAND_CHECK, "check", "Run files that test themselves with StableHLO's check ops", true,
     command_check},
    {COMMAND_VERIFY, "verify", "Confirm that an exported folder gives its framework's results here",
     false, command_verify},
    {COMMAND_DEVICES, "devices", "List the PJRT plugins and their devices, and what is missing",
     false, command_devices},
};
enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

void complain(const char *format, ...) {
  fflush(stdout);
  fputs("hlorun: ", stderr);
  va_list args;
  va_start(args, format);
  vfprintf(stderr, format, args);
  va_end(args);
  fputc('\n', stderr);
}

static void print_overview(FILE *to) {
  fputs(
      "usage: hlorun COMMAND PROGRAM [INPUT...] [OPTION...]\n\n"
      "Runs StableHLO programs as native code.\n\nCommands:\n",
      to);
  for (int i = 0; i < COMMAND_COUNT; i++)
    fprintf(to, "  %-9s%s\n", commands[i].name, commands[i].summary);
  fputs(
      "\n`hlorun COMMAND --help` lists a command's options, and `hlorun --version` the version.\n"
      "The exit status is 0, 1 for bad input, or 2 for bad usage.\n",
      to);
}

static void print_command_help(const command *c) {
  if (c->id & (COMMAND_CHECK | COMMAND_VERIFY | COMMAND_DEVICES)) {
    const char *operand = c->id == COMMAND_CHECK    ? " FILE..."
                          : c->id == COMMAND_VERIFY ? " FOLDER"
                                                    : "";
    printf("usage: hlorun %s%s [OPTION...]\n\n%s.\n\n", c->name, operand, c->summary);
    settings_print_options(c);
    return;
  }
  printf("usage: hlorun %s PROGRAM%s [OPTION...]\n\n%s.\n\n", c->name,
         c->takes_inputs ? " [INPUT...]" : "", c->summary);
  puts("PROGRAM is a file, a folder from hlorun.export or torch_xla, or - for standard input.");
  if (c->takes_inputs)
    puts(
        "An INPUT is a .npy, .npz, safetensors or raw file,\n"
        "or a literal such as 3, -1.5, true or '[[1,2],[3,4]]'.\n"
        "NAME=INPUT gives it to the argument of that name; the rest are taken in order.");
  putchar('\n');
  settings_print_options(c);
}

static int execute(const command *c, char **words, int count) {
  session s = {0};
  int status = 0;
  if (!settings_parse(c, words, count, &s.settings)) {
    fprintf(stderr, "Try `hlorun %s --help`.\n", c->name);
    status = EXIT_BAD_USAGE;
  } else if (s.settings.help) {
    print_command_help(c);
  } else if (!c->execute(&s)) {
    status = EXIT_BAD_INPUT;
  }
  session_close(&s);
  settings_free(&s.settings);
  return status;
}

static int dispatch(char **words, int count) {
  if (count < 1) {
    print_overview(stderr);
    return EXIT_BAD_USAGE;
  }
  if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0) {
    print_overview(stdout);
    return 0;
  }
  if (strcmp(words[0], "--version") == 0) {
    printf("hlorun %s\n", hlorun_version());
    return 0;
  }
  for (int i = 0; i < COMMAND_COUNT; i++)
    if (strcmp(words[0], commands[i].name) == 0) return execute(&commands[i], words + 1, count - 1);
  complain("unknown command \"%s\"\nTry `hlorun --help`.", words[0]);
  return EXIT_BAD_USAGE;
}

int main(int argc, char **argv) {
  int status = dispatch(argv + 1, argc - 1);
  if (status != 0 || (fflush(stdout) == 0 && !ferror(stdout))) return status;
  complain("cannot write to standard output: %s", strerror(errno));
  return EXIT_BAD_INPUT;
}
