// dot_general and convolution. Both lay their operands out as matrices of the accumulator's type.
#include <complex.h>
#include <string.h>

#include "eval/task.h"

// The right matrix is used in panels that stay in the cache, and whose sums stay in registers.
enum { PANEL_DEPTH = 128, PANEL_BYTES = 128 };

typedef struct row_pair {
  int64_t left, sum;  // where a row of the left matrix starts, and its row of sums
} row_pair;

typedef struct product {
  hlorun_dtype dtype;
  const char *left, *right;
  char *sums;
  row_pair *rows;
  int64_t row_count, depth, width;
  int64_t right_stride;
  void *panel;
} product;

// A part of a product, with the left rows and the sums moved along by the given elements.
typedef struct panel_span {
  int64_t left, sum;
  int64_t depth, width;
} panel_span;

#define DEFINE_MULTIPLY_PANEL(name, type)                                           \
  static void name(const product *p, panel_span span) {                             \
    typedef type element;                                                           \
    enum { WIDTH = PANEL_BYTES / sizeof(element) };                                 \
    const element *panel = p->panel;                                                \
    for (int64_t i = 0; i < p->row_count; i++) {                                    \
      const element *left = (const element *)p->left + p->rows[i].left + span.left; \
      element *sums = (element *)p->sums + p->rows[i].sum + span.sum;               \
      element partial[WIDTH] = {0};                                                 \
      for (int64_t k = 0; k < span.depth; k++) {                                    \
        _Pragma("GCC unroll 16") for (int j = 0; j < WIDTH; j++) partial[j] +=      \
            left[k] * panel[k * WIDTH + j];                                         \
      }                                                                             \
      for (int j = 0; j < span.width; j++) sums[j] += partial[j];                   \
    }                                                                               \
  }

DEFINE_MULTIPLY_PANEL(multiply_f64, double)
DEFINE_MULTIPLY_PANEL(multiply_c128, double complex)
DEFINE_MULTIPLY_PANEL(multiply_u64, uint64_t)

static void multiply_panel(const product *p, panel_span span) {
  switch (p->dtype) {
    case HLORUN_F64: multiply_f64(p, span); break;
    case HLORUN_C128: multiply_c128(p, span); break;
    default: multiply_u64(p, span);
  }
}

// Adds one matrix product to the sums. The arguments say where each of the three matrices starts.
static void multiply(const product *p, int64_t left, int64_t right, int64_t sum) {
  int64_t size = dtype_size(p->dtype);
  for (int64_t k = 0; k < p->depth; k += PANEL_DEPTH) {
    for (int64_t j = 0; j < p->width; j += PANEL_BYTES / size) {
      panel_span span = {left + k, sum + j, min_i64(p->depth - k, PANEL_DEPTH),
                         min_i64(p->width - j, PANEL_BYTES / size)};
      if (span.width * size < PANEL_BYTES) memset(p->panel, 0, (size_t)span.depth * PANEL_BYTES);
      for (int64_t row = 0; row < span.depth; row++)
        memcpy((char *)p->panel + row * PANEL_BYTES,
               p->right + (right + (k + row) * p->right_stride + j) * size,
               (size_t)(span.width * size));
      multiply_panel(p, span);
    }
  }
}

// The widest of its kind, so that narrower results are rounded only once.
static hlorun_dtype accumulator_dtype(const ir_op *op) {
  hlorun_dtype dtypes[] = {op->operands[0]->type->dtype, op->operands[1]->type->dtype,
                           op->results[0]->type->dtype};
  hlorun_dtype widest = HLORUN_I64;
  for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
    if (dtype_is_complex(dtypes[i])) return HLORUN_C128;
    if (dtype_is_float(dtypes[i])) widest = HLORUN_F64;
  }
  return widest;
}

typedef struct product_layout {
  dim_order left, right, sums;
} product_layout;

// Arranges the operands, and makes room for zeroed sums and for `p->row_count` rows.
static hlorun_status start_product(const eval_task *task, const product_layout *layout,
                                   product *p) {
  arena *scratch = task->scratch;
  p->dtype = accumulator_dtype(task->op);
  p->left = tensor_arrange(scratch, task_operand(task, 0), &layout->left, p->dtype);
  p->right = tensor_arrange(scratch, task_operand(task, 1), &layout->right, p->dtype);
  p->sums = arena_allocate(scratch, (size_t)task_result_type(task, 0)->count,
                           (size_t)dtype_size(p->dtype));
  p->rows = ARENA_ARRAY(scratch, row_pair, p->row_count);
  p->panel = arena_allocate_data(scratch, (size_t)min_i64(p->depth, PANEL_DEPTH) * PANEL_BYTES);
  if (!p->left || !p->right || !p->sums || !p->rows || !p->panel) return FAIL_NO_MEMORY(task->err);
  return HLORUN_OK;
}

static hlorun_status finish_product(const eval_task *task, const product_layout *layout,
                                    const product *p) {
  bool done = tensor_restore(task->scratch, p->sums, &layout->sums, p->dtype,
                             task_result_type(task, 0), task->results[0]);
  return done ? HLORUN_OK : FAIL_NO_MEMORY(task->err);
}

