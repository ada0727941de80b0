// Reading ops and regions: an op's text is first gathered in an op_text, and then built.
#ifndef HLORUN_READ_MLIR_TEXT_OP_H
#define HLORUN_READ_MLIR_TEXT_OP_H

#include "read/mlir_text/attributes.h"

typedef LIST(ir_value *) value_list;
typedef LIST(const char *) position_list;

typedef struct op_text {
  span name;
  const mlir_op_kind *kind;  // NULL for an op that ends a region
  value_list operands;
  position_list operand_positions;
  LIST(ir_region *) regions;
  attribute_list attributes;
  type_list operand_types, result_types;
  bool has_implied_result;  // one, whose type is not written
} op_text;

typedef struct region_arg {
  span name;
  const ir_type *type;
  ir_attr attributes;
  const char *location;  // its position, or NULL
} region_arg;

typedef LIST(region_arg) arg_list;

// op_syntax.c
// All from the op's name to its types.
bool parse_op(parser *p, op_text *op);
bool parse_operand_list(parser *p, op_text *op);  // (%a, %b)
bool parse_op_region(parser *p, op_text *op, arg_list *args);
bool parse_signature(parser *p, op_text *op);     // {attributes} : (types) -> types
bool parse_pretty_types(parser *p, op_text *op);  // the same, or a shorter form
bool parse_symbol_as(parser *p, attribute_list *list, const char *name);

// region_syntax.c: what follows the names of the ops with regions.
bool parse_reduce(parser *p, op_text *op);
bool parse_while(parser *p, op_text *op);
bool parse_scan(parser *p, op_text *op);

// dialect_syntax.c
bool parse_sdy_op(parser *p, op_text *op);
bool parse_scalar_op(parser *p, op_text *op);

// region.c
bool parse_operand(parser *p, op_text *op);
// `%name: type {attributes} loc(...)`
bool parse_region_arg(parser *p, arg_list *args);
// `{...}`. A block label may declare the arguments instead of `args`, and then fills it.
bool parse_region(parser *p, arg_list *args, ir_region **out);

// function.c
// All that follows the name `func.func`.
bool parse_function(parser *p, bool is_generic);
// What stands before and after the one region of a function or a module in generic form.
bool parse_generic_head(parser *p, attribute_list *attributes);
bool parse_generic_tail(parser *p, attribute_list *attributes);

#endif
