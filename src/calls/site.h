// The places where a program leaves for outside code, and how engines run them.
//
// Expansion gives each custom call that remains a site, and an engine binds the sites of its final
// graph to their code. A call that may have effects runs exactly as often as the program says, and
// in the program's order.
#ifndef HLORUN_CALLS_SITE_H
#define HLORUN_CALLS_SITE_H

#include "calls/registry.h"
#include "ir/graph.h"

typedef enum call_kind {
  CALL_REGISTERED,   // whatever the user has registered for the target
  CALL_LAPACK,       // the target is a Fortran symbol, such as dsyevd_
  CALL_CHECK,        // one of the comparisons of calls/check.h
  CALL_RANDOM_STATE  // gives a new Philox state: u64 {seed, 0, number of the draw}
} call_kind;

// The most that a LAPACK routine takes, with the lengths of its strings after its own arguments.
enum { MAX_LAPACK_ARGUMENTS = 18 };

typedef struct call_site call_site;

// `addresses` has those of the inputs, and then those of the outputs. An aliased output already
// holds its input, and both have its address.
typedef hlorun_status call_function(const call_site *site, void *const *addresses, void *scratch,
                                    hlorun_error *err);

struct call_site {
  call_kind kind;
  const char *target;
  ir_loc loc;
  // The op has one result more if there are no outputs, since every op must have one.
  int input_count, output_count;
  // Inputs, then outputs, as the handler is to see them: layouts are transposes around the op.
  const hlorun_tensor_info **tensors;
  int *aliased_inputs;  // for each output, an input or -1
  const ir_attr *attributes;
  // Of LAPACK, whose arguments are all pointers: the position of each among the addresses.
  int argument_count;
  const int *arguments;

  // Set by binding.
  call_function *run;
  size_t scratch_size;
  call_registry *registry;
  call_handler handler;
  void (*routine)(void);
  struct ffi_site *ffi;
  call_site *next_bound;
};

// Binds all sites of the module's one function, and adds them to `*bound`. The caller hands that to
// call_sites_release before it frees the module, also after a failure. `registry` may be NULL.
hlorun_status call_sites_bind(ir_module *module, call_registry *registry, call_site **bound,
                              hlorun_error *err);
void call_sites_release(call_site *bound);

// Has the signature of call_function. `scratch` has site->scratch_size bytes, aligned to 16.
hlorun_status call_site_run(const call_site *site, void *const *addresses, void *scratch,
                            hlorun_error *err);

// Reports what a handler said, at the site's place. Gives `status`.
hlorun_status call_site_fail(const call_site *site, hlorun_status status, const char *message,
                             hlorun_error *err);

// The kinds of site.
hlorun_status lapack_bind(call_site *site, hlorun_error *err);
hlorun_status ffi_bind(call_site *site, arena *memory, hlorun_error *err);
void ffi_release(call_site *site);

#endif
