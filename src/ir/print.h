// Writes a graph as StableHLO text that reads back to the same graph.
#ifndef HLORUN_IR_PRINT_H
#define HLORUN_IR_PRINT_H

#include "base/text.h"
#include "ir/graph.h"

void ir_print_module(text_buffer *out, const ir_module *module);
void ir_print_type(text_buffer *out, const ir_type *type);

#endif
