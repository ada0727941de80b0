// Pairs donated arguments with results of the same type.
#ifndef HLORUN_API_DONATION_H
#define HLORUN_API_DONATION_H

#include "api/signature.h"

// Fills `donors` with an argument's position, or -1, for each result of a program's signature. An
// argument that the options donate must find a result; one that the program marks need not.
hlorun_status donation_pair(const hlorun_signature *signature,
                            const hlorun_compile_options *options, arena *scratch, int *donors,
                            hlorun_error *err);

#endif
