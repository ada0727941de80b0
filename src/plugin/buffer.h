// Buffers. Their contents lie apart, as storage, which donation hands from one buffer to another.
#ifndef HLORUN_PLUGIN_BUFFER_H
#define HLORUN_PLUGIN_BUFFER_H

#include "plugin/plugin.h"

enum { STORAGE_ALIGNMENT = 64 };

typedef struct storage {
  atomic_long holders;  // a buffer, its external references, and calls in progress
  void *data;
  void (*give_back)(void *data, void *lender);  // NULL for memory of its own
  void *lender;
} storage;

struct PJRT_Buffer {
  PJRT_Client *client;
  hlorun_tensor_info info;
  storage *contents;  // NULL once deleted or donated
  storage *lent;      // held while there are external references
  long external_references;
  int64_t dims[];
};

// Each has one holder. NULL if memory runs out.
storage *storage_new(size_t size);
storage *storage_borrow(void *data, void (*give_back)(void *data, void *lender), void *lender);
void storage_release(storage *s);  // accepts NULL

// A buffer with no contents yet; NULL if memory runs out.
PJRT_Buffer *buffer_new(PJRT_Client *client, const hlorun_tensor_info *type);
void buffer_free(PJRT_Buffer *buffer);  // accepts NULL

// The caller releases *out. Fails for a buffer that is deleted.
PJRT_Error *buffer_hold(PJRT_Buffer *buffer, storage **out);

#endif
