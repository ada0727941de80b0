// Written by tools/derive_special_functions.py: change that, not this file.
#ifndef HLORUN_PASSES_DECOMPOSE_SPECIAL_CONSTANTS_H
#define HLORUN_PASSES_DECOMPOSE_SPECIAL_CONSTANTS_H

// In powers of its variable less `center`, from the constant term up.
typedef struct polynomial {
  double center;
  int count;
  const double *coefficients;
} polynomial;

// clang-format off
typedef struct special_constants {
  polynomial erfinv_center;  // erfinv(x) / x, in w = -log(1 - x^2) up to 5
  polynomial erfinv_edge;    // the same, in sqrt(w) up to 4
  polynomial erfinv_far;     // the same from 4 on, which no f32 reaches
  polynomial erfc;           // erfc(x) exp(x^2) (1 + 2 x), in 1 / (x + 4)
  polynomial lgamma;         // lgamma(x) / ((x - 1) (x - 2)), in log(x) for x from 1/2 to 8
  polynomial lgamma_tail;    // x (lgamma(x) - Stirling's terms), in 1 / x^2
  polynomial digamma;        // digamma(x) / (x - its root), in log(x) for x from 1/2 to 8
  polynomial digamma_tail;   // x^2 (log(x) - 1 / (2 x) - digamma(x)), in 1 / x^2
  polynomial sinc;           // sin(pi r) / (pi r), in r^2 up to 1/4
  polynomial cotangent;      // pi r cot(pi r) / (1/4 - r^2), in r^2
  polynomial bessel;         // i1e(x) / (x v^1.5), in v = 1 / (x + 4) for x up to 8
  polynomial bessel_tail;    // the same from 8 on
  double digamma_root[2];    // pieces that sum to it
} special_constants;

static const special_constants SPECIAL_F32 = {
    .erfinv_center = {0x1.4p+1, 10, (const double[]){0x1.805c5ep+0, 0x1.f91e8cp-3, -0x1.11c4f8p-8,
        -0x1.486686p-10, 0x1.c9e81cp-13, -0x1.4cd7bep-18, -0x1.d0d804p-19, 0x1.f3c014p-22,
        0x1.900c3ap-26, -0x1.2c4c5ep-27}},
    .erfinv_edge = {0x1.9p+1, 10, (const double[]){0x1.7aaa3cp+1, 0x1.00f3b6p+0, 0x1.cdf84ep-8,
        -0x1.5b6124p-8, 0x1.ef9f78p-9, -0x1.4ab4c8p-9, 0x1.57c64ep-10, -0x1.4ef9d8p-12,
        -0x1.6d5a2p-13, 0x1.0a7554p-13}},
    .erfc = {0x1.44p-3, 11, (const double[]){0x1.44ecb2p+0, 0x1.f7263ap-1, -0x1.afab72p+2,
        -0x1.18dfd6p+7, -0x1.4e7ba2p+10, -0x1.195b62p+13, -0x1.685876p+15, -0x1.60a238p+17,
        -0x1.e6fb68p+18, -0x1.2f26b4p+19, 0x1.8ba4dp+19}},
    .lgamma = {0x1.62p-1, 10, (const double[]){0x1.b149f8p-2, -0x1.9b1fe6p-3, 0x1.026cdcp-5,
        -0x1.55efbp-11, -0x1.313cb4p-14, -0x1.b657acp-15, -0x1.49279cp-17, 0x1.c46154p-18,
        0x1.c365eap-23, -0x1.a271eep-22}},
    .lgamma_tail = {0x1.p-7, 3, (const double[]){0x1.553eap-4, -0x1.6a7b22p-9, 0x1.98f812p-11}},
    .digamma = {0x1.62p-1, 11, (const double[]){0x1.928ae4p-1, -0x1.0b4f34p-1, 0x1.6770c6p-3,
        -0x1.8467a2p-5, 0x1.afda0ep-7, -0x1.bb0ca2p-9, 0x1.470dccp-11, -0x1.ae1f9cp-15,
        -0x1.66468ap-18, -0x1.76a028p-21, 0x1.d2b60cp-21}},
    .digamma_tail = {0x1.p-7, 3, (const double[]){0x1.551152p-4, -0x1.0f10bcp-7, 0x1.fbbb8cp-9}},
    .sinc = {0x1.p-3, 5, (const double[]){0x1.9d07d8p-1, -0x1.736396p+0, 0x1.7c383cp-1,
        -0x1.6cb67cp-3, 0x1.94ffd8p-6}},
    .cotangent = {0x1.p-3, 7, (const double[]){0x1.19cf5p+2, 0x1.d54fbep+1, 0x1.01565cp+2,
        0x1.23ab4ep+2, 0x1.4cb8acp+2, 0x1.8a43a2p+2, 0x1.c4dfc2p+2}},
    .bessel = {0x1.56p-3, 12, (const double[]){0x1.96792ep+0, 0x1.21f6e4p+4, 0x1.dc18dp+6,
        0x1.2bc92ep+8, -0x1.645196p+10, -0x1.d15622p+12, 0x1.2e5bb6p+15, 0x1.c2107ap+16,
        -0x1.414584p+20, 0x1.fd0052p+19, 0x1.97fc64p+24, -0x1.5cb10cp+26}},
    .bessel_tail = {0x1.56p-5, 8, (const double[]){0x1.0787b2p-1, 0x1.b505a4p+1, 0x1.2962dep+4,
        0x1.7193fp+6, 0x1.aca4d8p+8, 0x1.ccbd5ep+10, 0x1.a3a066p+12, 0x1.9f32eep+13}},
    .digamma_root = {0x1.762d86p+0, 0x1.ab5f2p-27},
};

