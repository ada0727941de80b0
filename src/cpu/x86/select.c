// Selection's walk over a function, with its sources, calls and control flow.
#include "cpu/x86/select.h"

#include <string.h>

// A loop or a branch that is open.
typedef struct construct {
  kir_value start;  // its FOR, LOOP or IF
  kir_value first_yield;
  mir_value first_phi;  // a FOR's index is the last
  int phi_count;
} construct;

typedef struct walk {
  selector s;
  LIST(construct) open;
  LIST(kir_value) delayed_loads;
  LIST(mir_insn) run;  // held back until all that it needs has been added
} walk;

static void hold(walk *w, mir_insn insn) { (void)LIST_PUSH(w->s.scratch, &w->run, insn); }

// Adds the run and the instruction that ends it, and starts a new block at `at`.
static mir_value end_block(walk *w, kir_value at, mir_insn last) {
  for (int i = 0; i < w->run.count; i++) x86_add(&w->s, &w->run.items[i]);
  w->run.count = 0;
  mir_value result = x86_add(&w->s, &last);
  w->s.block_start = at;
  w->s.out_block_start = (mir_value)w->s.out->count;
  return result;
}

static mir_insn branch(mir_kind kind, condition test) {
  return (mir_insn){.kind = kind, .condition = test.code, .in = {test.flags}};
}

static condition negated(condition test) { return (condition){test.flags, test.code ^ 1}; }

static kir_value first_of_run(const selector *s, kir_value end, kir_op op) {
  while (s->insns[end - 1].op == op) end--;
  return end;
}

static mir_insn shaped_like(const selector *s, mir_kind kind, kir_type type, int mask_width) {
  mir_insn insn = {.kind = kind, .bank = MIR_VECTOR, .size = (uint8_t)byte_size(type)};
  if (type.element == KIR_VOID) return (mir_insn){.kind = kind};
  if (mask_width && s->has_avx512) return (mir_insn){.kind = kind, .bank = MIR_MASK, .size = 4};
  if (mask_width)
    insn.size = (uint8_t)(mask_width * type.lanes);
  else if (is_general(type))
    insn.bank = MIR_GENERAL;
  return insn;
}

// The value of `source`, in the form that the kernel value `phi` has.
static mir_value in_form_of(selector *s, kir_value phi, kir_value source) {
  if (type_of(s, source).element != KIR_BOOL) return s->values[source];
  return x86_bool_as(s, source, s->mask_widths[phi]);
}

// `v` is a PHI, or a YIELD of a first branch.
static void hold_phi(walk *w, kir_value v) {
  selector *s = &w->s;
  kir_value source = s->insns[v].a;
  kir_type type = type_of(s, source);
  s->mask_widths[v] = type.lanes > 1 ? s->mask_widths[source] : 0;
  mir_insn phi = shaped_like(s, MIR_PHI, type, s->mask_widths[v]);
  phi.in[0] = in_form_of(s, v, source);
  hold(w, phi);
}

static void hold_next(walk *w, const construct *c, int number, mir_value source) {
  mir_value phi = c->first_phi + (mir_value)number;
  if (source != phi && source >= c->first_phi && source < c->first_phi + (mir_value)c->phi_count) {
    const mir_insn *old = insn_of(&w->s, source);
    source = x86_add(&w->s, &(mir_insn){.kind = MIR_OPERATION,
                                        .bank = old->bank,
                                        .size = old->size,
                                        .tied_operands = 1,
                                        .opcode = X86_COPY,
                                        .in = {source}});
  }
  hold(w, (mir_insn){.kind = MIR_NEXT, .in = {source}, .imm = phi});
}

static void end_phis(walk *w, construct *c, kir_value at, mir_insn last) {
  c->first_phi = (mir_value)w->s.out->count;
  c->phi_count = w->run.count;
  end_block(w, at, last);
}

static void begin_loop(walk *w, kir_value at) {
  selector *s = &w->s;
  const kir_insn *insn = &s->insns[at];
  kir_value end = at + 1;
  for (; s->insns[end].op == KIR_PHI; end++) hold_phi(w, end);
  mir_insn loop = {.kind = MIR_LOOP, .condition = MIR_NEVER};
  if (insn->op == KIR_FOR) {
    hold(w,
         (mir_insn){.kind = MIR_PHI, .bank = MIR_GENERAL, .size = 8, .in = {s->values[insn->a]}});
    bool is_entered = is_constant(s, insn->a) && is_constant(s, insn->b) &&
                      s->insns[insn->a].imm < s->insns[insn->b].imm;
    if (!is_entered) loop = branch(MIR_LOOP, x86_compare_integers(s, insn->a, insn->b, KIR_GE));
  }
  construct c = {.start = at};
  end_phis(w, &c, at, loop);
  if (s->scratch->failed) return;
  for (kir_value phi = at + 1; phi < end; phi++) s->values[phi] = c.first_phi + (phi - at - 1);
  if (insn->op == KIR_FOR) s->values[at] = c.first_phi + (mir_value)c.phi_count - 1;
  (void)LIST_PUSH(s->scratch, &w->open, c);
}

