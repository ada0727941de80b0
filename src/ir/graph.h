// The graph IR: functions made of ops in SSA form, with StableHLO's meaning.
//
// A region is one block: arguments, ops in execution order, and the values that it returns. It may
// use the values of the regions around it. Only the constructors of ir/build.h make ops, and they
// check each one, so a graph that exists is valid. A finished module is never changed: passes
// write a new one.
#ifndef HLORUN_IR_GRAPH_H
#define HLORUN_IR_GRAPH_H

#include "base/error.h"
#include "ir/exported.h"
#include "ir/ops.h"
#include "ir/type.h"

typedef struct ir_op ir_op;
typedef struct ir_function ir_function;

typedef struct ir_loc {
  source_loc text;     // in the program file
  const char *origin;  // in the exporter's source, such as "model.py:12 (jit(f)/add)"; or NULL
} ir_loc;

typedef struct ir_value {
  const ir_type *type;
  ir_op *op;  // NULL for a region's argument
  int index;  // among the op's results or the region's arguments
  int id;     // unique in the module and below its value_count: the key of side tables
} ir_value;

typedef struct ir_region {
  int arg_count, result_count;
  ir_value **args, **results;
  ir_op *first, *last;
} ir_region;

struct ir_op {
  ir_opcode opcode;
  int operand_count, result_count, region_count;
  ir_value **operands, **results;
  ir_region **regions;
  ir_attrs attrs;
  ir_loc loc;
  ir_op *previous, *next;
};

// What a specialization must know of an argument. Each includes those before it.
typedef enum { IR_UNCONSTRAINED, IR_BY_RANK, IR_BY_SHAPE, IR_BY_VALUE } ir_constraint;

const char *ir_constraint_name(ir_constraint constraint);  // as rt.constraint spells it

typedef struct ir_arg_info {
  const char *name;             // or NULL
  int aliased_result;           // from tf.aliasing_output; or -1
  bool donated;                 // it has an aliased result, or jax.buffer_donor
  const char *global_constant;  // from jax.global_constant; or NULL
  ir_constraint constraint;     // from rt.constraint
  const ir_attr *others;        // a dictionary of its other attributes; or NULL
} ir_arg_info;

struct ir_function {
  const char *name;
  bool is_public;
  int index;  // in the module
  ir_region *body;
  ir_arg_info *arg_info;          // one for each argument
  const char **result_names;      // one for each result, each possibly NULL
  const ir_attr **result_others;  // the same, for the dictionaries of their other attributes
  const ir_attr *others;          // a dictionary of the function's other attributes; or NULL
  ir_loc loc;
};

// Start with `ir_module m = {.memory = {.allocator = hooks}}`, and end with arena_free(&m.memory).
typedef struct ir_module {
  arena memory;
  const char *name;  // or NULL
  LIST(ir_function *) functions;
  int value_count;
  const ir_exported *exported;  // or NULL; only in a module as it was read
  const ir_attr *others;        // a dictionary, with mhlo.num_replicas and the like; or NULL
  // An array, or NULL, of the ops beside the functions, such as sdy.mesh: each is a dictionary of
  // the op's attributes that has the op's name.
  const ir_attr *declarations;
} ir_module;

ir_function *ir_find_function(const ir_module *module, const char *name);  // or NULL

// Makes `to` refer to the name, attributes and declarations of `from`.
void ir_share_module_attributes(ir_module *to, const ir_module *from);

// These move an op into and out of a region's list.
void ir_link_last(ir_region *region, ir_op *op);
void ir_unlink(ir_region *region, const ir_op *op);

// The index of the region that a `case` or an `if` runs, for a value of its operand.
int ir_taken_branch(const ir_op *op, int64_t selector);

bool ir_any_tuple(int count, ir_value *const *values);

// A custom call's attributes for its handler: a dictionary, a string, or NULL.
const ir_attr *ir_backend_config(const ir_op *op);

static inline bool ir_is(const ir_value *value, ir_opcode opcode) {
  return value->op && value->op->opcode == opcode;
}

#endif
