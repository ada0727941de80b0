// Writes the attributes of an op. Private to the printer.
#ifndef HLORUN_IR_PRINT_ATTRS_H
#define HLORUN_IR_PRINT_ATTRS_H

#include "ir/print.h"

// The dictionary with a space before it, or nothing.
void print_attrs(text_buffer *out, const ir_op *op);

#endif
