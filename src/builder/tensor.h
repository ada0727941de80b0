#ifndef HLORUN_BUILDER_TENSOR_H
#define HLORUN_BUILDER_TENSOR_H

#include "api/buffer.h"
#include "hlorun/tensor.h"

struct hlorun_tensor {
  ref_count refs;
  hlorun_client *client;
  hlorun_buffer *buffer;  // in the host's memory; NULL for a tuple
  size_t element_count, byte_size, leaf_count;
  int depth;  // of nested tuples
  // A tuple's members. A reshaped tensor holds here the one whose memory its buffer lies over.
  size_t held_count;
  hlorun_tensor *held[];
};

// Takes over a buffer in the host's memory, also on failure. `base` is held, and may be NULL.
hlorun_status tensor_over(hlorun_buffer *buffer, const hlorun_tensor *base, hlorun_tensor **out,
                          hlorun_error *err);

#endif
