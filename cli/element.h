// Single elements of tensors, from text.
#ifndef HLORUN_CLI_ELEMENT_H
#define HLORUN_CLI_ELEMENT_H

#include "hlorun/hlorun.h"

enum { MAX_ELEMENT_SIZE = 16 };

// Reads the element that `text` starts with, and returns where it ends: NULL if there is none, or
// if the type cannot hold it.
const char *element_parse(hlorun_dtype dtype, const char *text, void *out);

// What element_parse takes for the type, for messages.
const char *element_description(hlorun_dtype dtype);

#endif
