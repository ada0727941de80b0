// cmocka, after the headers that it needs.
#ifndef HLORUN_TESTS_TEST_H
#define HLORUN_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
