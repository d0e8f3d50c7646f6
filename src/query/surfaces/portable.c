#include "simd/portable.h"

#define FOR_THIS_ISA(name) name##_portable
#include "query/surfaces/find.h"