hlorun_status eval_dot_general(const eval_task *task) {
  const ir_type *lhs = task_operand(task, 0).type;
  const ir_type *rhs = task_operand(task, 1).type;
  const ir_attrs *attrs = &task->op->attrs;
  product_layout layout;
  layout.left.count = layout.right.count = layout.sums.count = 0;
  product p = {0};
  int64_t batch = order_append(&layout.left, lhs, attrs->dot.lhs_batch);
  p.row_count =
      order_append_others(&layout.left, lhs, attrs->dot.lhs_batch, attrs->dot.lhs_contracting);
  p.depth = order_append(&layout.left, lhs, attrs->dot.lhs_contracting);
  order_append(&layout.right, rhs, attrs->dot.rhs_batch);
  order_append(&layout.right, rhs, attrs->dot.rhs_contracting);
  p.width = p.right_stride =
      order_append_others(&layout.right, rhs, attrs->dot.rhs_batch, attrs->dot.rhs_contracting);
  order_append_others(&layout.sums, task_result_type(task, 0), (ir_ints){0}, (ir_ints){0});
  TRY(start_product(task, &layout, &p));
  for (int64_t i = 0; i < p.row_count; i++) p.rows[i] = (row_pair){i * p.depth, i * p.width};
  for (int64_t b = 0; b < batch; b++)
    multiply(&p, b * p.row_count * p.depth, b * p.depth * p.width, b * p.row_count * p.width);
  return finish_product(task, &layout, &p);
}

// Lists the rows that one tap of the kernel joins: those of every output pixel at which the tap
// lies on an input pixel. Padding so adds nothing, even under an infinite weight.
static void list_tap_rows(const eval_task *task, const int64_t *tap, product *p) {
  const ir_convolution *conv = task->op->attrs.convolution;
  const ir_type *input = task_operand(task, 0).type;
  const ir_type *output = task_result_type(task, 0);
  p->row_count = output->dims[conv->output.batch];
  for (int64_t b = 0; b < p->row_count; b++) p->rows[b] = (row_pair){b, b};
  for (int s = 0; s < conv->input.spatial.count; s++) {
    int64_t input_size = input->dims[conv->input.spatial.items[s]];
    int64_t output_size = output->dims[conv->output.spatial.items[s]];
    int64_t at = conv->window.reversal.items[s] ? conv->window.sizes.items[s] - 1 - tap[s] : tap[s];
    int64_t valid = 0;
    for (int64_t i = 0; i < output_size; i++)
      valid += window_element(&conv->window, s, input_size, i, at) >= 0;
    // Each row becomes `valid` rows. Going backwards overwrites none that is still needed.
    int64_t next = p->row_count * valid;
    for (int64_t row = p->row_count - 1; row >= 0; row--) {
      row_pair outer = p->rows[row];
      for (int64_t i = output_size - 1; i >= 0; i--) {
        int64_t pixel = window_element(&conv->window, s, input_size, i, at);
        if (pixel >= 0)
          p->rows[--next] =
              (row_pair){outer.left * input_size + pixel, outer.sum * output_size + i};
      }
    }
    p->row_count *= valid;
  }
  for (int64_t row = 0; row < p->row_count; row++) {
    p->rows[row].left *= input->dims[conv->input.feature];
    p->rows[row].sum *= p->right_stride;
  }
}

// Returns the number of pixels in the whole batch.
static int64_t order_features_last(dim_order *order, const ir_type *type,
                                   const ir_conv_layout *layout) {
  order->count = 0;
  int64_t pixels = order_append_one(order, type, layout->batch);
  pixels *= order_append(order, type, layout->spatial);
  order_append_one(order, type, layout->feature);
  return pixels;
}

hlorun_status eval_convolution(const eval_task *task) {
  const ir_convolution *conv = task->op->attrs.convolution;
  const ir_type *input = task_operand(task, 0).type;
  const ir_type *kernel = task_operand(task, 1).type;
  product_layout layout;
  product p = {0};
  order_features_last(&layout.left, input, &conv->input);
  p.row_count = order_features_last(&layout.sums, task_result_type(task, 0), &conv->output);
  layout.right.count = 0;
  int64_t taps = order_append(&layout.right, kernel, conv->kernel.spatial);
  p.depth = order_append_one(&layout.right, kernel, conv->kernel.feature);
  p.right_stride = order_append_one(&layout.right, kernel, conv->kernel.batch);
  int64_t groups = conv->feature_group_count * conv->batch_group_count;  // one of them is 1
  int64_t input_per_group = conv->batch_group_count > 1 ? input->count / groups : p.depth;
  p.width = p.right_stride / groups;
  TRY(start_product(task, &layout, &p));
  int64_t tap[IR_MAX_RANK] = {0};
  for (int64_t t = 0; t < taps && p.depth > 0; t++) {
    list_tap_rows(task, tap, &p);
    for (int64_t g = 0; g < groups; g++)
      multiply(&p, g * input_per_group, t * p.depth * p.right_stride + g * p.width, g * p.width);
    index_next(tap, conv->window.sizes.items, conv->window.sizes.count);
  }
  return finish_product(task, &layout, &p);
}
