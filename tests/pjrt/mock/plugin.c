// A plugin whose table a test fills in as it likes.
#include "hlorun/types.h"
#include "pjrt/abi.h"

HLORUN_API PJRT_Api *GetPjrtApi(void) {
  static PJRT_Api table;
  return &table;
}
