#include "cpu/regalloc/function.h"

enum { LARGEST_FRAME = 256 << 10 };

hlorun_status mir_emit_body(mir_function *function, const mir_machine *machine, void *context,
                            int stack_size, arena *scratch, int32_t *out_frame_size,
                            hlorun_error *err) {
  int64_t frame_size = round_up(stack_size, FRAME_ALIGNMENT);
  if (!mir_prune(function, scratch) ||
      !mir_allocate(function, machine, context, scratch, &frame_size))
    return FAIL_NO_MEMORY(err);
  if (frame_size > LARGEST_FRAME)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the program's native code needs %lld KB of stack, and %d KB is the limit; use the "
                "eval engine",
                (long long)ceil_div(frame_size, 1024), LARGEST_FRAME / 1024);
  *out_frame_size = (int32_t)frame_size;
  return HLORUN_OK;
}

void patch_lanes(patch_request *request) {
  for (uint64_t rest = request->lanes; rest; rest &= rest - 1) {
    size_t offset = (size_t)__builtin_ctzll(rest) * request->lane_size;
    union {
      float f32;
      double f64;
    } lane;
    memcpy(&lane, request->arguments + offset, request->lane_size);
    if (request->lane_size == sizeof(float))
      lane.f32 = ((float (*)(float))request->function)(lane.f32);
    else
      lane.f64 = ((double (*)(double))request->function)(lane.f64);
    memcpy(request->values + offset, &lane, request->lane_size);
  }
}
