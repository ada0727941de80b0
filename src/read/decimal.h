// Decimal numbers in text, whatever the locale.
#ifndef HLORUN_READ_DECIMAL_H
#define HLORUN_READ_DECIMAL_H

// Reads digits, a fraction and an exponent, with no sign before them, and gives where they end.
// `*out` is the nearest double.
const char *scan_decimal(const char *at, const char *end, double *out);

#endif
