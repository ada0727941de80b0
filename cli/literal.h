// Tensors written on the command line: 3, -1.5, true, 1+2j, [[1,2],[3,4]].
#ifndef HLORUN_CLI_LITERAL_H
#define HLORUN_CLI_LITERAL_H

#include "hlorun/hlorun.h"

// As opposed to the name of a file.
bool is_literal(const char *text);

// The shape comes from the text. On failure, fills `err->message` and prints nothing.
bool literal_parse(hlorun_client *client, const char *text, hlorun_dtype dtype, hlorun_buffer **out,
                   hlorun_error *err);

#endif
