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
  hlorun_program *source;  // that this one was refined from, and refers to; or NULL
  registry_entry listing;  // has the fingerprint, even where it is not listed
};

// Seeds of fingerprints, so that bytes are never taken for a program that was made otherwise.
enum { LOADED_FROM_BYTES, BUILT_IN_MEMORY, MADE_BY_REFINING };

// Makes a program of a finished module, whose arena has the client's allocator. The program takes
// that arena over, also on failure, and leaves `module` empty.
hlorun_status program_adopt(hlorun_client *client, ir_module *module, hlorun_program **out,
                            hlorun_error *err);

// The steps of making a program. A new one has an empty module; NULL when memory runs out.
hlorun_program *program_new(hlorun_client *client);
// Adds the signatures and the usage. `budget` is as in signature_build.
hlorun_status program_describe(hlorun_program *program, int64_t budget, hlorun_error *err);
// As StableHLO. The caller frees it, also if it is marked as failed.
text_buffer program_text(const hlorun_program *program);
// Lets the client find the program by its fingerprint. `name` lives as long as the program.
void program_list(hlorun_program *program, digest fingerprint, const char *name, bool keep);
// Stores the program in *out if `status` is a success, and frees it otherwise.
hlorun_status program_deliver(hlorun_status status, hlorun_program *program, hlorun_program **out);

#endif
