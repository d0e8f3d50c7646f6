#include "scene/shells/winding.h"

#include "base/arctangent.h"

#include <stdlib.h>

enum { LEAF_TRIANGLES = 6, HALVING_DEPTH = 64 };

/* Lengths are multiplied by the tree's scale, apart from the centre. */
typedef struct cluster {
    vec3 center;
    double radius;
    vec3 area;      /* the sum of the triangles' areas, each along its normal */
    vec3 spread[3]; /* the same, each times one coordinate of its centroid about the centre */
    vec3 bend[6];   /* the same, times xx, yy, zz, 2xy, 2yz and 2zx, as means over the triangle */
    uint32_t first, count;        /* of its triangles */
    uint32_t after;               /* the next cluster that is not within this one */
    uint32_t all_masks, any_mask; /* the bits that all of its triangles have, and that any has */
} cluster;

typedef struct triangle_entry {
    double numbers[9];
    uint32_t mask, place; /* its place breaks ties when they are sorted by mask */
} triangle_entry;

struct snl_winding_tree {
    snl_memory memory;
    triangle_entry *triangles;
    uint32_t count;
    snl_array tree; /* each cluster is followed by its two halves */
    double scale;   /* a power of two that keeps products within a double's range */
};

SNL_INLINE vec3 corner_from(const snl_winding_tree *own, const double numbers[9], size_t corner,
                            vec3 point) {
    return vec3_scale(vec3_sub(vec3_from_doubles(numbers + 3 * corner), point), own->scale);
}

SNL_INLINE double middle_along(const triangle_entry *triangle, size_t axis) {
    return (triangle->numbers[axis] + triangle->numbers[3 + axis] + triangle->numbers[6 + axis]) /
           3;
}

/* The middle of the box around the triangles' centroids. Returns that box's longest axis. */
static size_t find_center(const triangle_entry *triangles, uint32_t count, double center[3]) {
    double lower[3] = {INFINITY, INFINITY, INFINITY};
    double upper[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (uint32_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            lower[axis] = lesser(lower[axis], middle_along(&triangles[i], axis));
            upper[axis] = greater(upper[axis], middle_along(&triangles[i], axis));
        }
    }
    size_t longest = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        center[axis] = 0.5 * (lower[axis] + upper[axis]);
        longest = upper[axis] - lower[axis] > upper[longest] - lower[longest] ? axis : longest;
    }
    return longest;
}

/* For triangles that are sorted by mask and have several: where to split them between two. */
static uint32_t split_by_mask(const triangle_entry *triangles, uint32_t count) {
    for (uint32_t step = 0;; step++) {
        const uint32_t at = step % 2 ? count / 2 + (step + 1) / 2 : count / 2 - step / 2;
        if (at > 0 && at < count && triangles[at - 1].mask != triangles[at].mask) {
            return at;
        }
    }
}

/* Moves the triangles that lie before a plane to the front, and returns how many do. */
static uint32_t split_by_plane(triangle_entry *triangles, uint32_t count, size_t axis,
                               double plane) {
    uint32_t before = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (middle_along(&triangles[i], axis) < plane) {
            const triangle_entry moved = triangles[before];
            triangles[before++] = triangles[i];
            triangles[i] = moved;
        }
    }
    return before;
}

SNL_INLINE void list_products(vec3 a, double products[6]) {
    const double all[6] = {a.x * a.x, a.y * a.y, a.z * a.z, a.x * a.y, a.y * a.z, a.z * a.x};
    memcpy(products, all, sizeof all);
}

