/* To the library, a circle is a sphere with its centre at z = 0, met by a ray in that plane. */
#ifndef SNELL_VIEWER_CIRCLES_H
#define SNELL_VIEWER_CIRCLES_H

#include <snell/snell.h>

#define TURN 6.283185307179586

enum { PLANE_WIDTH = 160, PLANE_HEIGHT = 100 };

extern const char *const preset_names[];

typedef struct circle_preset {
    int kind; /* its place in preset_names */
    uint32_t count, seed;
} circle_preset;

/* The caller frees them. NULL if there is no memory. */
snell_sphere *make_circles(circle_preset recipe);

#endif
