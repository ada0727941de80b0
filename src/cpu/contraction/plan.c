// Plans a contraction: its schedule, and the memory that it needs.
#include <stdio.h>

#include "cpu/contraction/schedule.h"

enum { SUMMARY_SIZE = 160 };

static void reserve(scratch_need *need, staging *copy, int64_t bytes) {
  copy->offset = need->shared;
  need->shared += bytes;
}

static void plan_memory(schedule *s, contraction *out) {
  for (int array = A; array <= B; array++) {
    tile_operand *operand = &s->operands[array];
    if (operand->prepared)
      out->packed_bytes[operand->side] = operand->staging.bytes;
    else
      reserve(&out->scratch, &operand->staging, operand->staging.bytes);
  }
  reserve(&out->scratch, &s->staged_sums, slice_count(s) * s->staged_sums.bytes);

  int64_t blocks = axes_total(&s->batch) * column_block_count(s) * depth_block_count(s);
  if (s->packing == B_PACKED_BEFOREHAND)
    out->packed_bytes[s->operands[B].side] = blocks * packed_block_bytes(s);
  // The block is followed by its number.
  if (s->packing == B_PACKED_BY_TASK)
    out->scratch.per_worker = round_up(packed_block_bytes(s), MEMORY_ALIGNMENT) + MEMORY_ALIGNMENT;
}

// The shortest row that holds a whole line of the loop that applies the tail.
static int64_t row_length(const schedule *s, const ir_type *result) {
  int64_t line = s->staged_sums.bytes ? s->staged_sums.box.width.size : s->columns.size;
  int64_t length = 1;
  for (int d = result->rank - 1; length % line != 0; d--) length *= result->dims[d];
  return length;
}

static const char *summarize(arena *memory, const schedule *s) {
  static const char *const sides[] = {"lhs", "rhs"};
  static const char *const packings[] = {"in place", "packed", "packed beforehand"};
  char *text = arena_allocate(memory, SUMMARY_SIZE, 1);
  if (!text) return NULL;
  (void)snprintf(
      text, SUMMARY_SIZE, "%dx%d tiles%s, %lldx%lldx%lld blocks, %s %s%s%s%s", s->tile.rows,
      panel_columns(s), s->tile.depth_lanes > 1 ? " of inner products" : "",
      (long long)s->block_strips * s->tile.rows, (long long)s->block_panels * panel_columns(s),
      (long long)s->block_segments * s->segment_steps, sides[s->operands[B].side],
      packings[s->packing], operand_on_side(s, 0)->staging.bytes ? ", lhs copied" : "",
      operand_on_side(s, 1)->staging.bytes ? ", rhs copied" : "",
      s->staged_sums.bytes ? ", result copied" : "");
  return text;
}

bool contraction_plan(arena *memory, const kir_target *target, int threads, const ir_op *op,
                      const ir_op *transpose, const contraction_operand operands[2],
                      contraction *out) {
  problem p;
  schedule chosen;
  if (!problem_of_op(op, transpose, operands, &p) || !schedule_choose(&p, target, &chosen))
    return false;
  schedule_cut_result(&chosen, target, threads);
  *out = (contraction){.row_length = row_length(&chosen, p.result),
                       .cycles = chosen.cycles,
                       .summary = summarize(memory, &chosen)};
  plan_memory(&chosen, out);
  out->schedule = arena_copy(memory, &chosen, 1, sizeof chosen);
  return out->schedule && out->summary;
}
