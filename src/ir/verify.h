// Checks a whole module again: each op's types, and that each value is in scope where it is used.
// Constructors already check ops, so this is for testing readers and passes.
#ifndef HLORUN_IR_VERIFY_H
#define HLORUN_IR_VERIFY_H

#include "ir/graph.h"

hlorun_status ir_verify_module(const ir_module *module, hlorun_error *err);
// Runs the constructor's checks on one op again. What that needs is allocated in `scratch`.
hlorun_status ir_verify_op(const ir_op *op, ir_module *scratch, hlorun_error *err);

#endif
