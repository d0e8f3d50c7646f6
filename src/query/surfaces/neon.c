#include "simd/neon.h"

#define FOR_THIS_ISA(name) name##_neon
#include "query/surfaces/find.h"
