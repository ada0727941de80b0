// Pairs donated arguments with results of the same type.
#ifndef HLORUN_API_DONATION_H
#define HLORUN_API_DONATION_H

#include "api/signature.h"

// Fills `donors` with an argument's position, or -1, for each result of a whole signature. The
// arguments at the `count` positions of `donated` must find a result; those that the program marks
// need not.
hlorun_status donation_pair(const hlorun_signature *signature, const size_t *donated, size_t count,
                            arena *scratch, int *donors, hlorun_error *err);

#endif
