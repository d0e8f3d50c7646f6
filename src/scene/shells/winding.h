/* Generalised winding numbers, with far triangles summed in clusters (Barill and others 2018), each
 * with a bound on its error. The clusters depend only on the triangles, so the bits do not depend
 * on the scene's structure.
 *
 * A cluster with centre c, radius r and area A is seen from the distance d. Its solid angle is
 * expanded in the offsets s from c, and three terms are kept. Term n of the rest is at most
 * (n + 1) |s|ⁿ / dⁿ⁺² for each unit of area. Outside instances, the first of them is bounded more
 * tightly, by √70 / d⁵ times the norm of the traceless part of the cluster's third moments. The
 * others together are at most (5d − 4r) / (d⁵ (d − r)²) times the integral of |s|⁴.
 *
 * Moving the point by δ changes the whole angle by at most 2δA / (d − r − δ)³. That term covers
 * the floats, with δ set to 2⁻²⁰ d and 2⁻²¹ of the point's offset in its node. Near triangles
 * are summed in floats with bounds of their own, or in doubles where those bounds are wide, and
 * the side of a triangle's plane is found exactly. If the total error still reaches one half,
 * every triangle is summed in doubles.
 *
 * Neighbouring points share the sum of what is far from them; see sums/local_expansion_tmpl.h. */
#ifndef SNELL_SCENE_SHELLS_WINDING_H
#define SNELL_SCENE_SHELLS_WINDING_H

#include "base/parallel.h"
#include "base/progress.h"
#include "scene/search/closest_point.h"

/* What the preparation of a scene for inside tests may use. Its functions fail when memory runs
 * out, or when the host cancels it. */
typedef struct snl_preparation {
    const snell_query *query; /* for its threads; may be NULL */
    snl_progress *progress;
} snl_preparation;

static inline snl_workers preparing_workers(const snl_preparation *preparation, size_t worthwhile) {
    const snell_query *query = preparation->query ? preparation->query : &(snell_query){0};
    return snl_choose_workers(query->threads, worthwhile, query->run_tasks, query->pool);
}

/* A node has up to so many children, and a leaf so many triangles, on every instruction set. */
enum { SNL_WINDING_WIDTH = 16 };

/* No tree is deeper. */
enum { SNL_WINDING_LEVELS = 128 };

/* A triangle has its corners' nine numbers. */
enum { SNL_WINDING_NUMBERS = 9 };

/* Packets read a triangle as floats. Its corners come first, measured from its leaf's first corner.
 * Then come its normal, which is as long as twice its area; at least that area; at least its width
 * across its longest edge; and the largest of those first nine numbers. */
enum { SNL_NORMAL = 9, SNL_AREA = 12, SNL_WIDTH, SNL_EXTENT, SNL_ROUNDED_NUMBERS };

/* Integrals over some triangles, with s the offset from their centre. */
typedef struct snl_cluster {
    vec3 center;
    double radius;
    double area, squared_sum, quartic_sum; /* at least those of 1, |s|^2 and |s|^4 */
    /* That of the unit normal, and of that times x, y, z, xx, yy, zz, xy, yz and zx of s. The ten
     * cubic ones follow, unless an instance has moved some of the triangles. */
    vec3 moments[20];
    bool is_moved;
    uint32_t all_masks, any_mask; /* the bits that all of the triangles have, and that any has */
} snl_cluster;

typedef float snl_winding_row[SNL_WINDING_WIDTH];

/* Its children's clusters, in floats. Their lengths are from `origin`, and times `scale`. */
typedef struct snl_winding_node {
    _Alignas(64) double origin[3];
    double scale;
    uint32_t count, leaves;           /* of its children, and a bit for each that is a leaf */
    uint8_t sizes[SNL_WINDING_WIDTH]; /* of a leaf, which has triangles or one link; else 0 */
    _Alignas(64) uint32_t children[SNL_WINDING_WIDTH]; /* a node, or a leaf's first */
    snl_winding_row center[3], radius, area, quartic_sum;
    /* Over d^5, these bound the first term that the series leaves out: outside instances, and in
     * one. */
    snl_winding_row fourth_term[2];
    /* With u the direction from a point to the centre and d the distance, the solid angle is about
     * L / d^2 + Q / d^3 + C / d^4. These are the coefficients of the polynomials L, Q and C in u.
     */
    snl_winding_row series[19];
    snl_winding_row largest[3];     /* at least the sizes of L, Q and C */
    snl_winding_row moments[10][3]; /* in place of the series, in an instance */
    uint32_t all_masks[SNL_WINDING_WIDTH], any_mask[SNL_WINDING_WIDTH];
} snl_winding_node;