static const special_constants SPECIAL_F64 = {
    .erfinv_center = {0x1.4p+1, 21, (const double[]){0x1.805c5cfcedef5p+0, 0x1.f91e8993f0d09p-3,
        -0x1.11c3c302dfbp-8, -0x1.4863cdfb5d5ddp-10, 0x1.c9b437ed0129p-13, -0x1.4f47fe8111ba9p-18,
        -0x1.ca9227b0f67d9p-19, 0x1.01037eead99cep-21, 0x1.ccff52e5829aap-27,
        -0x1.7530013f262dcp-27, 0x1.f2cd30d744d59p-31, 0x1.0709dc6d45883p-33,
        -0x1.11a0d2749084dp-35, 0x1.ff7cf2d9ed6fcp-41, 0x1.2e666bcda3022p-41,
        -0x1.540fee0eaef96p-44, -0x1.c9b77535fad8p-49, 0x1.060960ed76a77p-49,
        -0x1.d3e4f6b3b030cp-54, -0x1.87f2930955ffdp-56, 0x1.76f05e70d8d39p-59}},
    .erfinv_edge = {0x1.9p+1, 22, (const double[]){0x1.7aaa3c1430b73p+1, 0x1.00f3b54ba7ef2p+0,
        0x1.cde3e1149c1aep-8, -0x1.5b6833330b2f9p-8, 0x1.f1579bbda8b1fp-9, -0x1.4a493b7d1e58bp-9,
        0x1.4a7a1fdaaa0b6p-10, -0x1.58a09609facf3p-12, -0x1.779d3515d6c5cp-14,
        0x1.1d6ed97a8ab77p-13, -0x1.edafc55af68b9p-15, 0x1.2512ab16b94d3p-19, 0x1.7e825ee0ba43bp-17,
        -0x1.a4bd6b5a1ff33p-18, 0x1.e4a2652695958p-21, 0x1.90410ba90facap-21,
        -0x1.2a52530bac9a8p-21, 0x1.2895b0ce3a2fbp-23, 0x1.c1b5097860c2ap-25,
        -0x1.9ba8a87ed825dp-25, 0x1.bed7ab6232247p-29, 0x1.27594c97ca8cfp-28}},
    .erfinv_far = {0x1.4p+2, 18, (const double[]){0x1.3664ddd1ad7fbp+2, 0x1.02a30d1fba10dp+0,
        -0x1.22ea5df0e238cp-13, -0x1.c2f36aa211938p-13, 0x1.3ebf4eca9911cp-14,
        -0x1.4a348fdd186d2p-16, 0x1.2fbd1c8965eeep-18, -0x1.0a90688824b12p-20,
        0x1.ebcf406ee0182p-23, -0x1.2229ac77153c7p-24, 0x1.f452cfa8d1c69p-26, -0x1.05fe5031c843p-26,
        0x1.06b35257edb0ep-27, -0x1.dddc3e4485fdfp-29, 0x1.995dc74b4e5b1p-30,
        -0x1.dd87bfffe89b1p-32, -0x1.8c0b0f1c9ad2p-36, 0x1.72306329f5827p-35}},
    .erfc = {0x1.2p-3, 22, (const double[]){0x1.40228e025e39p+0, 0x1.1d67329e9db7bp+0,
        -0x1.63ff9b9718688p+0, -0x1.16f02f0224dabp+6, -0x1.6c8e47a8a6f7ap+9, -0x1.42c800b3fe6dcp+12,
        -0x1.b57364b297cb1p+14, -0x1.cda5dc61b3d04p+16, -0x1.6d7fb65ae194cp+18,
        -0x1.78293e5bc2b8ap+19, -0x1.4d896f39ae797p+18, 0x1.d2bf3bc034ed6p+21,
        0x1.638537eb9e32ap+23, -0x1.fe47d7614e2b6p+20, -0x1.53daf91522ba1p+26,
        -0x1.c1b8eb07a29f1p+26, 0x1.0b6320049e96ep+29, 0x1.6766060bd605p+30, -0x1.939e868d0f9a2p+31,
        -0x1.993b4849675f5p+33, 0x1.deba6d83560fdp+33, 0x1.29ebf0ec0551cp+36}},
    .lgamma = {0x1.62p-1, 22, (const double[]){0x1.b149f760afd0fp-2, -0x1.9b1fe62fe2e16p-3,
        0x1.026cfbcd68128p-5, -0x1.55e6cc3f9bb5p-11, -0x1.325084e4efc81p-14, -0x1.b7f730827a731p-15,
        -0x1.3b7fe8d8de193p-17, 0x1.d3ee20d016ee8p-18, -0x1.3df1809fac2c1p-24,
        -0x1.12eba01253763p-21, 0x1.7eb0fa916d939p-24, 0x1.9a29d860289e2p-26,
        -0x1.98d43b59ec33ep-27, 0x1.5fb090ac8744ep-33, 0x1.28e09b9252bf7p-30,
        -0x1.c72a21d8d8c6ep-33, -0x1.406d5e33f310dp-34, 0x1.0db8a7d28a0d7p-35, 0x1.c6946d6a9b2p-39,
        -0x1.908512520e03bp-39, -0x1.076a143c265f9p-44, 0x1.3c315d7406b9p-43}},
    .lgamma_tail = {0x1.p-7, 7, (const double[]){0x1.553ea0d6c39e1p-4, -0x1.6a7a42269939p-9,
        0x1.98f1bdd46f48ap-11, -0x1.2ade4be51be7dp-11, 0x1.94e3a1301fed2p-11,
        -0x1.b14d8191dcaffp-10, 0x1.4c1bf975f0773p-8}},
    .digamma = {0x1.62p-1, 24, (const double[]){0x1.928ae4daffde1p-1, -0x1.0b4f3188901a5p-1,
        0x1.6770cae3cc2b1p-3, -0x1.8468cb9b707d4p-5, 0x1.afd80f30393aep-7, -0x1.bad41e6525f02p-9,
        0x1.47535ffd2367p-11, -0x1.c03ab61f20f79p-15, -0x1.885bb7d60a0b1p-18, 0x1.429f2bf3f0064p-21,
        0x1.2538fde8c4a26p-20, -0x1.81fb1cdfb406cp-22, -0x1.01ce1d251f12cp-25, 0x1.6c738119e3cap-25,
        -0x1.408a9e96656b1p-28, -0x1.02511e40e8a69p-28, 0x1.3a321f0113b18p-30,
        0x1.f3d11306e5a0ap-33, -0x1.4eb2c355d693fp-33, -0x1.f6269d13ad8c5p-39,
        0x1.e46470e341a84p-37, -0x1.166b0fcabd957p-40, -0x1.77cee96f9c4e2p-41,
        0x1.86669e0764d8p-44}},
    .digamma_tail = {0x1.p-7, 7, (const double[]){0x1.5511518e7ecafp-4, -0x1.0f0f38be098e6p-7,
        0x1.fbad925f0201dp-9, -0x1.0258b8dd8113cp-8, 0x1.bf0c6c8b27a24p-8, -0x1.22412aacf7a27p-6,
        0x1.04b45e52f051ap-4}},
    .sinc = {0x1.p-3, 9, (const double[]){0x1.9d07d7fc0676bp-1, -0x1.736399539f508p+0,
        0x1.7c383d2c4fe28p-1, -0x1.6c9f92b757e32p-3, 0x1.94f1d763e6e78p-6, -0x1.2535f78222e15p-9,
        0x1.2ab4ea5ffcfc1p-13, -0x1.c3722fbb436b3p-18, 0x1.07195ba656098p-22}},
    .cotangent = {0x1.p-3, 15, (const double[]){0x1.19cf5017fbf8ep+2, 0x1.d54fa1a43d73cp+1,
        0x1.015637be865fdp+2, 0x1.23c771368076p+2, 0x1.4ce6c474f6acep+2, 0x1.7c5161905e5a7p+2,
        0x1.b29cf11f0c838p+2, 0x1.f0b0f45f4c6a9p+2, 0x1.1bd283e94cd31p+3, 0x1.4461847e1b317p+3,
        0x1.72b9a16122edcp+3, 0x1.a69baf7daab68p+3, 0x1.e2c9c4b7f5c6fp+3, 0x1.2ade98afe0858p+4,
        0x1.57536b321129bp+4}},
    .bessel = {0x1.56p-3, 27, (const double[]){0x1.96792cdd2b8d5p+0, 0x1.21f6e5944e88ap+4,
        0x1.dc1900e3ed57bp+6, 0x1.2bc734f9de93ep+8, -0x1.6464be13e295bp+10, -0x1.d0c8f49a1328dp+12,
        0x1.2fa7122efe978p+15, 0x1.b12c9d7d53695p+16, -0x1.4a54eb70daf8ep+20, 0x1.f9898c5ff8a2ap+20,
        0x1.ba850273a6cfbp+24, -0x1.8b25506a171d5p+27, 0x1.1d8040e22f9p+28, 0x1.07ccf0bebfc12p+32,
        -0x1.17911d90e11f8p+35, 0x1.b14db520af5b1p+36, 0x1.47d3eb54e0f5cp+38,
        -0x1.629bf1ff1f366p+42, 0x1.f51e8320e6652p+44, -0x1.6ecc8d64ebac2p+46,
        -0x1.be079bf49155ap+47, 0x1.f079fa170bc38p+52, -0x1.e3d8d458541b4p+55,
        0x1.26d7a55be96f8p+52, 0x1.e6ad7845b5c29p+60, -0x1.2df388d954591p+62,
        -0x1.6fcda27d62837p+63}},
    .bessel_tail = {0x1.56p-5, 24, (const double[]){0x1.0787b228ebe7cp-1, 0x1.b5059f70d2258p+1,
        0x1.29634ace72347p+4, 0x1.7197f870e4188p+6, 0x1.ac5eea5385329p+8, 0x1.cac62dc7c1ff4p+10,
        0x1.b04356a32ba13p+12, 0x1.2593cc289caccp+14, -0x1.22a22f8ffc45ap+14,
        -0x1.d70133b1437ffp+19, -0x1.85137df64af5ep+23, -0x1.2675779ad4f93p+27,
        -0x1.e4ed2957f9644p+30, -0x1.728ab528fe14ep+34, -0x1.5001a6974a3b8p+34,
        0x1.185ce72241618p+43, 0x1.568c932315812p+47, -0x1.2287a7535a22ap+49,
        -0x1.9fed4567843a3p+55, -0x1.df09315c08aabp+57, 0x1.070f2ff9fa7dbp+63,
        0x1.16491efb5f325p+66, -0x1.2fc18884f63acp+69, -0x1.9c360c28b80f3p+72}},
    .digamma_root = {0x1.762d86356be3fp+0, 0x1.b86a722197829p-54},
};
// clang-format on

#endif
