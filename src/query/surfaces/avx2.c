#include "simd/avx2.h"

#define FOR_THIS_ISA(name) name##_avx2
#include "query/surfaces/find.h"
