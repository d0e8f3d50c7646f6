#include "accel/clusters.h"

#include "accel/instance.h"
#include "base/arctangent.h"

/* A cluster stands for its triangles from this many times its radius on. */
#define FAR_ENOUGH 3.0

enum { LEAF_TRIANGLES = 6, HALVING_DEPTH = 64 };

/* Lengths are multiplied by the clusters' scale, apart from the centre. */
typedef struct cluster {
    vec3 center;
    double radius;
    vec3 area;      /* the sum of the triangles' areas, each along its normal */
    vec3 spread[3]; /* the same, each times one coordinate of its centroid about the centre */
    vec3 bend[6];   /* the same, times xx, yy, zz, 2xy, 2yz and 2zx, as means over the triangle */
    uint32_t first, count; /* of its triangles */
    uint32_t after;        /* the next cluster that is not within this one */
} cluster;

typedef struct corners {
    double numbers[9];
} corners;

typedef struct snl_clusters {
    snl_memory memory;
    corners *triangles;
    snl_array tree; /* each cluster is followed by its two halves */
    double scale;   /* a power of two that makes the scene about one long */
} snl_clusters;

SNL_INLINE vec3 corner_from(const snl_clusters *own, const corners *triangle, size_t corner,
                            vec3 point) {
    return vec3_scale(vec3_sub(vec3_from_doubles(triangle->numbers + 3 * corner), point),
                      own->scale);
}

SNL_INLINE double middle_along(const corners *triangle, size_t axis) {
    return (triangle->numbers[axis] + triangle->numbers[3 + axis] + triangle->numbers[6 + axis]) /
           3;
}

/* Sets the centre, and moves the triangles that lie before it on the longest axis to the front.
 * Returns how many do. */
