// Builds a simplified graph. An op is first made outside any region, and then settled: replaced by
// something simpler, merged with an equal op, or placed outside all the loops that it can be.
//
// Rules must terminate: each one removes an op, moves work onto fewer elements, or gives a form
// that the rule does not match again.
#ifndef HLORUN_PASSES_REWRITER_H
#define HLORUN_PASSES_REWRITER_H

#include "ir/build.h"
#include "passes/indexing.h"

typedef struct rewrite_scope {
  struct rewrite_scope *parent;
  struct rewrite_scope *floor;  // the outermost scope that ops made here may move to
  ir_region *region;
  int depth;
  bool open;
} rewrite_scope;

typedef struct rewriter {
  ir_builder b;  // appends to `unsettled`
  arena scratch;
  ir_region unsettled;
  rewrite_scope *scope;
  LIST(rewrite_scope *) homes;  // by value id; NULL for a value that is not settled
  ir_op **table;                // of settled ops, by hash
  int table_size, table_used;
} rewriter;

// Work may not move out of a `conditional` region, since it might never be needed.
ir_region *rewriter_open(rewriter *r, int arg_count, const ir_type *const *arg_types,
                         bool conditional);
void rewriter_close(rewriter *r, int result_count, ir_value *const *results);

// These give the values to use in place of the new op's results, or NULL after an error.
ir_value *const *settle_op(rewriter *r, ir_op *op);
ir_value *settle_only(rewriter *r, ir_op *op);  // for an op with one result
ir_value *settle(rewriter *r, ir_value *value);
ir_value *const *as_results(rewriter *r, ir_value *value);  // a list of one; NULL for NULL
bool is_visible(const rewriter *r, const ir_value *settled);

// Cleared scratch memory. On failure it sets the builder's error and gives NULL.
void *rewriter_allocate(rewriter *r, int64_t count, size_t size);

// A copy of `op` with other operands and result types, which may be NULL to have them inferred.
ir_op *op_like(rewriter *r, const ir_op *op, ir_value *const *operands,
               const ir_type *const *result_types);

// The rules. Each gives settled values for the op's results, or NULL to keep the op.
ir_value *const *fold_constants(rewriter *r, const ir_op *op);
ir_value *const *simplify_empty(rewriter *r, const ir_op *op);
ir_value *const *separate_reductions(rewriter *r, const ir_op *op);
ir_value *simplify_elementwise(rewriter *r, const ir_op *op);
ir_value *simplify_movement(rewriter *r, const ir_op *op);
ir_value *simplify_reduce(rewriter *r, const ir_op *op);
ir_value *simplify_reduce_window(rewriter *r, const ir_op *op);
ir_value *simplify_convolution(rewriter *r, const ir_op *op);
ir_value *simplify_scatter(rewriter *r, const ir_op *op);
// Valid only where nothing else uses the product.
ir_value *swap_transposed_dot(rewriter *r, const ir_op *transpose);
// An unsettled reduce that finds the same indices as i32, or NULL if the op is no argmax or argmin.
// Valid only where nothing uses the values, of which it may pick another zero.
ir_op *restate_argmax(rewriter *r, const ir_op *op);

// Settled pieces for rules to build with.
ir_value *reshaped_like(rewriter *r, ir_value *x, const ir_type *shape);
ir_value *spread_scalar(rewriter *r, ir_value *scalar, const ir_type *shape);
ir_value *slice_along(rewriter *r, ir_value *x, int along, int64_t from, int64_t to, int64_t step);
ir_value *reduce_by(rewriter *r, ir_opcode monoid, ir_value *x, ir_value *init, ir_ints dimensions);
bool is_uniform(const ir_value *x);                  // all its elements are known to be one value
ir_value *uniform_scalar(rewriter *r, ir_value *x);  // that value

#endif
