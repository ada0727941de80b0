// Writes names, strings and dictionaries of attributes. Private to the printer.
#ifndef HLORUN_IR_PRINT_LITERAL_H
#define HLORUN_IR_PRINT_LITERAL_H

#include "ir/print.h"

void print_quoted(text_buffer *out, const char *text);
void print_symbol(text_buffer *out, const char *name);

// Writes a dictionary, or nothing if it gets no entry.
typedef struct entry_writer {
  text_buffer *out;
  const char *opening;  // up to and with the '{'
  const char *dialect;  // of enums and structs; NULL for StableHLO
  int count;
} entry_writer;

void begin_entry(entry_writer *w);  // the caller then writes `name = value`
void write_entry(entry_writer *w, const ir_attr *entry);
void write_string(entry_writer *w, const char *name, const char *text);  // unless it is NULL
// Adds the entries of a dictionary, which may be NULL, and closes.
void end_entries(entry_writer *w, const ir_attr *others);

#endif
