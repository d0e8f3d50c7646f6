#ifndef SNELL_QUERY_BUILDER_H
#define SNELL_QUERY_BUILDER_H

#include "accel/source.h"

struct snell_builder {
    snl_source source;
    size_t room; /* for geometries */
};

#endif
