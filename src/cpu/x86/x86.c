// The back end's pipeline, and the frame of a function.
//
// A frame is aligned to 64. From the stack pointer up, it holds the area that KIR_STACK addresses,
// the spill slots, and the stack pointer to return to. Its size is known last, so a function's
// prologue stands after its body and jumps back to it.
#include "cpu/x86/x86.h"

#include "cpu/x86/emit.h"

enum { PAGE = 4096, USUAL_INSN_SIZE = 10 };

static const uint8_t preserved[] = {X86_RBX, X86_RBP, 12, 13, 14, 15};

static void emit_epilogue(x86_emitter *e, int32_t frame_size) {
  for (int i = 0; i < e->returns.count; i++) x86_link(&e->as, e->returns.items[i], e->as.code.size);
  e->returns.count = 0;
  x86_emit_bare(&e->as, X86_VZEROUPPER);
  x86_load(e, X86_RSP, x86_memory(X86_RSP, frame_size), 8);
  for (size_t i = COUNT_OF(preserved); i-- > 0;)
    x86_emit_imm(&e->as, X86_POP, 4, x86_register(preserved[i]), 0);
  x86_emit_bare(&e->as, X86_RET);
}

// Touches every page on the way down, so as not to step over the stack's guard page.
static void emit_prologue(x86_emitter *e, int32_t frame_size) {
  x86_operand rsp = x86_register(X86_RSP);
  for (size_t i = 0; i < COUNT_OF(preserved); i++)
    x86_emit_imm(&e->as, X86_PUSH, 4, x86_register(preserved[i]), 0);
  x86_load(e, X86_RAX, rsp, 8);
  x86_emit_imm(&e->as, X86_PUSH, 4, x86_register(X86_RAX), 0);
  x86_emit_imm(&e->as, X86_AND_IMM, 8, rsp, -FRAME_ALIGNMENT);
  x86_emit_imm(&e->as, X86_SUB_IMM, 8, rsp, FRAME_ALIGNMENT);
  for (int32_t left = frame_size;; left -= PAGE) {
    x86_store(e, x86_memory(X86_RSP, 0), X86_RAX, 8);
    if (left <= 0) break;
    x86_emit_imm(&e->as, X86_SUB_IMM, 8, rsp, min_i64(left, PAGE));
  }
}

static hlorun_status emit_function(x86_emitter *e, const kir_program *program,
                                   const kir_function *function, arena *scratch, size_t *out_entry,
                                   hlorun_error *err) {
  mir_machine machine = x86_machine(e->has_avx512);
  mir_function mir;
  if (!x86_select(program, function, e->has_avx512, &e->as, scratch, &mir))
    return FAIL_NO_MEMORY(err);
  e->insns = mir.items;
  size_t body = e->as.code.size;
  int32_t frame_size = 0;
  TRY(mir_emit_body(&mir, &machine, e, function->stack_size, scratch, &frame_size, err));
  emit_epilogue(e, frame_size);
  *out_entry = e->as.code.size;
  emit_prologue(e, frame_size);
  x86_jump_back(&e->as, X86_UNCONDITIONAL, body);
  x86_emit_patches(e);
  return HLORUN_OK;
}

static hlorun_status emit_program(x86_emitter *e, const kir_program *program, kir_code *out,
                                  hlorun_error *err) {
  size_t *entries = ARENA_ARRAY(e->as.memory, size_t, program->function_count);
  if (!entries) return FAIL_NO_MEMORY(err);
  size_t insn_count = 0;
  for (int i = 0; i < program->function_count; i++)
    insn_count += (size_t)program->functions[i].count;
  assembler_reserve(&e->as, insn_count * USUAL_INSN_SIZE);
  size_t to_entry = x86_jump_ahead(&e->as, X86_UNCONDITIONAL);
  for (int i = 0; i < program->function_count; i++) {
    arena scratch = {.allocator = e->as.memory->allocator};
    hlorun_status status =
        emit_function(e, program, &program->functions[i], &scratch, &entries[i], err);
    arena_free(&scratch);
    TRY(status);
  }
  x86_emit_patch_routine(e);
  x86_link(&e->as, to_entry, entries[0]);
  for (int i = 0; i < e->function_references.count; i++) {
    mir_function_reference use = e->function_references.items[i];
    x86_link(&e->as, use.reference, entries[use.function]);
  }
  return x86_finish(&e->as, out, err);
}

static bool is_avx512(const kir_target *target) { return target->vector_bytes == 64; }

static hlorun_status generate(const kir_target *target, const kir_program *program,
                              const hlorun_allocator *allocator, kir_code *out, hlorun_error *err) {
  arena memory = {.allocator = allocator};
  x86_emitter e = {.as.memory = &memory, .has_avx512 = is_avx512(target)};
  hlorun_status status = emit_program(&e, program, out, err);
  arena_free(&memory);
  return status;
}

static bool has_op(const kir_target *target, kir_op op, kir_type result, kir_type operand) {
  return x86_has_op(is_avx512(target), op, result, operand);
}

kir_target x86_target(x86_processor processor) {
  return (kir_target){.name = processor.has_avx512 ? "avx512" : "avx2",
                      .vector_bytes = processor.has_avx512 ? 64 : 32,
                      .vector_registers = processor.has_avx512 ? 32 : 16,
                      .l1_bytes = processor.l1_bytes,
                      .l2_bytes = processor.l2_bytes,
                      .streams = true,
                      .has_op = has_op,
                      .generate = generate};
}