/* A product's mean over a triangle is a twelfth of its sum at the corners and at their sum. */
static void add_triangle(cluster *sum, const vec3 ends[3]) {
    const vec3 area =
        vec3_scale(vec3_cross(vec3_sub(ends[1], ends[0]), vec3_sub(ends[2], ends[0])), 0.5);
    const vec3 whole = vec3_add(vec3_add(ends[0], ends[1]), ends[2]);
    const vec3 at = vec3_scale(whole, 1.0 / 3);
    double products[4][6];
    for (int i = 0; i < 4; i++) {
        list_products(i < 3 ? ends[i] : whole, products[i]);
    }
    for (int i = 0; i < 6; i++) {
        const double total = products[0][i] + products[1][i] + products[2][i] + products[3][i];
        sum->bend[i] = vec3_along(sum->bend[i], area, total / (i < 3 ? 12 : 6));
    }
    sum->area = vec3_add(sum->area, area);
    sum->spread[0] = vec3_along(sum->spread[0], area, at.x);
    sum->spread[1] = vec3_along(sum->spread[1], area, at.y);
    sum->spread[2] = vec3_along(sum->spread[2], area, at.z);
}

static void sum_triangles(const snl_winding_tree *own, cluster *sum) {
    double farthest = 0;
    for (const triangle_entry *triangle = own->triangles + sum->first;
         triangle < own->triangles + sum->first + sum->count; triangle++) {
        vec3 at[3];
        for (size_t i = 0; i < 3; i++) {
            at[i] = corner_from(own, triangle->numbers, i, sum->center);
            farthest = greater(farthest, vec3_dot(at[i], at[i]));
        }
        add_triangle(sum, at);
        sum->all_masks &= triangle->mask;
        sum->any_mask |= triangle->mask;
    }
    sum->radius = sqrt(farthest);
}

static bool add_cluster(snl_winding_tree *own, uint32_t first, uint32_t count, unsigned depth) {
    const size_t index = own->tree.count;
    if (!snl_extend(&own->memory, &own->tree, 1, sizeof(cluster))) {
        return false;
    }
    triangle_entry *triangles = own->triangles + first;
    double center[3];
    const size_t axis = find_center(triangles, count, center);
    cluster made = {vec3_from_doubles(center), .first = first, .count = count,
                    .all_masks = UINT32_MAX};
    sum_triangles(own, &made);
    const bool is_mixed = made.all_masks != made.any_mask;
    if (is_mixed || count > LEAF_TRIANGLES) {
        uint32_t before = is_mixed ? split_by_mask(triangles, count)
                          : depth < HALVING_DEPTH
                              ? split_by_plane(triangles, count, axis, center[axis])
                              : 0;
        before = before == 0 || before == count ? count / 2 : before;
        if (!add_cluster(own, first, before, depth + 1) ||
            !add_cluster(own, first + before, count - before, depth + 1)) {
            return false;
        }
    }
    made.after = (uint32_t)own->tree.count;
    ((cluster *)own->tree.elements)[index] = made;
    return true;
}

snl_winding_tree *snl_open_winding_tree(const snell_scene *scene, size_t count) {
    snl_winding_tree *tree = snl_allocate_owner(&scene->memory.allocator, 0, sizeof *tree);
    if (tree) {
        tree->scale = scene_scale(scene);
        tree->triangles = snl_allocate(&tree->memory, count, sizeof(triangle_entry));
    }
    if (tree && !tree->triangles) {
        snl_free_winding_tree(tree);
        return NULL;
    }
    return tree;
}

void snl_add_to_winding_tree(snl_winding_tree *tree, const double corners[9], uint32_t mask) {
    triangle_entry *added = &tree->triangles[tree->count];
    memcpy(added->numbers, corners, sizeof added->numbers);
    added->mask = mask;
    added->place = tree->count++;
}

static int by_mask(const void *first, const void *second) {
    const triangle_entry *a = first;
    const triangle_entry *b = second;
    return a->mask != b->mask ? (a->mask > b->mask) - (a->mask < b->mask)
                              : (a->place > b->place) - (a->place < b->place);
}

/* The triangles of one mask form a subtree, which a query sees whole or not at all. */
snl_winding_tree *snl_finish_winding_tree(snl_winding_tree *tree) {
    for (uint32_t i = 1; tree && i < tree->count; i++) {
        if (tree->triangles[i].mask < tree->triangles[i - 1].mask) {
            qsort(tree->triangles, tree->count, sizeof(triangle_entry), by_mask);
            break;
        }
    }
    if (tree && tree->count > 0 && !add_cluster(tree, 0, tree->count, 0)) {
        snl_free_winding_tree(tree);
        return NULL;
    }
    return tree;
}

