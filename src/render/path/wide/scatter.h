/* How a surface scatters light: glTF's blend of metal, plastic and glass, on GGX microfacets.
 *
 * One facet is drawn from those that the viewer sees, and splits the light into what it mirrors,
 * what it refracts and what enters the matte base. What other facets would then block is not lost:
 * it leaves as from a matte surface, on the same side. So the four lobes of a white surface add up
 * to exactly 1 at any roughness and index, with no table of albedos.
 *
 * Directions point away from the surface, in a frame whose z is the normal on the viewer's side. */
#ifndef SNELL_RENDER_PATH_WIDE_SCATTER_H
#define SNELL_RENDER_PATH_WIDE_SCATTER_H

#include "render/path/stuff.h"
#include "render/path/wide/sampler.h"
#include "render/wide/fresnel.h"

/* A snl_stuff in each lane. */
typedef struct stuffs {
    triples color, specular_color;
    vfloat alpha, metallic, transmission, specular, ratio;
    vmask phong, thin;
    vfloat pane_cosine;
} stuffs;

SNL_INLINE stuffs load_stuffs(const float *const sources[LANES]) {
    const quads blend = load_quads(sources, offsetof(snl_stuff, alpha));
    const quads rest = load_quads(sources, offsetof(snl_stuff, ratio));
    return (stuffs){load_quads(sources, offsetof(snl_stuff, color)).xyz,
                    load_quads(sources, offsetof(snl_stuff, specular_color)).xyz,
                    blend.xyz.x,
                    blend.xyz.y,
                    blend.xyz.z,
                    blend.fourth,
                    rest.xyz.x,
                    is_positive(rest.xyz.y),
                    is_positive(rest.xyz.z),
                    rest.fourth};
}

typedef struct facet_shares {
    triples mirrored, refracted, matte;
    vfloat refracted_cosine;
} facet_shares;

SNL_INLINE vfloat unit_part(vfloat a) {
    return at_most_one(positive_part(a));
}

/* The cosine is between the viewer and the facet's normal. */
SNL_INLINE facet_shares split_at_facet(const stuffs *stuff, vfloat cosine) {
    cosine = unit_part(cosine);
    const interface met = cross_interface(cosine, stuff->ratio);
    const vfloat grazing = grazing_share(cosine);
    const triples tint = triples_along(triples_all(met.reflectance),
                                       triples_sub(stuff->specular_color, triples_all(splat(1))),
                                       head_on_reflectance(stuff->ratio) * (1 - grazing));
    triples coat = triples_scale((triples){unit_part(tint.x), unit_part(tint.y), unit_part(tint.z)},
                                 stuff->specular);
    const vfloat dielectric = 1 - stuff->metallic;
    const vfloat base = dielectric * (1 - triples_peak(coat));
    const triples metal = triples_along(triples_all(grazing), stuff->color, 1 - grazing);
    facet_shares shares = {
        triples_choose(stuff->phong, triples_all(stuff->specular),
                       triples_along(triples_scale(metal, stuff->metallic), coat, dielectric)),
        triples_choose(stuff->phong, triples_all(stuff->transmission),
                       triples_scale(stuff->color, base * stuff->transmission)),
        triples_scale(stuff->color,
                      choose(stuff->phong, splat(1), base * (1 - stuff->transmission))),
        met.refracted_cosine};
    /* Past the critical angle, even a surface with no Fresnel reflection must turn it back. */
    const vfloat passes =
        choose(is_positive(met.refracted_cosine) | stuff->thin, splat(1), splat(0));
    shares.mirrored = triples_along(shares.mirrored, shares.refracted, 1 - passes);
    shares.refracted = triples_scale(shares.refracted, passes);
    return shares;
}

/* Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023. */
SNL_INLINE triples visible_facet(triples viewer, vfloat alpha, pairs random) {
    const triples stretched = triples_unit((triples){alpha * viewer.x, alpha * viewer.y, viewer.z});
    const vfloat height = (1 - random.u) * (1 + stretched.z);
    const vfloat z = height - stretched.z;
    const pairs around = on_circle(square_roots(positive_part(1 - z * z)), random.v);
    return triples_unit(
        (triples){alpha * (around.u + stretched.x), alpha * (around.v + stretched.y), height});
}

SNL_INLINE vfloat stretched_length(triples a, vfloat alpha) {
    return square_roots(alpha * alpha * (a.x * a.x + a.y * a.y) + a.z * a.z);
}

/* Smith's chance that a facet which the viewer sees is seen from this height above the surface too.
 */
SNL_INLINE vfloat unmasked_share(triples viewer, triples direction, vfloat height, vfloat alpha) {
    const vfloat own = stretched_length(viewer, alpha);
    const vfloat share =
        height * (viewer.z + own) / (height * own + viewer.z * stretched_length(direction, alpha));
    return choose(is_positive(height), unit_part(share), splat(0));
}

/* The density of the directions that visible facets mirror, or where `bent` refract. */
SNL_INLINE vfloat glossy_density(const stuffs *stuff, triples viewer, triples facet,
                                 triples direction, vmask bent) {
    const vfloat square = stuff->alpha * stuff->alpha;
    const vfloat spread = facet.x * facet.x + facet.y * facet.y + square * facet.z * facet.z;
    const vfloat visible = square * (float)(2 / SNL_PI) /
                           (spread * spread * (viewer.z + stretched_length(viewer, stuff->alpha)));
    const vfloat seen = triples_dot(viewer, facet);
    const vfloat left = triples_dot(direction, facet);
    const vfloat sum = stuff->ratio * seen + left;
    const vfloat stretch = choose(bent, positive_part(-left) * seen / (sum * sum), splat(0.25F));
    return choose(is_positive(seen) & is_positive(stuff->alpha), visible * stretch, splat(0));
}

