// hlorun: load a StableHLO program, compile one of its functions, and call it.
//
// These hold for every function in the headers below, beside what its own comment says.
//
// Errors     A function that can fail returns a status, and fills `err` unless that is NULL. A
//            handle that it was to store in `*out` is then NULL. Given NULL for a handle, one that
//            returns no status does nothing, and gives 0, NULL, "" or -1.
// Ownership  The caller frees each handle stored in `*out`, in any order: a handle keeps alive
//            whatever it needs. Other pointers that the library returns are borrowed from the
//            handle that they came from. Pointers passed in are not kept after the call returns.
// Threads    Any thread may use any handle while others do, except to free it.
// Callbacks  must return: no exception or longjmp may leave one.
// Options    NULL means the defaults, and so does a field that is zero. Clear the struct and set
//            its `struct_size` to its sizeof: later releases add fields at the end. An older
//            library takes the larger struct as long as the fields that it lacks are zero. Any
//            other struct that callers fill in never changes.
// Enums      keep their values, and later releases may add more. One named _MAX_ENUM is no value:
//            it only keeps its type wide enough for those.
// Tensors    are compact, row-major, and aligned to their element (a complex one, to its parts).
//            The pointer to a tensor of no bytes may be NULL.
// Floats     The calling thread's floating-point state is left as found, and affects no result.
#ifndef HLORUN_HLORUN_H
#define HLORUN_HLORUN_H

#include "hlorun/buffer.h"
#include "hlorun/client.h"
#include "hlorun/custom_call.h"
#include "hlorun/dlpack.h"
#include "hlorun/function.h"
#include "hlorun/future.h"
#include "hlorun/plugin.h"
#include "hlorun/profile.h"
#include "hlorun/program.h"
#include "hlorun/specialize.h"
#include "hlorun/types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HLORUN_VERSION_MAJOR 0
#define HLORUN_VERSION_MINOR 1
#define HLORUN_VERSION_PATCH 0

// The running library's version, such as "0.1.0". The string is static. Thread-safe.
HLORUN_API const char *hlorun_version(void);

#ifdef __cplusplus
}
#endif

#endif
