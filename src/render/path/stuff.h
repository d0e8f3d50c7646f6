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
    /* On a smooth thin wall, what goes straight through has been settled already. This is the
     * cosine with the geometric normal that decided its share. Elsewhere it is negative. */
    float pane_cosine;
} snl_stuff;

snl_stuff snl_make_stuff(const snl_finish *finish, const snl_coat *coat, float ratio);

/* The share of a ray that a smooth thin wall lets through unbent. It sets pane_cosine. */
rgb snl_settle_pane(snl_stuff *stuff, float cosine);

#endif
