// Index maps between the tensors of fused ops.
#include "cpu/lower/fused.h"

coordinates new_coordinates(const fusion *f, const ir_type *type) {
  return ARENA_ARRAY(f->n->memory, affine, type->rank);
}

// Spreads `flat` over the dimensions before `end` that have `count` elements together.
static void spread_index(const fusion *f, const ir_type *type, int end, int64_t count, affine flat,
                         coordinates at) {
  for (int d = end - 1; at && count > 1; d--) {
    count /= type->dims[d];
    at[d] = flat;
    if (count > 1) affine_divide(f->n, flat, type->dims[d], &flat, &at[d]);
  }
}

coordinates coordinates_of(const fusion *f, const ir_type *type, affine flat) {
  coordinates at = new_coordinates(f, type);
  spread_index(f, type, type->rank, type->count, flat, at);
  return at;
}

// Goes through the shortest runs of dimensions that match, so that an index that lies outside its
// dimension does not disturb the others.
coordinates reshape_coordinates(const fusion *f, const ir_type *from, const affine *at,
                                const ir_type *to) {
  coordinates result = new_coordinates(f, to);
  for (int i = from->rank, j = to->rank; i > 0;) {
    affine flat = affine_constant(0);
    int64_t taken = 1, given = 1;
    int end = j;
    do {
      flat = affine_add(f->n, flat, at[--i], taken);
      taken *= from->dims[i];
      while (given < taken) given *= to->dims[--j];
    } while (given != taken);
    spread_index(f, to, end, taken, flat, result);
  }
  return result;
}

coordinates add_axes(const fusion *f, const ir_type *type, axis_role role) {
  coordinates at = new_coordinates(f, type);
  for (int d = 0; at && d < type->rank; d++) at[d] = nest_axis(f->n, type->dims[d], role);
  return at;
}

affine flatten(const fusion *f, const ir_type *type, const affine *at) {
  affine flat = affine_constant(0);
  int64_t stride = 1;
  for (int d = type->rank - 1; at && d >= 0; stride *= type->dims[d--])
    flat = affine_add(f->n, flat, at[d], stride);
  return flat;
}

padded_position new_padded_position(const fusion *f, const ir_type *type) {
  padded_position p = {new_coordinates(f, type), new_coordinates(f, type)};
  return p.at && p.gaps ? p : (padded_position){0};
}

void set_padded_index(const fusion *f, padded_position p, int d, affine index, int64_t low,
                      int64_t dilation) {
  if (!p.at) return;
  p.at[d] = affine_add(f->n, index, affine_constant(low), -1);
  if (dilation > 1) affine_divide(f->n, p.at[d], dilation, &p.at[d], &p.gaps[d]);
}

void set_window_index(const fusion *f, padded_position p, int d, const ir_window *window, int w,
                      affine output, affine offset) {
  affine index = affine_add(f->n, affine_constant(0), output, window->strides.items[w]);
  index = affine_add(f->n, index, offset, window->window_dilations.items[w]);
  set_padded_index(f, p, d, index, window->padding_low.items[w], window->base_dilations.items[w]);
}

expr *unless_padding(const fusion *f, const ir_type *type, padded_position p, expr *inside,
                     expr *padding) {
  for (int d = type->rank - 1; p.at && d >= 0; d--) {
    inside = expr_within(f->n, p.gaps[d], (range){0, 0}, inside, padding);
    inside = expr_within(f->n, p.at[d], (range){0, type->dims[d] - 1}, inside, padding);
  }
  return inside;
}

// The index of `at` along the dimension that stands for dimension `d` of the indices.
static affine batch_index(const ir_indexing *indexing, const ir_type *positions, const affine *at,
                          int64_t d) {
  int64_t wanted = d - (d > indexing->index_vector_dim);
  for (int i = 0; i < positions->rank; i++)
    if (!ir_ints_contain(indexing->window_dims, i) && wanted-- == 0) return at[i];
  return affine_constant(0);
}

expr *index_entry(fusion *f, const ir_indexing *indexing, const ir_value *indices,
                  const ir_type *positions, const affine *at, int i) {
  coordinates entry = new_coordinates(f, indices->type);
  for (int d = 0; entry && d < indices->type->rank; d++)
    entry[d] = d == indexing->index_vector_dim ? affine_constant(i)
                                               : batch_index(indexing, positions, at, d);
  return element_at(f, indices, entry);
}

coordinates window_origin(const fusion *f, const ir_indexing *indexing, const ir_type *operand,
                          const ir_type *positions, const affine *at) {
  coordinates origin = new_coordinates(f, operand);
  for (int d = 0, next = 0; origin && d < operand->rank; d++) {
    int batch = ir_ints_find(indexing->operand_batching_dims, d);
    if (batch >= 0) {
      origin[d] = batch_index(indexing, positions, at, indexing->index_batching_dims.items[batch]);
    } else if (!ir_ints_contain(indexing->collapsed_dims, d)) {
      origin[d] = at[indexing->window_dims.items[next++]];
    }
  }
  return origin;
}
