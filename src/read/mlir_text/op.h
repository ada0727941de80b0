// Reading ops and regions: an op's text is first gathered in an op_text, and then built.
#ifndef HLORUN_READ_MLIR_TEXT_OP_H
#define HLORUN_READ_MLIR_TEXT_OP_H

#include "read/mlir_text/attributes.h"

// How an op in the text relates to the graph's.
typedef enum {
  FORM_PLAIN,
  FORM_RETURN,     // ends a region
  FORM_IDENTITY,   // gives its operand
  FORM_DOT,        // a dot_general with implied dimensions
  FORM_BROADCAST,  // a broadcast_in_dim that adds leading dimensions
  FORM_SQUARE      // a multiply
} op_form;

typedef struct op_kind {
  ir_opcode opcode;  // IR_OPCODE_COUNT for a return or an identity
  op_form form;
} op_kind;

typedef LIST(ir_value *) value_list;
typedef LIST(const char *) position_list;

typedef struct op_text {
  span name;
  op_kind kind;
  value_list operands;
  position_list operand_positions;
  LIST(ir_region *) regions;
  attribute_list attributes;
  type_list operand_types, result_types;
  ir_attrs attrs;
  bool has_attrs;  // the pretty form has filled `attrs` itself
} op_text;

typedef struct region_arg {
  span name;
  const ir_type *type;
  const char *attributes, *location;  // their positions, or NULL
} region_arg;

typedef LIST(region_arg) arg_list;

// op_names.c
bool look_up_op(parser *p, span name, op_kind *out);

// op_syntax.c
// All from the op's name to its types.
bool parse_op(parser *p, op_text *op);

// op_build.c
// Appends the op to the builder's region. `results` lives as long as the text of the op.
bool build_op(parser *p, op_text *op, ir_value *const **results);
// Points each call at its function.
bool resolve_calls(parser *p);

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