/* Lengths in a tree are the scene's times `scale`, a power of two that keeps them near 1. */
typedef struct snl_winding_tree {
    snl_memory memory;
    double scale;
    size_t count;            /* of its triangles or links */
    snl_winding_node *nodes; /* the root comes first; NULL if the tree is empty */
    snl_cluster whole;
    /* The leaves hold either triangles or links to the trees of a scene and its instances. A leaf's
     * triangles are a row for each of their numbers, each as long as their count. */
    double *triangles;
    float *rounded; /* the same, as packets read them */
    struct snl_tree_link *links;
    snl_placement *placements; /* NULL, or for each link of a scene with nested instances */
} snl_winding_tree;

/* A tree, as an instance places it. */
typedef struct snl_tree_link {
    const snl_winding_tree *tree;
    const snl_instance *placed; /* NULL if nothing moves it */
    uint32_t mask;
    uint32_t instance; /* its number, or SNELL_NONE */
    double scale;      /* of the outer scene's trees */
    /* The instance's matrix from that tree's lengths to the outer ones is `stretch` times `matrix`,
     * which lengthens nothing. The last two bound what that does to areas, and give its volume. */
    double stretch, matrix[3][3], area_ratio, volume_ratio;
} snl_tree_link;

/* Gives the numbers of one of a tree's triangles, and returns its mask. Any thread may call it. */
typedef uint32_t snl_triangle_reader(const void *context, size_t index,
                                     double numbers[SNL_WINDING_NUMBERS]);

/* A tree of so many of a scene's own triangles. NULL on failure. */
snl_winding_tree *snl_make_winding_tree(const snell_scene *scene, size_t count,
                                        snl_triangle_reader *read, const void *context,
                                        const snl_preparation *preparation);

/* A scene's or a part's own tree, or NULL if it has none. */
typedef const snl_winding_tree *snl_tree_getter(const snell_scene *owner);

/* A tree over the trees of a scene and of all its instances, which it borrows. NULL on failure. */
snl_winding_tree *snl_join_winding_trees(const snell_scene *scene, snl_tree_getter *tree_of,
                                         const snl_preparation *preparation);

void snl_free_winding_tree(snl_winding_tree *tree);

double snl_winding_scale(const snell_scene *scene);

/* `instance` may be SNELL_NONE. Only nested instances need `room`, which must outlast the link. */
snl_tree_link snl_link_tree(const snell_scene *scene, uint32_t instance,
                            const snl_winding_tree *tree, snl_placement *room);

/* A query without a mask sees even a geometry whose mask is zero. This bit stands for that. */
#define SNL_UNMASKED (UINT64_C(1) << 32)

bool snl_sees_whole_tree(const snl_winding_tree *tree, uint64_t mask);

/* The solid angle that some trees fill around a good point, in steradians. */
typedef struct snl_winding_sum {
    const snl_tree_link *trees;
    size_t tree_count;
    uint64_t mask;
    double point[3];
    /* If `limit` is not zero, clusters are opened until the angle, or its size if `either_sign`, is
     * surely on one side of it. Where that cannot be, the sum is exact.
     * Otherwise they are opened until none errs by more than `tolerance`. */
    double limit, tolerance;
    bool either_sign;
    double angle, error; /* the trees add to the first, and set the second */
    snl_memory *memory;
    snl_array visits; /* scratch, which the caller frees */
    size_t work;      /* grows by one for each node and leaf that is summed */
} snl_winding_sum;

/* How far an angle, or its size if `either_sign`, is from a limit. */
SNL_INLINE double margin_of_angle(double angle, bool either_sign, double limit) {
    return fabs((either_sign ? fabs(angle) : angle) - limit);
}

/* The factor for the next tolerance, where a margin is this share of the error. The whole error
 * falls about as the tolerance to the power 2/3. */
SNL_INLINE double refinement_for(double share) {
    return lesser(greater(share * sqrt(share), 0.125), 0.5);
}

/* With fewer points than the second, a packet does not pay. */
enum { SNL_WINDING_POINTS = 256, SNL_FEWEST_WINDING_POINTS = 4 };

/* The same for good points, with one tolerance. An error is infinite or NaN where a point is better
 * summed alone. */
typedef struct snl_winding_packet {
    double points[SNL_WINDING_POINTS][3];
    size_t count;
    float tolerance;
    double angles[SNL_WINDING_POINTS], errors[SNL_WINDING_POINTS];
} snl_winding_packet;

#endif
