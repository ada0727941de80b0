// Ops are written in the generic form, which follows from the op table alone and which every
// version of MLIR reads.
#include "ir/print.h"

#include "ir/print_attrs.h"
#include "ir/print_literal.h"

typedef struct {
  text_buffer *out;
  arena scratch;
  LIST(int) numbers;  // of the values in the text, by id; each function counts from 0
  // A pass's output may name functions of its source. They follow the module's own.
  LIST(const ir_function *) functions;
  int value_count, arg_count;
} printer;

static void append_piece(void *out, const char *text) { text_append(out, text); }

void ir_print_type(text_buffer *out, const ir_type *type) {
  ir_type_spell(type, append_piece, out);
}

static void number_value(printer *p, const ir_value *value, int number) {
  while (!p->out->failed && p->numbers.count <= value->id)
    p->out->failed = !LIST_PUSH(&p->scratch, &p->numbers, 0);
  if (!p->out->failed) p->numbers.items[value->id] = number;
}

static void note_function(printer *p, const ir_function *function) {
  if (function->index < p->functions.count && p->functions.items[function->index] == function)
    return;
  for (int i = 0; i < p->functions.count; i++)
    if (p->functions.items[i] == function) return;
  p->out->failed |= !LIST_PUSH(&p->scratch, &p->functions, function);
}

static void note_callees(printer *p, const ir_op *op) {
  if (op->opcode == IR_CALL || op->opcode == IR_COMPOSITE) note_function(p, op->attrs.call.callee);
  for (int i = 0; op->opcode == IR_CUSTOM_CALL && i < op->attrs.call.computations.count; i++)
    note_function(p, op->attrs.call.computations.items[i]);
}

static void print_values(printer *p, int count, ir_value *const *values) {
  for (int i = 0; !p->out->failed && i < count; i++)
    text_printf(p->out, "%s%%%s%d", i ? ", " : "", values[i]->op ? "" : "arg",
                p->numbers.items[values[i]->id]);
}

static void print_types(printer *p, int count, ir_value *const *values) {
  for (int i = 0; i < count; i++) {
    if (i > 0) text_append(p->out, ", ");
    ir_print_type(p->out, values[i]->type);
  }
}

static void print_location(printer *p, const char *name) {
  if (!name) return;
  text_append(p->out, " loc(");
  print_quoted(p->out, name);
  text_append(p->out, ")");
}

static void print_arg_info(printer *p, const ir_arg_info *info) {
  entry_writer w = {.out = p->out, .opening = " {"};
  if (info->aliased_result >= 0) {
    write_entry(&w, &(ir_attr){.kind = IR_ATTR_INT,
                               .name = "tf.aliasing_output",
                               .dtype = HLORUN_I32,
                               .integer = info->aliased_result});
  } else if (info->donated) {
    write_entry(&w, &(ir_attr){.kind = IR_ATTR_INT,
                               .name = "jax.buffer_donor",
                               .dtype = HLORUN_BOOL,
                               .integer = true});
  }
  write_string(&w, "jax.global_constant", info->global_constant);
  write_string(&w, "rt.constraint", info->constraint ? ir_constraint_name(info->constraint) : NULL);
  end_entries(&w, info->others);
  print_location(p, info->name);
}

static void print_args(printer *p, const ir_region *region, const ir_arg_info *info) {
  text_append(p->out, "(");
  for (int i = 0; i < region->arg_count; i++) {
    number_value(p, region->args[i], p->arg_count);
    text_printf(p->out, "%s%%arg%d: ", i ? ", " : "", p->arg_count++);
    ir_print_type(p->out, region->args[i]->type);
    if (info) print_arg_info(p, &info[i]);
  }
  text_append(p->out, ")");
}

static void print_block(printer *p, const ir_region *region, const char *terminator, int indent);

static void print_regions(printer *p, const ir_op *op, int indent) {
  for (int i = 0; i < op->region_count; i++) {
    text_append(p->out, i ? ", {\n" : " ({\n");
    if (op->regions[i]->arg_count > 0) {
      text_printf(p->out, "%*s^bb0", indent, "");
      print_args(p, op->regions[i], NULL);
      text_append(p->out, ":\n");
    }
    print_block(p, op->regions[i],
                op->opcode == IR_MANUAL_COMPUTATION ? "sdy.return" : "stablehlo.return", indent);
  }
  if (op->region_count > 0) text_append(p->out, ")");
}

