// Written by tools/derive_coefficients.py: change that, not this file.
#ifndef HLORUN_CPU_KERNEL_MATH_CONSTANTS_H
#define HLORUN_CPU_KERNEL_MATH_CONSTANTS_H

typedef struct math_terms {
  int count;
  const double *items;
} math_terms;

// Polynomials start with their constant term, and z is the square of r.
typedef struct math_constants {
  math_terms exp, exp_negated;  // exp(r), exp(-r) = 1 + r P(r), for |r| <= ln 2
  math_terms expm1;             // expm1(r) = r + z P(r), for |r| <= ln 2 / 2
  math_terms log;               // log((1 + r) / (1 - r)) = 2 r + r z P(z), for |r| <= 0.172
  math_terms coth;              // r coth(r) = 1 + z P(z), for |r| <= ln 2 / 4
  math_terms sin, cos;          // sin(r) = r + r z P(z), cos(r) = 1 + z P(z), for |r| <= pi / 4
  math_terms atan;              // atan(r) = r + r z P(z), for |r| <= 1
  math_terms erf, erf_rest;     // erf(r) = n / (n + rest(r)) with n = r + z P(r), up to the limit
  math_terms ln2, half_pi;      // pieces that sum to the constant
  double erf_limit;
} math_constants;

// clang-format off
static const math_constants MATH_F32 = {
    .exp = {7, (const double[]){0x1.p+0, 0x1.00001p-1, 0x1.555528p-3, 0x1.554844p-5, 0x1.111ecp-7,
        0x1.720fcap-10, 0x1.9eab5ep-13}},
    .exp_negated = {7, (const double[]){-0x1.p+0, 0x1.00001p-1, -0x1.55552ap-3, 0x1.554846p-5,
        -0x1.111e1p-7, 0x1.720f1cp-10, -0x1.9ee53p-13}},
    .expm1 = {5, (const double[]){0x1.fffffep-2, 0x1.5554acp-3, 0x1.55570ep-5, 0x1.122abap-7,
        0x1.6b8004p-10}},
    .log = {3, (const double[]){0x1.55557cp-1, 0x1.995cfcp-2, 0x1.32120ep-2}},
    .coth = {2, (const double[]){0x1.55551ep-2, -0x1.6aa2dap-6}},
    .sin = {3, (const double[]){-0x1.555544p-3, 0x1.1106d8p-7, -0x1.992576p-13}},
    .cos = {3, (const double[]){-0x1.ffffbp-2, 0x1.553dfep-5, -0x1.6437f6p-10}},
    .atan = {8, (const double[]){-0x1.5554d6p-2, 0x1.99778ap-3, -0x1.22fd2ep-3, 0x1.b465acp-4,
        -0x1.342ffcp-4, 0x1.5eff8p-5, -0x1.082a92p-6, 0x1.762fbep-9}},
    .erf = {8, (const double[]){-0x1.9eafc4p-3, 0x1.37d27p-3, 0x1.77ecdcp-5, 0x1.29e5dcp-6,
        0x1.23d976p-10, 0x1.bd78bcp-8, -0x1.c16c14p-10, 0x1.ca460cp-11}},
    .erf_rest = {6, (const double[]){0x1.c5bf88p-1, -0x1.2df004p+0, 0x1.43fa98p-1, -0x1.5e23bcp-3,
        0x1.7ce97cp-6, -0x1.4d7d58p-10}},
    .ln2 = {2, (const double[]){0x1.62e43p-1, -0x1.05c61p-29}},
    .half_pi = {3, (const double[]){0x1.921fb4p+0, 0x1.4442dp-24, 0x1.846988p-48}},
    .erf_limit = 3.9375,
};

