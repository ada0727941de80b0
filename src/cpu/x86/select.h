// Instruction selection, shared by its parts. It may add instructions that end up unused: pruning
// drops them, and folds loads.
#ifndef HLORUN_CPU_X86_SELECT_H
#define HLORUN_CPU_X86_SELECT_H

#include "cpu/x86/machine.h"

enum { RECENT_INSNS = 256 };

// A scalar integer is in a general register, with any bits above its width. Other numbers are in
// vector registers, with any bits past their lanes. A BOOL is a flag, 0 or 1 in a general register,
// or a mask: a mask register with AVX-512, else a vector whose lanes are all ones or all zeros.
typedef struct selector {
  const kir_program *program;
  const kir_insn *insns;
  bool has_avx512;
  x86_assembler *as;
  arena *scratch;
  mir_function *out;
  mir_value *values;      // for each kernel value
  uint8_t *mask_widths;   // for each BOOL: the bytes of a lane of its mask, or 0 for a flag
  kir_value block_start;  // of the straight-line code that is being translated
  mir_value out_block_start;
  mir_value recent[RECENT_INSNS];  // shared instructions, by hash
} selector;

// The processor's flags, and the condition on them.
typedef struct condition {
  mir_value flags;
  x86_condition code;
} condition;

static inline kir_type type_of(const selector *s, kir_value v) { return s->insns[v].type; }
static inline int element_size(kir_type type) { return kir_element_size(type.element); }
static inline int byte_size(kir_type type) { return element_size(type) * type.lanes; }
static inline bool is_general(kir_type type) {
  return type.lanes == 1 && !kir_is_float(type.element);
}
static inline bool is_constant(const selector *s, kir_value v) {
  return s->insns[v].op == KIR_CONST;
}
static inline mir_insn *insn_of(const selector *s, mir_value v) { return &s->out->items[v]; }

// build.c. All give 0 once memory has run out.
mir_value x86_add(selector *s, const mir_insn *insn);
// An operation with a result of `size` bytes, and what the op table says of its operands.
mir_insn x86_describe(x86_op op, mir_bank bank, int size, int width, mir_value a, mir_value b);
mir_value x86_general(selector *s, x86_op op, int width, mir_value a, mir_value b, int64_t imm);
mir_value x86_vector(selector *s, x86_op op, int size, mir_value a, mir_value b, int64_t imm);
// An op whose result is not as wide as the instruction.
mir_value x86_operation(selector *s, x86_op op, mir_bank bank, int size, int width, mir_value a,
                        mir_value b, int64_t imm);
// The same, but reuses an equal instruction of this block.
mir_value x86_shared(selector *s, x86_op op, int size, int width, mir_value a, mir_value b,
                     int64_t imm);
mir_value x86_add_or_reuse(selector *s, const mir_insn *insn);
mir_value x86_constant(selector *s, int opcode, mir_bank bank, int size, int64_t imm);
mir_value x86_repeated(selector *s, int size, int lane_size, int64_t bits);
mir_value x86_pooled(selector *s, const void *bytes, int size);
// True if `v` is a constant that fits an instruction.
bool x86_immediate(const selector *s, kir_value v, int64_t *out);

// select_scalar.c and select_vector.c: the ops from ADD to AND_NOT, but for BOOL.
mir_value x86_select_integer(selector *s, const kir_insn *insn);
mir_value x86_select_vector(selector *s, const kir_insn *insn);

// select_convert.c
mir_value x86_select_conversion(selector *s, const kir_insn *insn);
mir_value x86_low_dwords(selector *s, mir_value qwords, int lanes);
// The low `size` bytes of each dword, side by side.
mir_value x86_pack_dwords(selector *s, mir_value dwords, int lanes, int size);

// select_lanes.c
mir_value x86_select_lanes(selector *s, const kir_insn *insn);  // SPLAT, EXTRACT and CONCAT
mir_value x86_to_vector(selector *s, mir_value general, int size);
mir_value x86_to_general(selector *s, mir_value vector, int size);
mir_value x86_extract(selector *s, mir_value v, int size, int offset, int part_size);
mir_value x86_concat(selector *s, mir_value low, mir_value high, int part_size);

mir_value x86_select_shuffle(selector *s, const kir_insn *insn);
mir_value x86_select_memory(selector *s, const kir_insn *insn);  // LOAD, STORE and PREFETCH

// select_mask.c
mir_value x86_select_bool(selector *s, kir_value v);             // any pure op that gives a BOOL
mir_value x86_select_choice(selector *s, const kir_insn *insn);  // SELECT, MASK_BITS and PATCH
mir_value x86_conditional(selector *s, mir_insn insn, condition test);
mir_value x86_bool_as(selector *s, kir_value v, int mask_width);  // a flag for a width of 0
condition x86_condition_of(selector *s, kir_value v);
condition x86_compare_integers(selector *s, kir_value a, kir_value b, kir_condition how);

#endif
