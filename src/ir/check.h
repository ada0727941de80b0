// For code that gives false after recording a failure in an ir_builder.
#ifndef HLORUN_IR_CHECK_H
#define HLORUN_IR_CHECK_H

#include "ir/build.h"

#define CHECK(call)            \
  do {                         \
    if (!(call)) return false; \
  } while (0)

// As an argument of a message.
#define TYPE_NAME(type) (ir_type_to_name(type).text)

#endif
