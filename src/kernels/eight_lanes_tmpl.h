/* The templates that need vectors of exactly eight lanes. */
#include "bvh/traverse/single/single_tmpl.h"
#include "bvh/traverse/stream/nodes_tmpl.h"
