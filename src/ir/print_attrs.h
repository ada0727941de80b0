// The printer's attributes, constants and strings. Private to ir/.
#ifndef HLORUN_IR_PRINT_ATTRS_H
#define HLORUN_IR_PRINT_ATTRS_H

#include "ir/print.h"

void print_attrs(text_buffer *out, const ir_op *op);  // " {name = value, ...}", or nothing
void print_quoted(text_buffer *out, const char *text);
void print_symbol(text_buffer *out, const char *name);

#endif
