// Short descriptions of dot_general and convolution ops.
#ifndef HLORUN_TESTS_SUPPORT_PRODUCTS_H
#define HLORUN_TESTS_SUPPORT_PRODUCTS_H

#include "ir/build.h"

enum { PRODUCT_MAX_RANK = 7, PRODUCT_MAX_SPATIAL = 3 };

// A stride or a dilation of 0 means 1.
typedef struct product_window {
  int64_t size, taps, low, high, stride, input_dilation, tap_dilation, reversed;
} product_window;

// Layouts have a letter for each dimension. A dot is written as for einsum, such as "bmk", "bkn"
// and "bmn", though the result's letters are put in dot_general's order. A convolution is written
// as StableHLO does, such as "b01f", "01io" and "b01f", and 'b', 'i' and 'o' size one group.
typedef struct product {
  const char *name;
  char layouts[3][PRODUCT_MAX_RANK + 1];
  int sizes['z' + 1];
  product_window windows[PRODUCT_MAX_SPATIAL];
  int feature_groups, batch_groups;  // 0 means 1
  hlorun_dtype dtypes[3];            // none means f32
} product;

// Appends the op to a new region of the builder's module, whose arguments are its operands.
const ir_op *product_build(ir_builder *b, const product *p);

#endif