static void print_op_name(text_buffer *out, const ir_op *op) {
  if (op->opcode == IR_ANNOTATION || op->opcode == IR_UNSPECIFIED) {
    text_append(out, op->attrs.call.name);
    return;
  }
  text_printf(out, "%s.%s", ir_opcode_dialect(op->opcode), ir_opcode_name(op->opcode));
  if (op->opcode == IR_IMPLICIT_BROADCAST)
    text_printf(out, "_%s", ir_opcode_name(op->attrs.implicit.opcode));
}

static void print_op(printer *p, const ir_op *op, int indent) {
  for (int i = 0; i < op->result_count; i++) number_value(p, op->results[i], p->value_count++);
  note_callees(p, op);
  text_printf(p->out, "%*s", indent, "");
  print_values(p, op->result_count, op->results);
  text_append(p->out, op->result_count ? " = \"" : "\"");
  print_op_name(p->out, op);
  text_append(p->out, "\"(");
  print_values(p, op->operand_count, op->operands);
  text_append(p->out, ")");
  print_regions(p, op, indent);
  print_attrs(p->out, op);
  text_append(p->out, " : (");
  print_types(p, op->operand_count, op->operands);
  text_append(p->out, op->result_count == 1 ? ") -> " : ") -> (");
  print_types(p, op->result_count, op->results);
  if (op->result_count != 1) text_append(p->out, ")");
  print_location(p, op->loc.origin);
  text_append(p->out, "\n");
}

// Up to and with the closing brace, which stands at `indent`.
static void print_block(printer *p, const ir_region *region, const char *terminator, int indent) {
  for (const ir_op *op = region->first; op; op = op->next) print_op(p, op, indent + 2);
  text_printf(p->out, "%*s%s", indent + 2, "", terminator);
  if (region->result_count > 0) {
    text_append(p->out, " ");
    print_values(p, region->result_count, region->results);
    text_append(p->out, " : ");
    print_types(p, region->result_count, region->results);
  }
  text_printf(p->out, "\n%*s}", indent, "");
}

static void print_function(printer *p, const ir_function *function) {
  const ir_region *body = function->body;
  p->value_count = p->arg_count = 0;
  text_append(p->out, function->is_public ? "  func.func public " : "  func.func private ");
  print_symbol(p->out, function->name);
  print_args(p, body, function->arg_info);
  text_append(p->out, " -> (");
  for (int i = 0; i < body->result_count; i++) {
    if (i > 0) text_append(p->out, ", ");
    ir_print_type(p->out, body->results[i]->type);
    entry_writer w = {.out = p->out, .opening = " {"};
    write_string(&w, "jax.result_info", function->result_names[i]);
    end_entries(&w, function->result_others[i]);
  }
  text_append(p->out, ")");
  end_entries(&(entry_writer){.out = p->out, .opening = " attributes {"}, function->others);
  text_append(p->out, " {\n");
  print_block(p, body, "return", 2);
  print_location(p, function->loc.origin);
  text_append(p->out, "\n");
}

static void print_declarations(text_buffer *out, const ir_attr *declarations) {
  for (int i = 0; declarations && i < declarations->count; i++) {
    text_printf(out, "  \"%s\"()", declarations->items[i].name);
    end_entries(&(entry_writer){.out = out, .opening = " {"}, &declarations->items[i]);
    text_append(out, " : () -> ()\n");
  }
}

void ir_print_module(text_buffer *out, const ir_module *module) {
  printer p = {.out = out, .scratch = {.allocator = out->allocator}};
  for (int i = 0; i < module->functions.count; i++)
    out->failed |= !LIST_PUSH(&p.scratch, &p.functions, module->functions.items[i]);
  text_append(out, module->name ? "module " : "module");
  if (module->name) print_symbol(out, module->name);
  end_entries(&(entry_writer){.out = out, .opening = " attributes {"}, module->others);
  text_append(out, " {\n");
  print_declarations(out, module->declarations);
  for (int i = 0; i < p.functions.count; i++) print_function(&p, p.functions.items[i]);
  text_append(out, "}\n");
  arena_free(&p.scratch);
}