static const math_constants MATH_F64 = {
    .exp = {13, (const double[]){0x1.fffffffffffffp-1, 0x1.fffffffffffecp-2, 0x1.555555555563cp-3,
        0x1.5555555556f11p-5, 0x1.11111111024e5p-7, 0x1.6c16c169572fcp-10, 0x1.a01a01b9b5a68p-13,
        0x1.a01a05ed3f869p-16, 0x1.71de253516d75p-19, 0x1.27e197548ec9ap-22, 0x1.ae74255ad5b7bp-26,
        0x1.218c9b6706873p-29, 0x1.5dbf46c54c713p-33}},
    .exp_negated = {13, (const double[]){-0x1.fffffffffffffp-1, 0x1.fffffffffffecp-2,
        -0x1.555555555563cp-3, 0x1.5555555556f12p-5, -0x1.11111111024e4p-7, 0x1.6c16c16957155p-10,
        -0x1.a01a01b9b60b5p-13, 0x1.a01a05ed5efd3p-16, -0x1.71de25346e2f3p-19,
        0x1.27e1974474425p-22, -0x1.ae7426320903bp-26, 0x1.218ca169bbba1p-29,
        -0x1.5dbee8e12acc3p-33}},
    .expm1 = {10, (const double[]){0x1.0000000000005p-1, 0x1.5555555555538p-3, 0x1.555555555202ep-5,
        0x1.1111111119457p-7, 0x1.6c16c17f850a5p-10, 0x1.a01a01741731p-13, 0x1.a019a5659f0bap-16,
        0x1.71de889f2236p-19, 0x1.28a3f387babaap-22, 0x1.ae6d96c4aa014p-26}},
    .log = {7, (const double[]){0x1.5555555555597p-1, 0x1.999999997e365p-2, 0x1.249249437d33ap-2,
        0x1.c71c50b4e5af8p-3, 0x1.7466886f9d5f8p-3, 0x1.3999f692834d9p-3, 0x1.2f5711905f5b9p-3}},
    .coth = {5, (const double[]){0x1.555555555553dp-2, -0x1.6c16c16bea3e4p-6, 0x1.1566aaec9ade5p-9,
        -0x1.bbd40c4bf5052p-13, 0x1.636ef721b2dc8p-16}},
    .sin = {6, (const double[]){-0x1.5555555555548p-3, 0x1.111111110f6fcp-7, -0x1.a01a019bded2bp-13,
        0x1.71de3549fba2bp-19, -0x1.ae5e41727f26ap-26, 0x1.5d881dc41adeep-33}},
    .cos = {6, (const double[]){-0x1.fffffffffff9p-2, 0x1.555555554eb87p-5, -0x1.6c16c163b67eep-10,
        0x1.a019f7d24e36dp-16, -0x1.27df286ab3029p-22, 0x1.1b82e1412f897p-29}},
    .atan = {20, (const double[]){-0x1.555555555551ep-2, 0x1.9999999994b78p-3,
        -0x1.2492492359f9ap-3, 0x1.c71c71770ff73p-4, -0x1.745d111072cafp-4, 0x1.3b135f3c8e4bdp-4,
        -0x1.110e1395b86b8p-4, 0x1.e1b8b88cec9adp-5, -0x1.ae5117f7eb435p-5, 0x1.82ac66fa86e0cp-5,
        -0x1.5927532c30865p-5, 0x1.2b2a4b0315246p-5, -0x1.e6add9105bf6bp-6, 0x1.64173373ea372p-6,
        -0x1.bf916f1ed0ba5p-7, 0x1.cc24b3d44ff78p-8, -0x1.6e088705d087cp-9, 0x1.a26002d859ad5p-11,
        -0x1.2fa0c108d200bp-13, 0x1.a26d6014384e3p-17}},
    .erf = {26, (const double[]){-0x1.475f1a7d668edp-4, 0x1.a268bef58324bp-3, 0x1.34a45ad448854p-4,
        0x1.3342c6834adb3p-5, 0x1.e3ee57972ac44p-7, 0x1.0315030447658p-7, 0x1.6095eb33d6f17p-9,
        0x1.e42d143be871fp-11, 0x1.b25384219259bp-12, 0x1.5eb84472a4fb7p-13, -0x1.4271c74a60689p-14,
        0x1.b38a2242c7e51p-13, -0x1.12b06fc3247edp-12, 0x1.3c9d61cdbf156p-12,
        -0x1.2641867cccbfep-12, 0x1.c546538fc48ebp-13, -0x1.1e9aa1bd27009p-13,
        0x1.2998a756eb7a6p-14, -0x1.f81d52d987dbdp-16, 0x1.594dbe6be1b74p-17,
        -0x1.7903890b0b7c1p-19, 0x1.4111a54221ddfp-21, -0x1.9c19a36b9eb2p-24, 0x1.789d2f88b3eefp-27,
        -0x1.b78a4c0869bb7p-31, 0x1.f3d9ca3f49cccp-36}},
    .erf_rest = {8, (const double[]){0x1.c5bf891b4ef6ap-1, -0x1.122201c94bd2ap+0,
        0x1.1cdf4872cae48p-1, -0x1.49fffe37288dap-3, 0x1.cc2f52b31d3fep-6, -0x1.82372a5e6320fp-9,
        0x1.6936e3659a413p-13, -0x1.22648219485d8p-18}},
    .ln2 = {2, (const double[]){0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}},
    .half_pi = {3, (const double[]){0x1.921fb54442d18p+0, 0x1.1a62633145c06p-54,
        0x1.c1cd129024e08p-107}},
    .erf_limit = 6.0,
};
// clang-format on

#endif