static mir_insn step_index(walk *w, const construct *c) {
  selector *s = &w->s;
  const kir_insn *insn = &s->insns[c->start];
  mir_value index = s->values[c->start];
  if (insn->imm <= INT32_MAX)
    index = x86_general(s, X86_ADD_IMM, 8, index, 0, insn->imm);
  else
    index = x86_general(s, X86_ADD, 8, index,
                        x86_constant(s, X86_INTEGER, MIR_GENERAL, 8, insn->imm), 0);
  s->values[c->start] = index;
  hold_next(w, c, c->phi_count - 1, index);
  return branch(MIR_END_LOOP, x86_compare_integers(s, c->start, insn->b, KIR_LT));
}

static void end_loop(walk *w, const construct *c, kir_value at) {
  selector *s = &w->s;
  for (kir_value next = first_of_run(s, at, KIR_NEXT); next < at; next++) {
    const kir_insn *insn = &s->insns[next];
    hold_next(w, c, (int)(insn->a - c->start - 1), in_form_of(s, insn->a, insn->b));
  }
  mir_insn forever = {.kind = MIR_END_LOOP, .condition = MIR_ALWAYS};
  end_block(w, at, s->insns[c->start].op == KIR_FOR ? step_index(w, c) : forever);
}

static void begin_else(walk *w, construct *c, kir_value at) {
  if (w->s.insns[at + 1].op == KIR_END_IF) return;
  c->first_yield = first_of_run(&w->s, at, KIR_YIELD);
  for (kir_value yield = c->first_yield; yield < at; yield++) hold_phi(w, yield);
  end_phis(w, c, at, (mir_insn){.kind = MIR_ELSE});
}

static void end_if(walk *w, const construct *c, kir_value at) {
  selector *s = &w->s;
  for (int i = 0; i < c->phi_count; i++) {
    kir_value first = c->first_yield + (kir_value)i;
    kir_value second = at - (kir_value)(c->phi_count - i);
    kir_value result = at + 1 + (kir_value)i;
    hold_next(w, c, i, in_form_of(s, first, s->insns[second].a));
    s->values[result] = c->first_phi + (mir_value)i;
    s->mask_widths[result] = s->mask_widths[first];
  }
  end_block(w, at, (mir_insn){.kind = MIR_END_IF});
}

static const uint8_t integer_arguments[] = {X86_RDI, X86_RSI, X86_RDX, X86_RCX, X86_R8, X86_R9};

static mir_value call(walk *w, kir_value at) {
  selector *s = &w->s;
  size_t integers = 0;
  int floats = 0;
  for (kir_value arg = first_of_run(s, at, KIR_ARG); arg < at; arg++) {
    kir_value source = s->insns[arg].a;
    int reg = is_general(type_of(s, source))
                  ? integer_arguments[integers++ % COUNT_OF(integer_arguments)]
                  : X86_FIRST_VECTOR + floats++;
    hold(w, (mir_insn){.kind = MIR_ARGUMENT, .in = {s->values[source]}, .imm = reg});
  }
  mir_insn insn = shaped_like(s, MIR_CALL, type_of(s, at), 0);
  insn.opcode = X86_CALL;
  insn.imm = (int64_t)(uintptr_t)s->program->externals[s->insns[at].imm].address;
  return end_block(w, at, insn);
}

static mir_value integer(selector *s, int size, const void *bytes) {
  int64_t value = 0;
  memcpy(&value, bytes, (size_t)size);
  return x86_constant(s, X86_INTEGER, MIR_GENERAL, size, value);
}

static mir_value source(selector *s, const kir_insn *insn) {
  int size = byte_size(insn->type);
  switch (insn->op) {
    case KIR_CONST:
      if (is_general(insn->type)) return integer(s, size, &insn->imm);
      return x86_repeated(s, size, element_size(insn->type), insn->imm);
    case KIR_LANES:
      if (is_general(insn->type)) return integer(s, size, s->program->pool + insn->imm);
      return x86_pooled(s, s->program->pool + insn->imm, size);
    case KIR_DATA: return integer(s, size, &s->program->data[insn->imm].bytes);
    case KIR_STACK: return x86_constant(s, X86_STACK_ADDRESS, MIR_GENERAL, 8, insn->imm);
    case KIR_FUNCTION: return x86_constant(s, X86_FUNCTION_ADDRESS, MIR_GENERAL, 8, insn->imm);
    default:
      return x86_add(s, &(mir_insn){.kind = MIR_PARAMETER,
                                    .bank = MIR_GENERAL,
                                    .size = 8,
                                    .imm = integer_arguments[insn->imm]});
  }
}

