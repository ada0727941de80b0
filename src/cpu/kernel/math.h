// Elementary functions as inline kernel IR, for F32 and F64 at any lane count. Each is within
// 3 ULP everywhere, subnormal results included, and exact at zeros, infinities and NaN.
#ifndef HLORUN_CPU_KERNEL_MATH_H
#define HLORUN_CPU_KERNEL_MATH_H

#include "cpu/kernel/builder.h"

kir_value kir_exp(kir_builder *k, kir_value x);
kir_value kir_expm1(kir_builder *k, kir_value x);
kir_value kir_log(kir_builder *k, kir_value x);
kir_value kir_log1p(kir_builder *k, kir_value x);
kir_value kir_tanh(kir_builder *k, kir_value x);
kir_value kir_logistic(kir_builder *k, kir_value x);
kir_value kir_erf(kir_builder *k, kir_value x);
kir_value kir_atan2(kir_builder *k, kir_value y, kir_value x);
// The sine and the cosine of one value share most of their instructions.
kir_value kir_sin(kir_builder *k, kir_value x);
kir_value kir_cos(kir_builder *k, kir_value x);

#endif
