// The symbols of SLEEF's finz_ and cinz_ forms, in which a lane's result does not depend on its
// neighbours; the plain forms choose their method by the whole vector. This is included once for
// each instruction set.

// The names are spelled out because sleef.h declares only the functions that the compiler's flags
// allow, and not those that a target pragma does.
#undef NDFUSE_SLEEF_FLOAT
#undef NDFUSE_SLEEF_DOUBLE
#if HWY_TARGET == HWY_AVX3
#define NDFUSE_SLEEF_FLOAT(name, ulp) "Sleef_finz_" #name "f16_" #ulp "avx512f"
#define NDFUSE_SLEEF_DOUBLE(name, ulp) "Sleef_finz_" #name "d8_" #ulp "avx512f"
#elif HWY_TARGET == HWY_AVX2
#define NDFUSE_SLEEF_FLOAT(name, ulp) "Sleef_finz_" #name "f8_" #ulp "avx2"
#define NDFUSE_SLEEF_DOUBLE(name, ulp) "Sleef_finz_" #name "d4_" #ulp "avx2"
#elif HWY_TARGET == HWY_SSE2
#define NDFUSE_SLEEF_FLOAT(name, ulp) "Sleef_cinz_" #name "f4_" #ulp "sse2"
#define NDFUSE_SLEEF_DOUBLE(name, ulp) "Sleef_cinz_" #name "d2_" #ulp "sse2"
#elif HWY_TARGET == HWY_NEON_WITHOUT_AES
#define NDFUSE_SLEEF_FLOAT(name, ulp) "Sleef_finz_" #name "f4_" #ulp "advsimd"
#define NDFUSE_SLEEF_DOUBLE(name, ulp) "Sleef_finz_" #name "d2_" #ulp "advsimd"
#endif
