// Shape inference for gather and scatter.
#include "ir/infer.h"

// The first fields of both ops, which give the names for messages.
enum { WINDOW, COLLAPSED, OPERAND_BATCHING, INDEX_BATCHING, INDEX_MAP };

static const char *field_name(const ir_inference *c, int field) {
  return ir_opcode_info(c->op->opcode)->fields[field].name;
}

static bool check_sorted_dimensions(ir_inference *c, int field, ir_ints list, int rank,
                                    dim_set *seen) {
  CHECK(check_dimensions(c, field_name(c, field), list, rank, seen));
  for (int i = 1; i < list.count; i++)
    REQUIRE(c, list.items[i - 1] < list.items[i], "%s must be sorted", field_name(c, field));
  return true;
}

static bool check_batching(ir_inference *c, const ir_type *operand, const ir_type *indices) {
  const ir_indexing *indexing = &c->op->attrs.indexing;
  ir_ints batching = indexing->index_batching_dims;
  CHECK(check_length(c, field_name(c, INDEX_BATCHING), batching,
                     indexing->operand_batching_dims.count));
  CHECK(check_dimensions(c, field_name(c, INDEX_BATCHING), batching, indices->rank, &(dim_set){0}));
  REQUIRE(c, !ir_ints_contain(batching, indexing->index_vector_dim),
          "%s must not hold index_vector_dim", field_name(c, INDEX_BATCHING));
  for (int i = 0; i < batching.count; i++)
    REQUIRE(c,
            ir_dims_compatible(operand->dims[indexing->operand_batching_dims.items[i]],
                               indices->dims[batching.items[i]]),
            "the batching dimensions of %s and %s differ in size", TYPE_NAME(operand),
            TYPE_NAME(indices));
  return true;
}

// The shape of gather's result or scatter's updates.
typedef struct {
  int rank;
  int64_t dims[IR_MAX_RANK];
  dim_set window;  // its dimensions that run along the operand rather than the indices
} indexed_shape;

// `window_sizes` has an entry for each dimension of the operand, of which `dropped` are left out.
static bool interleave(ir_inference *c, const ir_type *indices, const int64_t *window_sizes,
                       dim_set dropped, indexed_shape *out) {
  const ir_indexing *indexing = &c->op->attrs.indexing;
  out->rank =
      indices->rank - (indexing->index_vector_dim < indices->rank) + indexing->window_dims.count;
  REQUIRE(c, out->rank <= IR_MAX_RANK, "it needs more than %d dimensions", IR_MAX_RANK);
  CHECK(check_sorted_dimensions(c, WINDOW, indexing->window_dims, out->rank, &out->window));
  int operand_dim = 0;
  int index_dim = 0;
  for (int d = 0; d < out->rank; d++) {
    if (dim_set_has(out->window, d)) {
      while (dim_set_has(dropped, operand_dim)) operand_dim++;
      out->dims[d] = window_sizes[operand_dim++];
    } else {
      if (index_dim == indexing->index_vector_dim) index_dim++;
      out->dims[d] = indices->dims[index_dim++];
    }
  }
  return true;
}

static bool check_indexing(ir_inference *c, const ir_type *indices, const int64_t *window_sizes,
                           indexed_shape *out) {
  const ir_indexing *indexing = &c->op->attrs.indexing;
  const ir_type *operand = operand_type(c, 0);
  int64_t vector_dim = indexing->index_vector_dim;
  REQUIRE(c, dtype_is_integer(indices->dtype), "the indices must be integers, got %s",
          TYPE_NAME(indices));
  REQUIRE(c, vector_dim >= 0 && vector_dim <= indices->rank,
          "index_vector_dim must be from 0 to %d, got %" PRId64, indices->rank, vector_dim);
  int64_t index_length = vector_dim < indices->rank ? indices->dims[vector_dim] : 1;
  REQUIRE(c, ir_dims_compatible(index_length, indexing->index_map.count),
          "%s has length %d, but an index has length %" PRId64, field_name(c, INDEX_MAP),
          indexing->index_map.count, index_length);
  dim_set dropped = 0;
  CHECK(check_sorted_dimensions(c, OPERAND_BATCHING, indexing->operand_batching_dims, operand->rank,
                                &dropped));
  CHECK(check_dimensions(c, field_name(c, INDEX_MAP), indexing->index_map, operand->rank,
                         &(dim_set){dropped}));
  CHECK(check_sorted_dimensions(c, COLLAPSED, indexing->collapsed_dims, operand->rank, &dropped));
  CHECK(check_length(c, field_name(c, WINDOW), indexing->window_dims,
                     operand->rank - __builtin_popcountll(dropped)));
  return check_batching(c, operand, indices) && interleave(c, indices, window_sizes, dropped, out);
}

