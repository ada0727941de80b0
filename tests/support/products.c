#include "support/products.h"

#include <string.h>

typedef struct int_list {
  int count;
  int64_t items[PRODUCT_MAX_RANK];
} int_list;

static void push(int_list *list, int64_t item) { list->items[list->count++] = item; }
static ir_ints ints(const int_list *list) { return (ir_ints){list->count, list->items}; }
static int64_t or_one(int64_t n) { return n ? n : 1; }

static int64_t place_of(const char *layout, int letter) {
  const char *found = strchr(layout, letter);
  return found ? found - layout : -1;
}

static const ir_op *append(ir_builder *b, const product *p, ir_opcode opcode,
                           const int_list shapes[3], ir_attrs attrs) {
  const ir_type *types[3];
  for (int i = 0; i < 3; i++)
    types[i] = ir_tensor_type(b, p->dtypes[i] ? p->dtypes[i] : HLORUN_F32, shapes[i].count,
                              shapes[i].items);
  b->region = ir_new_region(b, 2, types);
  if (!b->region) return NULL;
  return ir_append(b, &(ir_op_spec){opcode, .operand_count = 2, .operands = b->region->args,
                                    .result_count = 1, .result_types = &types[2], .attrs = attrs});
}

static const ir_op *build_dot(ir_builder *b, const product *p) {
  int_list shapes[3] = {0}, batch[2] = {0}, summed[2] = {0};
  for (const char *letter = p->layouts[0]; *letter; letter++) {
    if (!strchr(p->layouts[1], *letter)) continue;
    bool is_batch = strchr(p->layouts[2], *letter) != NULL;
    if (is_batch) push(&shapes[2], p->sizes[(int)*letter]);
    for (int side = 0; side < 2; side++)
      push(is_batch ? &batch[side] : &summed[side], place_of(p->layouts[side], *letter));
  }
  for (int side = 0; side < 2; side++) {
    for (const char *letter = p->layouts[side]; *letter; letter++) {
      push(&shapes[side], p->sizes[(int)*letter]);
      if (!strchr(p->layouts[1 - side], *letter)) push(&shapes[2], p->sizes[(int)*letter]);
    }
  }
  ir_attrs attrs = {
      .dot = {.lhs_batch = ints(&batch[0]), ints(&batch[1]), ints(&summed[0]), ints(&summed[1])}};
  return append(b, p, IR_DOT_GENERAL, shapes, attrs);
}

static int64_t window_places(const product_window *w) {
  int64_t padded = (w->size - 1) * or_one(w->input_dilation) + 1 + w->low + w->high;
  int64_t reach = (w->taps - 1) * or_one(w->tap_dilation) + 1;
  return padded < reach ? 0 : (padded - reach) / or_one(w->stride) + 1;
}

static const ir_op *build_convolution(ir_builder *b, const product *p) {
  int rank = (int)strlen(p->layouts[0]);
  int_list shapes[3] = {{rank, {0}}, {rank, {0}}, {rank, {0}}}, spatial[3] = {0};
  int_list taps = {0}, strides = {0}, low = {0}, high = {0}, reversal = {0}, dilations[2] = {0};
  for (int i = 0; i < rank - 2; i++) {
    const product_window *w = &p->windows[i];
    const int64_t sizes[3] = {w->size, w->taps, window_places(w)};
    for (int tensor = 0; tensor < 3; tensor++) {
      push(&spatial[tensor], place_of(p->layouts[tensor], '0' + i));
      shapes[tensor].items[spatial[tensor].items[i]] = sizes[tensor];
    }
    push(&taps, w->taps);
    push(&strides, or_one(w->stride));
    push(&low, w->low);
    push(&high, w->high);
    push(&dilations[0], or_one(w->input_dilation));
    push(&dilations[1], or_one(w->tap_dilation));
    push(&reversal, w->reversed);
  }
  int64_t feature_groups = or_one(p->feature_groups), batch_groups = or_one(p->batch_groups);
  int64_t filters = p->sizes['o'] * feature_groups * batch_groups;
  const int64_t sizes[3][2] = {{p->sizes['b'] * batch_groups, p->sizes['i'] * feature_groups},
                               {filters, p->sizes['i']},
                               {p->sizes['b'], filters}};
  ir_conv_layout layouts[3];
  for (int tensor = 0; tensor < 3; tensor++) {
    const char *letters = tensor == 1 ? "oi" : "bf";
    layouts[tensor] =
        (ir_conv_layout){place_of(p->layouts[tensor], letters[0]),
                         place_of(p->layouts[tensor], letters[1]), ints(&spatial[tensor])};
    shapes[tensor].items[layouts[tensor].batch] = sizes[tensor][0];
    shapes[tensor].items[layouts[tensor].feature] = sizes[tensor][1];
  }
  ir_window window = {ints(&taps),         ints(&strides),      ints(&low),     ints(&high),
                      ints(&dilations[0]), ints(&dilations[1]), ints(&reversal)};
  ir_convolution conv = {window, layouts[0], layouts[1], layouts[2], feature_groups, batch_groups};
  return append(b, p, IR_CONVOLUTION, shapes, (ir_attrs){.convolution = &conv});
}

const ir_op *product_build(ir_builder *b, const product *p) {
  return p->windows[0].taps ? build_convolution(b, p) : build_dot(b, p);
}