/* Glossy and matte, on the viewer's side and beyond. */
enum { MIRRORED, REFRACTED, MATTE, MATTE_BEYOND, LOBES };

typedef struct lobes {
    triples facet, directions[2];
    triples weights[LOBES];
    vfloat peaks[LOBES], total;
} lobes;

SNL_INLINE triples upside_down(triples a) {
    return (triples){a.x, a.y, -a.z};
}

SNL_INLINE void find_lobes(const stuffs *stuff, triples viewer, pairs random, lobes *found) {
    const vmask rough = is_positive(stuff->alpha);
    const triples facet = triples_choose(rough, visible_facet(viewer, stuff->alpha, random),
                                         (triples){splat(0), splat(0), splat(1)});
    const vmask pane = at_most(splat(0), stuff->pane_cosine);
    const facet_shares shares =
        split_at_facet(stuff, choose(pane, stuff->pane_cosine, triples_dot(viewer, facet)));
    const triples incoming = triples_scale(viewer, splat(-1));
    const triples mirrored = reflect(incoming, facet);
    const triples refracted =
        triples_choose(stuff->thin, upside_down(mirrored),
                       refract(incoming, facet, stuff->ratio, shares.refracted_cosine));
    const vfloat above =
        choose(rough, unmasked_share(viewer, mirrored, mirrored.z, stuff->alpha), splat(1));
    const vfloat below =
        choose(rough, unmasked_share(viewer, refracted, -refracted.z, stuff->alpha), splat(1));
    found->facet = facet;
    found->directions[MIRRORED] = mirrored;
    found->directions[REFRACTED] = refracted;
    found->weights[MIRRORED] = triples_scale(shares.mirrored, above);
    found->weights[REFRACTED] = triples_scale(shares.refracted, choose(pane, splat(0), below));
    found->weights[MATTE] =
        triples_along(shares.matte, triples_multiply(shares.mirrored, stuff->color), 1 - above);
    found->weights[MATTE_BEYOND] = triples_scale(shares.refracted, 1 - below);
    found->total = splat(0);
    for (int i = 0; i < LOBES; i++) {
        found->peaks[i] = triples_peak(found->weights[i]);
        found->total += found->peaks[i];
    }
}

typedef struct scattering {
    triples direction, weight;
    /* Of the direction within its lobe, times about that lobe's chance. 0: a perfect mirror's or
     * lens's, which no sample of a light can find. */
    vfloat density;
    vfloat side; /* 1 on the viewer's, and -1 beyond */
} scattering;

SNL_INLINE scattering scatter_matte(triples color, pairs random) {
    const triples direction = cosine_direction(random);
    return (scattering){direction, color, direction.z * (float)(1 / SNL_PI), splat(1)};
}

/* Picks a lobe in proportion to its weight. `matte` is from scatter_matte. */
SNL_INLINE scattering scatter_blend(const stuffs *stuff, triples viewer, const lobes *all,
                                    const scattering *matte, vfloat random) {
    const vfloat mark = random * all->total;
    scattering picked = {0};
    vfloat before = splat(0);
#pragma GCC unroll 4
    for (int i = 0; i < LOBES; i++) {
        const vmask takes = at_most(before, mark) & is_positive(all->peaks[i]);
        const vfloat side = splat(i % 2 ? -1 : 1);
        triples direction = {matte->direction.x, matte->direction.y, matte->direction.z * side};
        vfloat density = matte->density * all->peaks[i] / all->total;
        if (i < MATTE) {
            direction = all->directions[i];
            const vmask bent = less(choose(stuff->thin, splat(1), side), splat(0));
            density = all->peaks[i] * glossy_density(stuff, viewer, all->facet, direction, bent);
        }
        picked = (scattering){
            triples_choose(takes, direction, picked.direction),
            triples_choose(takes, triples_scale(all->weights[i], all->total / all->peaks[i]),
                           picked.weight),
            choose(takes, density, picked.density), choose(takes, side, picked.side)};
        before += all->peaks[i];
    }
    return picked;
}

/* These two give the scattering function times the cosine toward a sample of a light, with each
 * lobe weighted for that sample's credit. A light's density of infinity gives it all. */
SNL_INLINE triples respond_matte(triples weight, vfloat chance, vfloat cosine, vfloat of_light) {
    const vfloat density = positive_part(cosine) * (float)(1 / SNL_PI);
    return triples_scale(weight, density * share_of_credit(of_light, density * chance));
}

SNL_INLINE triples respond_blend(const stuffs *stuff, triples viewer, const lobes *all,
                                 triples direction, vfloat of_light) {
    const vmask beyond = less(direction.z, splat(0));
    const vfloat height = vabs(direction.z);
    const triples matte = respond_matte(
        triples_choose(beyond, all->weights[MATTE_BEYOND], all->weights[MATTE]),
        choose(beyond, all->peaks[MATTE_BEYOND], all->peaks[MATTE]) / all->total, height, of_light);
    const vmask bent = less(choose(stuff->thin, splat(1), direction.z), splat(0));
    direction.z = choose(bent, direction.z, height);
    triples facet = triples_along(direction, viewer, choose(bent, stuff->ratio, splat(1)));
    facet = triples_unit(triples_scale(facet, with_sign_of(splat(1), facet.z)));
    const facet_shares shares = split_at_facet(stuff, triples_dot(viewer, facet));
    const triples weight = triples_scale(triples_choose(beyond, shares.refracted, shares.mirrored),
                                         unmasked_share(viewer, direction, height, stuff->alpha));
    const vfloat density = glossy_density(stuff, viewer, facet, direction, bent);
    const vfloat credit = share_of_credit(of_light, density * triples_peak(weight));
    return triples_along(matte, weight, positive_part(density * credit));
}

#endif