// A size may be IR_DYNAMIC.
static bool yield_gathered(ir_inference *c, const int64_t *sizes) {
  const ir_indexing *indexing = &c->op->attrs.indexing;
  const ir_type *operand = operand_type(c, 0);
  indexed_shape shape = {0};
  CHECK(check_indexing(c, operand_type(c, 1), sizes, &shape));
  CHECK(yield_tensor(c, operand->dtype, shape.rank, shape.dims));
  bool has_elements = c->op->results[0]->type->count > 0;
  for (int d = 0; d < operand->rank; d++) {
    int64_t size = sizes[d];
    bool collapsed = ir_ints_contain(indexing->collapsed_dims, d);
    if (!collapsed && !ir_ints_contain(indexing->operand_batching_dims, d)) continue;
    // An empty slice has no element to give.
    REQUIRE(c, ir_dims_compatible(size, 1) || (size == 0 && !(collapsed && has_elements)),
            "the slice size of collapsed or batching dimension %d must be 1, got %" PRId64, d,
            size);
  }
  return true;
}

bool infer_gather(ir_inference *c) {
  ir_ints sizes = c->op->attrs.indexing.slice_sizes;
  return check_slice_sizes(c, sizes, operand_type(c, 0)) && yield_gathered(c, sizes.items);
}

bool infer_dynamic_gather(ir_inference *c) {
  const ir_type *operand = operand_type(c, 0);
  int64_t sizes[IR_MAX_RANK];
  for (int d = 0; d < operand->rank; d++) sizes[d] = IR_DYNAMIC;
  return check_size_vector(c, "slice_sizes", 2, operand->rank) &&
         (!read_constant_operand(c, 2, sizes) ||
          check_slice_sizes(c, (ir_ints){operand->rank, sizes}, operand)) &&
         yield_gathered(c, sizes);
}

static bool check_updates(ir_inference *c, const ir_type *indices, const ir_type *updates) {
  const ir_type *operand = operand_type(c, 0);
  indexed_shape largest = {0};
  CHECK(check_indexing(c, indices, operand->dims, &largest));
  REQUIRE(c, updates->rank == largest.rank, "expected updates of rank %d, got %s", largest.rank,
          TYPE_NAME(updates));
  for (int d = 0; d < updates->rank; d++) {
    bool in_window = dim_set_has(largest.window, d);
    REQUIRE(c,
            ir_dims_compatible(updates->dims[d], largest.dims[d]) ||
                (in_window && updates->dims[d] < largest.dims[d]),
            "dimension %d of the updates must be %s%" PRId64 ", got %s", d,
            in_window ? "at most " : "", largest.dims[d], TYPE_NAME(updates));
  }
  return true;
}

bool infer_scatter(ir_inference *c) {
  int count = c->op->operand_count / 2;
  const ir_region *body = c->op->regions[0];
  REQUIRE(c, count > 0 && c->op->operand_count % 2 == 1,
          "expected inputs, indices and an update for each input");
  CHECK(check_operand_shapes(c, 0, count) && check_operand_shapes(c, count + 1, count));
  CHECK(check_updates(c, operand_type(c, count), operand_type(c, count + 1)));
  for (int i = 0; i < count; i++)
    CHECK(check_same_dtype(c, operand_type(c, i), operand_type(c, count + 1 + i)));
  CHECK(check_reducer(c, body, count) && widen_operands(c, 0, count, body) &&
        widen_operands(c, count + 1, count, body));
  CHECK(begin_results(c, count));
  for (int i = 0; i < count; i++) CHECK(yield_type_at(c, i, operand_type(c, i)));
  return true;
}
