#include "read/call_graph.h"

enum { UNVISITED = 0, IN_PROGRESS = -1 };

typedef struct {
  int *heights;  // for each function, the levels of nesting in and below it
  hlorun_error *err;
} walk;

static hlorun_status measure_region(walk *w, const ir_region *region, int depth, int *height);

static hlorun_status measure_function(walk *w, const ir_function *function, ir_loc caller,
                                      int depth, int *height) {
  int *known = &w->heights[function->index];
  if (*known == IN_PROGRESS)
    return FAIL(w->err, HLORUN_UNSUPPORTED, caller.text,
                "@%s calls itself, directly or not; write the recursion as a while loop",
                function->name);
  *height = *known;
  if (*known != UNVISITED) return HLORUN_OK;
  *known = IN_PROGRESS;
  TRY(measure_region(w, function->body, depth, height));
  *known = *height;
  return HLORUN_OK;
}

static hlorun_status check_depth(walk *w, const ir_op *op, int depth) {
  if (depth <= READ_MAX_NESTING) return HLORUN_OK;
  return FAIL(w->err, HLORUN_UNSUPPORTED, op->loc.text, "calls and regions nest more than %d deep",
              READ_MAX_NESTING);
}

static hlorun_status measure_op(walk *w, const ir_op *op, int depth, int *height) {
  TRY(check_depth(w, op, depth));
  if (op->opcode == IR_CALL || op->opcode == IR_COMPOSITE)
    TRY(measure_function(w, op->attrs.call.callee, op->loc, depth + 1, height));
  for (int i = 0; op->opcode == IR_CUSTOM_CALL && i < op->attrs.call.computations.count; i++) {
    int inner = 0;
    TRY(measure_function(w, op->attrs.call.computations.items[i], op->loc, depth + 1, &inner));
    if (inner > *height) *height = inner;
  }
  for (int i = 0; i < op->region_count; i++) {
    int inner = 0;
    TRY(measure_region(w, op->regions[i], depth + 1, &inner));
    if (inner > *height) *height = inner;
  }
  return check_depth(w, op, depth + *height);
}

static hlorun_status measure_region(walk *w, const ir_region *region, int depth, int *height) {
  *height = 1;
  for (const ir_op *op = region->first; op; op = op->next) {
    int below = 0;
    TRY(measure_op(w, op, depth, &below));
    if (below >= *height) *height = below + 1;
  }
  return HLORUN_OK;
}

hlorun_status check_call_graph(const ir_module *module, hlorun_error *err) {
  const hlorun_allocator *allocator = module->memory.allocator;
  walk w = {memory_allocate_zeroed(allocator, (size_t)module->functions.count, sizeof(int)), err};
  hlorun_status status = w.heights ? HLORUN_OK : FAIL_NO_MEMORY(err);
  for (int i = 0; status == HLORUN_OK && i < module->functions.count; i++) {
    const ir_function *function = module->functions.items[i];
    status = measure_function(&w, function, function->loc, 1, &(int){0});
  }
  memory_release(allocator, w.heights);
  return status;
}
