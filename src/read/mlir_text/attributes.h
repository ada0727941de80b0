// Attributes: noting where they are, and reading their values. To read one, move the cursor to its
// position; whoever is reading the op or the function puts the cursor back afterwards.
#ifndef HLORUN_READ_MLIR_TEXT_ATTRIBUTES_H
#define HLORUN_READ_MLIR_TEXT_ATTRIBUTES_H

#include "read/mlir_text/parser.h"

typedef struct attribute {
  span name;
  const char *value;  // its position, past any alias
} attribute;

typedef LIST(attribute) attribute_list;

typedef struct attribute_alias {
  const char *value;
  struct location *location;  // once it has been read as one
} attribute_alias;

bool parse_attribute_alias(parser *p);
bool skip_attribute(parser *p);
// Notes that the value of `name` stands at the cursor, and skips its first term.
bool note_term(parser *p, attribute_list *list, const char *name);
// `name = value` entries up to `close`, whose opening bracket has been read.
bool parse_entries(parser *p, char close, attribute_list *list);
// Each of these may be absent.
bool parse_dictionary(parser *p, attribute_list *list);          // {...}
bool parse_keyword_dictionary(parser *p, attribute_list *list);  // attributes {...}
bool parse_properties(parser *p, attribute_list *list);          // <{...}>

const char *find_attribute(const attribute_list *list, const char *name);  // or NULL
// Moves the cursor to the value of `name`, if there is one.
bool accept_attribute(parser *p, const attribute_list *list, const char *name);

// fields.c
// Fills `attrs` from the op's attributes. A convolution's must point to cleared memory. A function
// is only named, in `callee`. `op_at` is the place for what is missing.
bool read_fields(parser *p, const char *op_at, ir_opcode opcode, attribute_list *list,
                 ir_attrs *attrs, span *callee);
bool parse_integers(parser *p, ir_ints *out);
bool parse_bool(parser *p, bool *out);
// The NAME of `#stablehlo<kind NAME>`, `"NAME"` or `NAME`.
bool parse_enumerator(parser *p, span *out);

// dense.c
typedef struct dense_value {
  const ir_type *type;
  const void *data;
  bool splat;
  span resource;  // if it has a start, `data` is a stand-in for the resource of this name
} dense_value;

// `dense<...> : type`, with the data in `memory`.
bool parse_dense(parser *p, arena *memory, dense_value *out);
bool parse_resource_section(parser *p);  // after "{-#"
bool resolve_resources(parser *p);

// number.c
// One element of any type.
bool parse_element(parser *p, hlorun_dtype dtype, void *element);

#endif
