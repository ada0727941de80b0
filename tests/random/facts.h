// What is known of a floating-point tensor's elements, and so how far two right engines may differ
// on it. They may fuse multiply-adds, reorder sums, and be a few ULP off in math functions.
#ifndef HLORUN_TESTS_FACTS_H
#define HLORUN_TESTS_FACTS_H

#include "ir/type.h"

typedef struct facts {
  double low, high;  // infinite if an element may be anything, NaN too
  double grain;      // a power of two that divides every element; or 0
  double error;      // 0 if engines give equal values
  bool same_bits;    // also in the sign of a zero or a NaN
} facts;

// Any values, on which engines agree.
facts facts_wild(void);
// Multiples of 1/4 up to 4: long sums of their products are still exact.
facts facts_small(void);
facts facts_range(double low, double high, double grain);

bool dtype_is_half(hlorun_dtype dtype);
double facts_bound(facts f);
bool facts_imply(facts f, facts wanted);
// Whether the type holds every such element exactly.
bool facts_fit(facts f, hlorun_dtype dtype);
// Whether more arithmetic would leave a tolerance that is tight enough to show faults.
bool facts_are_tight(facts f);

// These describe exact results.
facts facts_join(facts a, facts b);
facts facts_negate(facts f);
facts facts_add(facts a, facts b);
facts facts_multiply(facts a, facts b);
facts facts_maximum(facts a, facts b);
facts facts_minimum(facts a, facts b);
facts facts_sum(facts term, int64_t count);  // of at most `count` terms

// Lets engines differ by `ulps` in a result that the type does not hold exactly.
facts facts_round(facts f, hlorun_dtype dtype, double ulps);
// After a rounding that all engines do alike.
facts facts_convert(facts f, hlorun_dtype dtype);

#endif
