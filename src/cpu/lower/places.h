// Buffer planning: gives each stored value its memory, in place where that is safe.
#ifndef HLORUN_CPU_LOWER_PLACES_H
#define HLORUN_CPU_LOWER_PLACES_H

#include "cpu/lower/lowering.h"

kir_value place_address(const lowering *l, place p);
kir_value value_address(const lowering *l, const ir_value *value);

place take_temporary(lowering *l, int64_t bytes);
static inline place take_scratch(lowering *l, scratch_need need) {
  return take_temporary(l, need.shared + need.per_worker * l->e.threads);
}
void release_place(lowering *l, place *p);
static inline place borrowed(place p) { return (place){p.base, p.offset, p.indirect, 0, NULL}; }

// Finds memory for result `i`, and gives its address. If the step updates an operand, the memory
// starts with that operand's contents; that of a case has the value as its `previous`.
kir_value place_result(lowering *l, const plan_step *step, int i);

// The addresses of the step's operands, and then of its results. NULL if memory runs out.
kir_value *place_all(lowering *l, const plan_step *step);

// Asks that a result of the block, and the values that it is an update of, be built at `home`.
void suggest_home(lowering *l, const plan_block *block, const ir_value *result, place home);
// False if building the result would overwrite `previous`, an argument of the block, too early.
bool can_build_over(const lowering *l, const plan_block *block, const ir_value *result,
                    const plan_value *previous);

// These do nothing where the contents are at `to` already.
void write_value(lowering *l, place to, const ir_value *value);
void copy_unless_same(lowering *l, kir_value to, kir_value from, int64_t bytes);

#endif
