#include "simd/portable.h"

#include "render/path/wide/scatter.h"

/* A narrower lobe would be lost in the rounding of the normal, so it counts as a mirror. */
#define LEAST_ALPHA 2e-4F

snl_stuff snl_make_stuff(const snl_finish *finish, const snl_coat *coat, float ratio) {
    const snell_material_type type = finish->material->type;
    const bool thin = finish->medium == SNL_AIR;
    const float alpha = coat->roughness * coat->roughness;
    const bool smooth = alpha < LEAST_ALPHA || type == SNELL_PHONG || (!thin && ratio == 1);
    snl_stuff stuff = {coat->color,
                       coat->specular_color,
                       smooth ? 0 : alpha,
                       coat->metallic,
                       coat->transmission,
                       coat->specular,
                       ratio,
                       type == SNELL_PHONG,
                       thin,
                       -1};
    const float room = 1 - coat->specular - coat->transmission;
    if (type == SNELL_PHONG && rgb_peak(stuff.color) > room) {
        /* NFF lets the parts add up to more than 1, with which light would grow without end. */
        stuff.color *= room > 0 ? room / rgb_peak(stuff.color) : 0;
    }
    const bool matte = coat->metallic == 0 && coat->transmission == 0 && coat->specular == 0;
    const bool dark = type == SNELL_UNLIT || (matte && rgb_peak(coat->color) == 0);
    stuff.color[3] = dark ? SNL_ENDS : matte ? SNL_MEETS_MATTE : SNL_MEETS_BLEND;
    return stuff;
}

rgb snl_settle_pane(snl_stuff *stuff, float cosine) {
    if (stuff->thin == 0 || stuff->alpha > 0 || stuff->transmission == 0) {
        return rgb_grey(0);
    }
    stuff->pane_cosine = cosine;
    const float *sources[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        sources[lane] = (const float *)stuff;
    }
    const stuffs same = load_stuffs(sources);
    const triples share = split_at_facet(&same, splat(cosine)).refracted;
    return (rgb){share.x[0], share.y[0], share.z[0]};
}
