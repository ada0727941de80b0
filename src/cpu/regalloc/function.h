// What the functions of all back ends have in common: frames, references and patches.
#ifndef HLORUN_CPU_REGALLOC_FUNCTION_H
#define HLORUN_CPU_REGALLOC_FUNCTION_H

#include "base/error.h"
#include "cpu/regalloc/regalloc.h"

enum { FRAME_ALIGNMENT = 64, PATCH_REQUEST_ROOM = 192 };

// Prunes and emits a function. From the stack pointer up, its frame holds the area that KIR_STACK
// addresses, and then the spill slots. Fails with HLORUN_UNSUPPORTED if that is too much stack.
hlorun_status mir_emit_body(mir_function *function, const mir_machine *machine, void *context,
                            int stack_size, arena *scratch, int32_t *out_frame_size,
                            hlorun_error *err);

typedef struct mir_function_reference {
  size_t reference;
  int function;
} mir_function_reference;

// The rare path of a patch, which is emitted after its function.
typedef struct mir_patch {
  const mir_insn *insn;
  mir_places places;
  size_t jump;
} mir_patch;

// A stub builds this on the stack.
typedef struct patch_request {
  uint8_t values[64], arguments[64];
  uint64_t lanes, lane_size;
  void (*function)(void);
} patch_request;

void patch_lanes(patch_request *request);  // which the stub then calls

#endif
