// From a tensor's elements in a source to a buffer.
#ifndef HLORUN_IO_ELEMENTS_H
#define HLORUN_IO_ELEMENTS_H

#include "io/source.h"

// Makes a buffer, and has `fill` write all of its contents into host memory.
typedef hlorun_status (*tensor_filler)(byte_source *in, uint8_t *data,
                                       const hlorun_tensor_info *info, const void *context);
hlorun_status source_fill_buffer(byte_source *in, hlorun_client *client,
                                 const hlorun_tensor_info *type, tensor_filler fill,
                                 const void *context, hlorun_buffer **out);
// The same, for elements that lie in the source as they do in memory.
hlorun_status source_read_buffer(byte_source *in, hlorun_client *client,
                                 const hlorun_tensor_info *type, hlorun_buffer **out);

// The bytes of a static type; false if they cannot be counted in an int64_t.
bool count_tensor_bytes(const hlorun_tensor_info *type, uint64_t *out);
// 0 for such a type, and for one that is dynamic.
size_t static_byte_size(const hlorun_tensor_info *type);

#endif
