#include "bvh/traverse/single/order_cache.h"

snl_order_cache snl_order_caches[1 << ORDER_CACHES_LOG2];
