#ifndef HLORUN_API_PROGRAM_H
#define HLORUN_API_PROGRAM_H

#include "api/client.h"
#include "api/signature.h"
#include "api/usage.h"

struct hlorun_program {
  ref_count refs;
  hlorun_client *client;
  ir_module module;              // its arena holds the rest too
  hlorun_signature *signatures;  // one for each function
  usage_list usage;
};

#endif