static mir_value pure(selector *s, kir_value at) {
  const kir_insn *insn = &s->insns[at];
  if (insn->type.element == KIR_BOOL) return x86_select_bool(s, at);
  if (insn->op <= KIR_FUNCTION) return source(s, insn);
  if (insn->op <= KIR_AND_NOT)
    return is_general(insn->type) ? x86_select_integer(s, insn) : x86_select_vector(s, insn);
  switch (insn->op) {
    case KIR_SELECT:
    case KIR_MASK_BITS:
    case KIR_PATCH: return x86_select_choice(s, insn);
    case KIR_SPLAT:
    case KIR_EXTRACT:
    case KIR_CONCAT: return x86_select_lanes(s, insn);
    case KIR_SHUFFLE: return x86_select_shuffle(s, insn);
    default: return x86_select_conversion(s, insn);
  }
}

static void load_if_delayed(selector *s, kir_value v) {
  if (!s->values[v] && s->insns[v].op == KIR_LOAD)
    s->values[v] = x86_select_memory(s, &s->insns[v]);
}

// A load waits for its first use, so as not to hold a register, but not past a store, a call or
// control flow.
static void load_what_is_due(walk *w, const kir_insn *insn) {
  if (w->delayed_loads.count == 0) return;
  load_if_delayed(&w->s, insn->a);
  load_if_delayed(&w->s, insn->b);
  load_if_delayed(&w->s, insn->c);
  if (insn->op <= KIR_LOAD || insn->op == KIR_PREFETCH || insn->op == KIR_PATCH) return;
  for (int i = 0; i < w->delayed_loads.count; i++)
    load_if_delayed(&w->s, w->delayed_loads.items[i]);
  w->delayed_loads.count = 0;
}

static void translate(walk *w, kir_value at) {
  selector *s = &w->s;
  const kir_insn *insn = &s->insns[at];
  load_what_is_due(w, insn);
  switch (insn->op) {
    case KIR_NOP:
    case KIR_ARG:
    case KIR_PHI:
    case KIR_NEXT:
    case KIR_YIELD:
    case KIR_RESULT: break;
    case KIR_LOAD: (void)LIST_PUSH(s->scratch, &w->delayed_loads, at); break;
    case KIR_STORE:
    case KIR_PREFETCH: s->values[at] = x86_select_memory(s, insn); break;
    case KIR_CALL: s->values[at] = call(w, at); break;
    case KIR_RETURN:
      x86_add(s, &(mir_insn){.kind = MIR_OPERATION,
                             .flags = MIR_HAS_EFFECT,
                             .opcode = X86_RETURN,
                             .in = {s->values[insn->a]}});
      break;
    case KIR_FOR:
    case KIR_LOOP: begin_loop(w, at); break;
    case KIR_WHILE:
      end_block(w, at, branch(MIR_EXIT, negated(x86_condition_of(s, insn->a))));
      break;
    case KIR_END_LOOP: end_loop(w, &w->open.items[--w->open.count], at); break;
    case KIR_IF:
      end_block(w, at, branch(MIR_IF, negated(x86_condition_of(s, insn->a))));
      (void)LIST_PUSH(s->scratch, &w->open, (construct){.start = at});
      break;
    case KIR_ELSE: begin_else(w, &w->open.items[w->open.count - 1], at); break;
    case KIR_END_IF: end_if(w, &w->open.items[--w->open.count], at); break;
    default: s->values[at] = pure(s, at); break;
  }
}

bool x86_select(const kir_program *program, const kir_function *function, bool has_avx512,
                x86_assembler *as, arena *scratch, mir_function *out) {
  walk w = {.s = {.program = program,
                  .insns = function->insns,
                  .has_avx512 = has_avx512,
                  .as = as,
                  .scratch = scratch,
                  .out = out,
                  .values = ARENA_ARRAY(scratch, mir_value, function->count),
                  .mask_widths = ARENA_ARRAY(scratch, uint8_t, function->count),
                  .out_block_start = 1}};
  int capacity = (int)min_i64(function->count * (int64_t)2, INT32_MAX);
  *out = (mir_function){arena_allocate_data(scratch, (size_t)capacity * sizeof(mir_insn)), 0,
                        capacity};
  if (scratch->failed) return false;
  x86_add(&w.s, &(mir_insn){.kind = MIR_NOP});
  for (int at = 1; at < function->count && !scratch->failed; at++) translate(&w, (kir_value)at);
  return !scratch->failed;
}
