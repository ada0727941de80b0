// Ops are written in the generic form, which follows from the op table alone and which every
// version of MLIR reads.
#include "ir/print.h"

#include "ir/print_attrs.h"

typedef struct {
  text_buffer *out;
  int *numbers;  // of the values in the text, by id; each function counts from 0
  int value_count, arg_count;
} printer;

static void append_piece(void *out, const char *text) { text_append(out, text); }

void ir_print_type(text_buffer *out, const ir_type *type) {
  ir_type_spell(type, append_piece, out);
}

static void print_values(printer *p, int count, ir_value *const *values) {
  for (int i = 0; i < count; i++)
    text_printf(p->out, "%s%%%s%d", i ? ", " : "", values[i]->op ? "" : "arg",
                p->numbers[values[i]->id]);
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
  if (info->aliased_result >= 0) {
    text_printf(p->out, " {tf.aliasing_output = %d : i32}", info->aliased_result);
  } else if (info->donated) {
    text_append(p->out, " {jax.buffer_donor = true}");
  }
  print_location(p, info->name);
}

static void print_args(printer *p, const ir_region *region, const ir_arg_info *info) {
  text_append(p->out, "(");
  for (int i = 0; i < region->arg_count; i++) {
    p->numbers[region->args[i]->id] = p->arg_count;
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
    print_block(p, op->regions[i], "stablehlo.return", indent);
  }
  if (op->region_count > 0) text_append(p->out, ")");
}

static void print_op(printer *p, const ir_op *op, int indent) {
  for (int i = 0; i < op->result_count; i++) p->numbers[op->results[i]->id] = p->value_count++;
  text_printf(p->out, "%*s", indent, "");
  print_values(p, op->result_count, op->results);
  text_printf(p->out, "%s\"%s.%s\"(", op->result_count ? " = " : "", ir_opcode_dialect(op->opcode),
              ir_opcode_name(op->opcode));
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
    if (!function->result_names[i]) continue;
    text_append(p->out, " {jax.result_info = ");
    print_quoted(p->out, function->result_names[i]);
    text_append(p->out, "}");
  }
  text_append(p->out, ") {\n");
  print_block(p, body, "return", 2);
  print_location(p, function->loc.origin);
  text_append(p->out, "\n");
}

void ir_print_module(text_buffer *out, const ir_module *module) {
  printer p = {
      .out = out,
      .numbers = memory_allocate_zeroed(out->allocator, (size_t)module->value_count, sizeof(int))};
  if (!p.numbers) {
    out->failed = true;
    return;
  }
  text_append(out, "module ");
  if (module->name) print_symbol(out, module->name);
  text_append(out, module->name ? " {\n" : "{\n");
  for (int i = 0; i < module->functions.count; i++) print_function(&p, module->functions.items[i]);
  text_append(out, "}\n");
  memory_release(out->allocator, p.numbers);
}
