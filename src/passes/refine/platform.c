// A multi-platform module does not name its platforms, so the CPU is told by what it calls.
#include "passes/refine/dynamism.h"
#include "passes/refine/outline.h"

typedef struct scalar {
  bool known;
  int64_t value;
} scalar;

// What one value of the platform index reaches.
typedef struct visit {
  const ir_value *index;
  scalar *scalars;  // by value id
  int platform_count;
  bool calls_cpu, calls_other;
  int foreign_calls;
} visit;

static void note_call(visit *v, const char *target) {
  static const char *const cpu[] = {"lapack_", "cpu_", "xla_ffi_python_cpu", "xla_python_cpu",
                                    "blas_",   "ducc", "dynamic_ducc",       "__cpu$"};
  static const char *const others[] = {"cu_",     "cublas", "cudnn",  "cusolver",       "cusparse",
                                       "hip",     "tpu_",   "mosaic", "triton",         "__gpu$",
                                       "__cudnn", "Eigh",   "Qr",     "LuDecomposition"};
  v->foreign_calls++;
  for (size_t i = 0; i < COUNT_OF(cpu); i++) v->calls_cpu |= after_prefix(target, cpu[i]) != NULL;
  for (size_t i = 0; i < COUNT_OF(others); i++)
    v->calls_other |= after_prefix(target, others[i]) != NULL;
}

static void visit_region(visit *v, const ir_region *region);

static bool visit_chosen_branch(visit *v, const ir_op *op) {
  CHECK(op->opcode == IR_CASE || op->opcode == IR_IF);
  const ir_value *selector = op->operands[0];
  CHECK(v->scalars[selector->id].known);
  int index = ir_taken_branch(op, v->scalars[selector->id].value);
  if (ir_is(selector, IR_CONVERT)) selector = selector->op->operands[0];
  if (selector == v->index) v->platform_count = (int)max_i64(v->platform_count, op->region_count);
  visit_region(v, op->regions[index]);
  for (int i = 0; i < op->result_count; i++)
    v->scalars[op->results[i]->id] = v->scalars[op->regions[index]->results[i]->id];
  return true;
}

static void visit_region(visit *v, const ir_region *region) {
  for (const ir_op *op = region->first; op; op = op->next) {
    if (visit_chosen_branch(v, op)) continue;
    for (int i = 0; i < op->region_count; i++) visit_region(v, op->regions[i]);
    if (op->opcode == IR_CUSTOM_CALL && call_role_of(op) == CALL_FOREIGN)
      note_call(v, op->attrs.call.name);
    int64_t operands[3] = {0}, value = 0;
    bool known = op->operand_count <= 3;
    for (int i = 0; known && i < op->operand_count; i++) {
      known = v->scalars[op->operands[i]->id].known;
      operands[i] = v->scalars[op->operands[i]->id].value;
    }
    if (known && scalar_evaluate(op, operands, &value))
      v->scalars[op->results[0]->id] = (scalar){true, value};
  }
}

static bool is_likelier(const visit *a, const visit *b) {
  if (a->calls_other != b->calls_other) return b->calls_other;
  if (a->calls_cpu != b->calls_cpu) return a->calls_cpu;
  return a->foreign_calls < b->foreign_calls;
}

int64_t find_cpu_platform(outline *o, const ir_value *index) {
  enum { MAX_PLATFORMS = 16 };
  scalar *scalars = translator_allocate(&o->t, o->module.value_count, sizeof *scalars);
  visit best = {0};
  int chosen = 0;
  for (int platform = 0, count = 1; scalars && platform < count; platform++) {
    memset(scalars, 0, (size_t)o->module.value_count * sizeof *scalars);
    scalars[index->id] = (scalar){true, platform};
    visit v = {.index = index, .scalars = scalars, .platform_count = count};
    visit_region(&v, o->body);
    count = (int)min_i64(v.platform_count, MAX_PLATFORMS);
    if (platform > 0 && !is_likelier(&v, &best)) continue;
    best = v;
    chosen = platform;
  }
  return chosen;
}