void snl_free_winding_tree(snl_winding_tree *tree) {
    if (tree) {
        snl_release(tree->triangles);
        snl_release(tree->tree.elements);
        snl_release(tree);
    }
}

bool snl_make_winding_trees(const snell_scene *scene) {
    if (scene->winding_tree) {
        return true;
    }
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        if (!snl_make_winding_trees(scene->instances[i].part)) {
            return false;
        }
    }
    snl_winding_tree *tree = snl_open_winding_tree(scene, scene->primitive_count);
    for (uint32_t id = SNL_FIRST_ID; tree && id < first_instance_id(scene); id++) {
        snl_shape shape;
        if (find_shape(scene, id, &shape) && shape.kind == SNL_TRIANGLE) {
            snl_add_to_winding_tree(tree, shape.numbers,
                                    scene->geometries[geometry_of(&scene->ids, id)].mask);
        }
    }
    tree = snl_finish_winding_tree(tree);
    /* Of threads that race, all but the first throw theirs away. */
    if (tree && !atomic_compare_exchange_strong(&((snell_scene *)scene)->winding_tree,
                                                &(snl_winding_tree *){NULL}, tree)) {
        snl_free_winding_tree(tree);
        return true;
    }
    return tree != NULL;
}

snl_viewpoint snl_make_viewpoint(const double point[3], const snl_instance *instance, uint64_t mask,
                                 double far_enough) {
    snl_viewpoint view = {{point[0], point[1], point[2]}, mask, far_enough, .volume_ratio = 1};
    if (instance) {
        move_into_part(instance, point, view.point);
        view.is_uneven = !instance->is_even;
    }
    if (instance && view.is_uneven) {
        vec3 columns[3];
        for (int i = 0; i < 3; i++) {
            columns[i] = vec3_from_doubles(instance->matrix[i]);
        }
        const double norm = safe_length(
            (vec3){safe_length(columns[0]), safe_length(columns[1]), safe_length(columns[2])});
        for (int i = 0; i < 3; i++) {
            columns[i] = vec3_scale(columns[i], 1 / norm);
            vec3_to_doubles(columns[i], view.matrix[i]);
        }
        view.volume_ratio = fabs(vec3_dot(columns[0], vec3_cross(columns[1], columns[2])));
    }
    return view;
}

/* What an offset in the triangles' space is in the outer scene, but for a common factor. */
SNL_INLINE vec3 outer_offset(const snl_viewpoint *view, vec3 offset) {
    if (!view->is_uneven) {
        return offset;
    }
    double moved[3];
    apply_columns(view->matrix, (const double[3]){offset.x, offset.y, offset.z}, moved);
    return vec3_from_doubles(moved);
}

/* Van Oosterom and Strackee's formula. Close to the plane, the side is found exactly. */
static double solid_angle(const snl_winding_tree *own, const double numbers[9],
                          const snl_viewpoint *view) {
    vec3 to[3];
    for (size_t i = 0; i < 3; i++) {
        to[i] = corner_from(own, numbers, i, vec3_from_doubles(view->point));
    }
    double volume = vec3_dot(to[0], vec3_cross(to[1], to[2]));
    const double most = vec3_max_norm(to[0]) * vec3_max_norm(to[1]) * vec3_max_norm(to[2]);
    if (SNL_RARELY(fabs(volume) <= 0x1p-46 * most)) {
        const double side = snl_side_of_triangle(numbers, view->point);
        if (side == 0) {
            return 0;
        }
        volume = copysign(greater(fabs(volume), DBL_MIN), -side);
    }
    double lengths[3];
    for (size_t i = 0; i < 3; i++) {
        to[i] = outer_offset(view, to[i]);
        lengths[i] = vec3_length(to[i]);
    }
    return 2 *
           snl_atan2(volume * view->volume_ratio,
                     lengths[0] * lengths[1] * lengths[2] + vec3_dot(to[0], to[1]) * lengths[2] +
                         vec3_dot(to[1], to[2]) * lengths[0] + vec3_dot(to[2], to[0]) * lengths[1]);
}

