// Text as editors and shells save it.
#ifndef HLORUN_READ_ENCODING_H
#define HLORUN_READ_ENCODING_H

#include "base/byte_reader.h"
#include "base/error.h"
#include "base/text.h"

// Makes `text` UTF-8, without a byte order mark or a final NUL. Where that takes a copy, it is in
// `storage`, which the caller frees. Binary data passes.
hlorun_status text_to_utf8(byte_reader *text, text_buffer *storage, source_loc file,
                           hlorun_error *err);

#endif
