/* The heat map's legend. */
#ifndef SNELL_IO_IMAGE_HEAT_SCALE_H
#define SNELL_IO_IMAGE_HEAT_SCALE_H

#include "world/picture.h"

/* Draws a numbered bar in the bottom left corner, unless the picture is too small for it. */
void snl_draw_heat_scale(const snell_picture *picture, double low, double high);

#endif