/* The first three terms of the solid angle's series about the centre. Under a matrix M the
 * integrand is x / |M x|^3, whose derivatives bring in the metric M^T M. `distance` is |M x| at the
 * centre. */
static double far_solid_angle(const cluster *far, vec3 to_center, double distance,
                              const snl_viewpoint *view) {
    const double per_length = 1 / distance;
    const vec3 toward = vec3_scale(to_center, per_length);
    const vec3 *bend = far->bend;
    vec3 gradient = toward; /* of the distance */
    vec3 curved = vec3_add(vec3_add(bend[0], bend[1]), bend[2]);
    if (view->is_uneven) {
        const vec3 axes[3] = {vec3_from_doubles(view->matrix[0]),
                              vec3_from_doubles(view->matrix[1]),
                              vec3_from_doubles(view->matrix[2])};
        const vec3 moved = outer_offset(view, toward);
        gradient =
            (vec3){vec3_dot(axes[0], moved), vec3_dot(axes[1], moved), vec3_dot(axes[2], moved)};
        curved = (vec3){0, 0, 0};
        for (int i = 0; i < 6; i++) {
            curved = vec3_along(curved, bend[i], vec3_dot(axes[i % 3], axes[(i + i / 3) % 3]));
        }
    }
    curved = vec3_scale(curved, -1.5);
    double products[6];
    list_products(gradient, products);
    for (int i = 0; i < 6; i++) {
        curved = vec3_along(curved, bend[i], 7.5 * products[i]);
    }
    const vec3 turned = {vec3_dot(far->spread[0], toward), vec3_dot(far->spread[1], toward),
                         vec3_dot(far->spread[2], toward)};
    const double trace = far->spread[0].x + far->spread[1].y + far->spread[2].z;
    const vec3 mixed = {2 * bend[0].x + bend[3].y + bend[5].z,
                        2 * bend[1].y + bend[3].x + bend[4].z,
                        2 * bend[2].z + bend[4].y + bend[5].x};
    const double second = trace - 3 * vec3_dot(turned, gradient);
    const double third = vec3_dot(curved, toward) - 1.5 * vec3_dot(mixed, gradient);
    return (vec3_dot(far->area, toward) + (second + third * per_length) * per_length) * per_length *
           per_length * view->volume_ratio;
}

double snl_winding_number(const snl_winding_tree *tree, const snl_viewpoint *view) {
    const cluster *clusters = tree->tree.elements;
    double angle = 0;
    for (size_t i = 0; i < tree->tree.count;) {
        const cluster *here = &clusters[i];
        const vec3 to_center =
            vec3_scale(vec3_sub(here->center, vec3_from_doubles(view->point)), tree->scale);
        const vec3 outside = outer_offset(view, to_center);
        const double squared = vec3_dot(outside, outside);
        const double least = view->far_enough * here->radius;
        if (!(view->mask & (here->any_mask | SNL_UNMASKED))) {
            i = here->after;
        } else if (squared > least * least && view->mask & (here->all_masks | SNL_UNMASKED)) {
            angle += isinf(squared) ? 0 : far_solid_angle(here, to_center, sqrt(squared), view);
            i = here->after;
        } else {
            for (uint32_t j = 0; here->after == i + 1 && j < here->count; j++) {
                angle += solid_angle(tree, tree->triangles[here->first + j].numbers, view);
            }
            i++;
        }
    }
    return angle / (4 * SNL_PI);
}

double snl_triangle_winding_number(const snl_winding_tree *tree, const double corners[9],
                                   const snl_viewpoint *view) {
    return solid_angle(tree, corners, view) / (4 * SNL_PI);
}

bool snl_sees_whole_tree(const snl_winding_tree *tree, uint64_t mask) {
    const cluster *clusters = tree->tree.elements;
    for (size_t i = 0; i < tree->tree.count;) {
        if (!(mask & (clusters[i].any_mask | SNL_UNMASKED))) {
            return false;
        }
        i = mask & (clusters[i].all_masks | SNL_UNMASKED) ? clusters[i].after : i + 1;
    }
    return true;
}