static uint32_t part_triangles(corners *triangles, uint32_t count, vec3 *center) {
    double lower[3] = {INFINITY, INFINITY, INFINITY};
    double upper[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (uint32_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            lower[axis] = lesser(lower[axis], middle_along(&triangles[i], axis));
            upper[axis] = greater(upper[axis], middle_along(&triangles[i], axis));
        }
    }
    *center = vec3_scale(vec3_add(vec3_from_doubles(lower), vec3_from_doubles(upper)), 0.5);
    size_t axis = upper[1] - lower[1] > upper[0] - lower[0];
    axis = upper[2] - lower[2] > upper[axis] - lower[axis] ? 2 : axis;
    uint32_t before = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (middle_along(&triangles[i], axis) < 0.5 * (lower[axis] + upper[axis])) {
            const corners moved = triangles[before];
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

static void sum_triangles(const snl_clusters *own, cluster *sum) {
    double farthest = 0;
    for (const corners *triangle = own->triangles + sum->first;
         triangle < own->triangles + sum->first + sum->count; triangle++) {
        vec3 at[3];
        for (size_t i = 0; i < 3; i++) {
            at[i] = corner_from(own, triangle, i, sum->center);
            farthest = greater(farthest, vec3_dot(at[i], at[i]));
        }
        add_triangle(sum, at);
    }
    sum->radius = sqrt(farthest);
}

static bool add_cluster(snl_clusters *own, uint32_t first, uint32_t count, unsigned depth) {
    const size_t index = own->tree.count;
    if (!snl_extend(&own->memory, &own->tree, 1, sizeof(cluster))) {
        return false;
    }
    cluster made = {.first = first, .count = count};
    uint32_t before = part_triangles(own->triangles + first, count, &made.center);
    before = before == 0 || before == count || depth >= HALVING_DEPTH ? count / 2 : before;
    sum_triangles(own, &made);
    if (count > LEAF_TRIANGLES && (!add_cluster(own, first, before, depth + 1) ||
                                   !add_cluster(own, first + before, count - before, depth + 1))) {
        return false;
    }
    made.after = (uint32_t)own->tree.count;
    ((cluster *)own->tree.elements)[index] = made;
    return true;
}

void snl_free_clusters(snl_clusters *clusters) {
    if (clusters) {
        snl_release(clusters->triangles);
        snl_release(clusters->tree.elements);
        snl_release(clusters);
    }
}

static bool fill_clusters(snl_clusters *own, const snell_scene *scene) {
    own->triangles = snl_allocate(&own->memory, scene->items, sizeof(corners));
    if (!own->triangles) {
        return false;
    }
    uint32_t count = 0;
    for (uint32_t id = SNL_FIRST_ID; id < first_instance_id(scene); id++) {
        snl_shape shape;
        if (find_shape(scene, id, &shape) && shape.kind == SNL_TRIANGLE) {
            memcpy(&own->triangles[count++], shape.numbers, sizeof(corners));
        }
    }
    const vec3 extent = vec3_sub(vec3_from_doubles(scene->contents.upper),
                                 vec3_from_doubles(scene->contents.lower));
    own->scale = count ? safe_scale(vec3_max_norm(extent)) : 1;
    return count == 0 || add_cluster(own, 0, count, 0);
}

bool snl_make_clusters(const snell_scene *scene) {
    if (scene->clusters) {
        return true;
    }
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        if (!snl_make_clusters(scene->instances[i].part)) {
            return false;
        }
    }
    snl_clusters *made = snl_allocate_owner(&scene->memory.allocator, 0, sizeof *made);
    const bool filled = made && fill_clusters(made, scene);
    /* Of threads that race, all but the first throw theirs away. */
    if (!filled || !atomic_compare_exchange_strong(&((snell_scene *)scene)->clusters,
                                                   &(snl_clusters *){NULL}, made)) {
        snl_free_clusters(made);
    }
    return filled;
}

/* Van Oosterom and Strackee's formula. Close to the plane, the side is found exactly. */
static double solid_angle(const snl_clusters *own, const corners *triangle, const double point[3]) {
    vec3 to[3];
    double lengths[3];
    for (size_t i = 0; i < 3; i++) {
        to[i] = corner_from(own, triangle, i, vec3_from_doubles(point));
        lengths[i] = vec3_length(to[i]);
    }
    const double product = lengths[0] * lengths[1] * lengths[2];
    double volume = vec3_dot(to[0], vec3_cross(to[1], to[2]));
    if (SNL_RARELY(fabs(volume) <= 0x1p-48 * product)) {
        const double side = snl_side_of_triangle(triangle->numbers, point);
        if (side == 0) {
            return 0;
        }
        volume = copysign(greater(fabs(volume), DBL_MIN), -side);
    }
    return 2 * snl_atan2(volume, product + vec3_dot(to[0], to[1]) * lengths[2] +
                                     vec3_dot(to[1], to[2]) * lengths[0] +
                                     vec3_dot(to[2], to[0]) * lengths[1]);
}

/* The first three terms of the solid angle's series about the centre. */
static double far_solid_angle(const cluster *far, vec3 to_center, double squared) {
    const double per_length = 1 / sqrt(squared);
    const vec3 toward = vec3_scale(to_center, per_length);
    const vec3 turned = {vec3_dot(far->spread[0], toward), vec3_dot(far->spread[1], toward),
                         vec3_dot(far->spread[2], toward)};
    const double trace = far->spread[0].x + far->spread[1].y + far->spread[2].z;
    double products[6];
    list_products(toward, products);
    const vec3 *bend = far->bend;
    vec3 curved = vec3_scale(vec3_add(vec3_add(bend[0], bend[1]), bend[2]), -1.5);
    for (int i = 0; i < 6; i++) {
        curved = vec3_along(curved, bend[i], 7.5 * products[i]);
    }
    const vec3 mixed = {2 * bend[0].x + bend[3].y + bend[5].z,
                        2 * bend[1].y + bend[3].x + bend[4].z,
                        2 * bend[2].z + bend[4].y + bend[5].x};
    const double second = trace - 3 * vec3_dot(turned, toward);
    const double third = vec3_dot(vec3_along(curved, mixed, -1.5), toward);
    return (vec3_dot(far->area, toward) + (second + third * per_length) * per_length) * per_length *
           per_length;
}

double snl_winding_number(const snell_scene *scene, const double point[3]) {
    const snl_clusters *own = scene->clusters;
    const cluster *tree = own->tree.elements;
    double angle = 0;
    for (size_t i = 0; i < own->tree.count;) {
        const cluster *here = &tree[i];
        const vec3 to_center =
            vec3_scale(vec3_sub(here->center, vec3_from_doubles(point)), own->scale);
        const double squared = vec3_dot(to_center, to_center);
        const bool is_far = squared > FAR_ENOUGH * FAR_ENOUGH * here->radius * here->radius;
        if (is_far) {
            angle += isinf(squared) ? 0 : far_solid_angle(here, to_center, squared);
        }
        for (uint32_t j = 0; !is_far && here->count <= LEAF_TRIANGLES && j < here->count; j++) {
            angle += solid_angle(own, &own->triangles[here->first + j], point);
        }
        i = is_far ? here->after : i + 1;
    }
    double number = angle / (4 * SNL_PI);
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        double within[3];
        move_into_part(&scene->instances[i], point, within);
        number += snl_winding_number(scene->instances[i].part, within);
    }
    return number;
}
