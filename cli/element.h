// Single elements of tensors, to and from text.
#ifndef HLORUN_CLI_ELEMENT_H
#define HLORUN_CLI_ELEMENT_H

#include "hlorun/hlorun.h"

enum { MAX_ELEMENT_SIZE = 16, ELEMENT_TEXT_SIZE = 64 };

// Reads the element that `text` starts with, and returns where it ends: NULL if there is none, or
// if the type cannot hold it.
const char *element_parse(hlorun_dtype dtype, const char *text, void *out);

// What element_parse takes for the type, for messages.
const char *element_description(hlorun_dtype dtype);

// A floating number gets the fewest digits that read back the same.
void element_format(hlorun_dtype dtype, const void *element, char out[ELEMENT_TEXT_SIZE]);

#endif
