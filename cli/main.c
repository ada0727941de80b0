// The hlorun command: finds the command, and turns its outcome into an exit status.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "session.h"

const command commands[] = {
    {COMMAND_RUN, "run", " PROGRAM [INPUT...]", "Run a program, and print or save its results",
     command_run},
    {COMMAND_BENCH, "bench", " PROGRAM [INPUT...]", "Time compiling a program and calling it",
     command_bench},
    {COMMAND_INSPECT, "inspect", " PROGRAM", "Show a program's signature, ops and custom calls",
     command_inspect},
    {COMMAND_CONVERT, "convert", " PROGRAM",
     "Print a program as StableHLO text, with its shapes fixed if asked", command_convert},
    {COMMAND_AOT, "aot", " PROGRAM --name NAME", "Compile a program to a C file and a header",
     command_aot},
    {COMMAND_CHECK, "check", " FILE...",
     "Run files that test themselves with StableHLO's check ops", command_check},
    {COMMAND_VERIFY, "verify", " FOLDER",
     "Confirm that an exported folder gives its framework's results here", command_verify},
    {COMMAND_DEVICES, "devices", "", "List the PJRT plugins and their devices, and what is missing",
     command_devices},
    {0},
};

static void print_overview(FILE *to) {
  fputs(
      "usage: hlorun COMMAND PROGRAM [INPUT...] [OPTION...]\n\n"
      "Runs StableHLO programs as native code.\n\nCommands:\n",
      to);
  for (const command *c = commands; c->name; c++) fprintf(to, "  %-9s%s\n", c->name, c->summary);
  fputs(
      "\n`hlorun COMMAND --help` lists a command's options, and `hlorun --version` the version.\n"
      "The exit status is 0, 1 for bad input, or 2 for bad usage.\n",
      to);
}

static void print_command_help(const command *c) {
  printf("usage: hlorun %s%s [OPTION...]\n\n%s.\n\n", c->name, c->operands, c->summary);
  if (strstr(c->operands, "PROGRAM"))
    puts("PROGRAM is a file, a folder from hlorun.export or torch_xla, or - for standard input.\n");
  if (strstr(c->operands, "INPUT"))
    puts(
        "An INPUT is a .npy, .npz, safetensors or raw file,\n"
        "or a literal such as 3, -1.5, true or '[[1,2],[3,4]]'.\n"
        "NAME=INPUT gives it to the argument of that name; the rest are taken in order.\n");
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

static int refuse_command(const char *word) {
  const command *nearest = NULL;
  size_t least = SIZE_MAX;
  for (const command *c = commands; c->name; c++) {
    size_t distance = slip_distance(word, strlen(word), c->name);
    if (distance >= least) continue;
    least = distance;
    nearest = c;
  }
  if (word[0] == '-') {
    complain("%s: options follow a command, as in `hlorun run PROGRAM --threads 1`", word);
  } else if (nearest) {
    complain("unknown command \"%s\": did you mean %s?", word, nearest->name);
  } else if (access(word, F_OK) == 0) {
    complain("%s: a command comes first, as in `hlorun run %s`", word, word);
  } else {
    complain("unknown command \"%s\"", word);
  }
  fputs("Try `hlorun --help`.\n", stderr);
  return EXIT_BAD_USAGE;
}

static int dispatch(char **words, int count) {
  if (count < 1) {
    print_overview(stderr);
    return EXIT_BAD_USAGE;
  }
  if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
      strcmp(words[0], "help") == 0) {
    if (count > 1 && words[1][0] != '-' && strcmp(words[1], "help") != 0)
      return dispatch((char *[]){words[1], "--help"}, 2);
    print_overview(stdout);
    return 0;
  }
  if (strcmp(words[0], "--version") == 0) {
    printf("hlorun %s\n", hlorun_version());
    return 0;
  }
  for (const command *c = commands; c->name; c++)
    if (strcmp(words[0], c->name) == 0) return execute(c, words + 1, count - 1);
  return refuse_command(words[0]);
}

int main(int argc, char **argv) {
  int status = dispatch(argv + 1, argc - 1);
  if (status != 0 || (fflush(stdout) == 0 && !ferror(stdout))) return status;
  complain("cannot write to standard output: %s", strerror(errno));
  return EXIT_BAD_INPUT;
}
