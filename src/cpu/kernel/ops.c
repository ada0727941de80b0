// The table of kernel ops.
#include "cpu/kernel/kir.h"

#define AS_INFO(id, operands, pure) [KIR_##id] = {#id, operands},
static const struct {
  const char *name;
  int operand_count;
} op_table[KIR_OP_COUNT] = {KIR_OPS(AS_INFO)};

const char *kir_op_name(kir_op op) { return op_table[op].name; }
int kir_operand_count(kir_op op) { return op_table[op].operand_count; }
