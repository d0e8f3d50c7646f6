/* A material at one hit, laid out as quads for the wide loops to transpose. */
#ifndef SNELL_RENDER_PATH_STUFF_H
#define SNELL_RENDER_PATH_STUFF_H

#include "render/finish.h"

/* What becomes of a path at a hit. */
typedef enum snl_fate { SNL_ENDS, SNL_PASSES, SNL_MEETS_MATTE, SNL_MEETS_BLEND } snl_fate;

typedef struct snl_stuff {
    rgb color; /* then the fate, as a number */
    rgb specular_color;
    float alpha, metallic, transmission, specular;
    float ratio;       /* the index of refraction that the ray comes from over the one beyond */
    float phong, thin; /* 0 or 1 */
    float crossing;    /* 0 where what goes straight through is already accounted for, or else 1 */
} snl_stuff;

snl_stuff snl_make_stuff(const snl_finish *finish, const snl_coat *coat, float ratio);

/* The share of a ray that a smooth thin wall lets through unbent. */
rgb snl_straight_share(const snl_stuff *stuff, float cosine);

#endif
