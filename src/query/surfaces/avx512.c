#include "simd/avx512.h"

#define FOR_THIS_ISA(name) name##_avx512
#include "query/surfaces/find.h"
