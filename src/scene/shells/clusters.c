#include "scene/shells/clusters.h"

/* Where the moments of each degree begin, and the two coordinates of each quadratic one. Then the
 * quadratic moment of each two coordinates, and the three coordinates of each cubic one. */
enum { LINEAR = 1, QUADRATIC = 4, CUBIC = 10, MOMENTS = 20 };
static const int PAIRS[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {1, 2}, {2, 0}};
static const int PAIR_OF[3][3] = {{0, 3, 5}, {3, 1, 4}, {5, 4, 2}};
static const int TRIPLES[10][3] = {{0, 0, 0}, {0, 0, 1}, {0, 0, 2}, {0, 1, 1}, {0, 1, 2},
                                   {0, 2, 2}, {1, 1, 1}, {1, 1, 2}, {1, 2, 2}, {2, 2, 2}};

/* The mean of |s|^4 over a triangle, given its corners and then their sum. */
static double mean_fourth_power(const double at[4][3]) {
    const vec3 sum = vec3_from_doubles(at[3]);
    double squares = 0;
    double mean = 0;
    for (int corner = 0; corner < 3; corner++) {
        const vec3 own = vec3_from_doubles(at[corner]);
        const double square = vec3_dot(own, own);
        const double along = vec3_dot(own, sum);
        const double with_next = vec3_dot(own, vec3_from_doubles(at[(corner + 1) % 3]));
        squares += square;
        mean += 4 * along * along + 8 * along * square + 8 * square * square +
                4 * with_next * with_next;
    }
    const double whole = vec3_dot(sum, sum) + squares;
    return (mean + whole * whole) * (1.0 / 360);
}

/* At least the integral of |s|^3, by the inequality of Cauchy and Schwarz. */
static double cubed_sum_of(const snl_cluster *cluster) {
    return sqrt(cluster->squared_sum) * sqrt(cluster->quartic_sum);
}

/* The centre is the centroid, which makes the error bound least. A product's mean over a triangle
 * is a twelfth of its sum at the corners and at their sum. */
snl_cluster snl_sum_triangles(const double (*triangles)[SNL_WINDING_NUMBERS], size_t count) {
    const vec3 origin = vec3_from_doubles(*triangles);
    vec3 normals[SNL_WINDING_WIDTH];
    double areas[SNL_WINDING_WIDTH];
    snl_cluster sum = {0};
    for (size_t i = 0; i < count; i++) {
        const vec3 start = vec3_from_doubles(triangles[i]);
        const vec3 edges[2] = {vec3_sub(vec3_from_doubles(triangles[i] + 3), start),
                               vec3_sub(vec3_from_doubles(triangles[i] + 6), start)};
        normals[i] = vec3_scale(vec3_cross(edges[0], edges[1]), 0.5);
        areas[i] = vec3_length(normals[i]);
        sum.area += areas[i];
        sum.center = vec3_along(
            sum.center, vec3_along(vec3_sub(start, origin), vec3_add(edges[0], edges[1]), 1.0 / 3),
            areas[i]);
    }
    sum.center = vec3_along(origin, sum.center, 1 / (sum.area + DBL_MIN));
    for (size_t i = 0; i < count; i++) {
        double at[4][3] = {{0}};
        double farthest = 0;
        for (size_t corner = 0; corner < 3; corner++) {
            const vec3 offset = vec3_sub(vec3_from_doubles(triangles[i] + 3 * corner), sum.center);
            vec3_to_doubles(offset, at[corner]);
            vec3_to_doubles(vec3_add(vec3_from_doubles(at[3]), offset), at[3]);
            farthest = greater(farthest, vec3_dot(offset, offset));
        }
        double means[MOMENTS] = {1, at[3][0] * (1.0 / 3), at[3][1] * (1.0 / 3),
                                 at[3][2] * (1.0 / 3)};
        for (int pair = 0; pair < 6; pair++) {
            const int a = PAIRS[pair][0];
            const int b = PAIRS[pair][1];
            means[QUADRATIC + pair] = (at[0][a] * at[0][b] + at[1][a] * at[1][b] +
                                       at[2][a] * at[2][b] + at[3][a] * at[3][b]) *
                                      (1.0 / 12);
        }
        for (int triple = 0; triple < 10; triple++) {
            const int a = TRIPLES[triple][0];
            const int b = TRIPLES[triple][1];
            const int c = TRIPLES[triple][2];
            const double *squares = means + QUADRATIC;
            means[CUBIC + triple] =
                0.2 * (at[3][a] * squares[PAIR_OF[b][c]] + at[3][b] * squares[PAIR_OF[a][c]] +
                       at[3][c] * squares[PAIR_OF[a][b]]) +
                (at[0][a] * at[0][b] * at[0][c] + at[1][a] * at[1][b] * at[1][c] +
                 at[2][a] * at[2][b] * at[2][c] - at[3][a] * at[3][b] * at[3][c]) *
                    (1.0 / 30);
        }
        for (int moment = 0; moment < MOMENTS; moment++) {
            sum.moments[moment] = vec3_along(sum.moments[moment], normals[i], means[moment]);
        }
        sum.squared_sum +=
            areas[i] * (means[QUADRATIC] + means[QUADRATIC + 1] + means[QUADRATIC + 2]);
        sum.quartic_sum += areas[i] * mean_fourth_power((const double(*)[3])at);
        sum.radius = greater(sum.radius, sqrt(farthest));
    }
    return sum;
}

/* The same cluster, with every length times `scale`. */
static snl_cluster scale_cluster(snl_cluster cluster, double scale) {
    const double square = scale * scale;
    cluster.radius *= scale;
    cluster.area *= square;
    cluster.squared_sum *= square * square;
    cluster.quartic_sum *= square * square * square;
    for (int i = 0; i < MOMENTS; i++) {
        cluster.moments[i] =
            vec3_scale(cluster.moments[i], square * (i < LINEAR      ? 1
                                                     : i < QUADRATIC ? scale
                                                     : i < CUBIC     ? square
                                                                     : square * scale));
    }
    return cluster;
}

SNL_INLINE vec3 combine(const vec3 vectors[3], const double columns[3][3], int row) {
    return vec3_along(
        vec3_along(vec3_scale(vectors[0], columns[0][row]), vectors[1], columns[1][row]),
        vectors[2], columns[2][row]);
}

/* Offsets move by the matrix, and vector areas by its cofactors. */
snl_cluster snl_place_cluster(const snl_tree_link *link) {
    const snl_cluster *from = &link->tree->whole;
    snl_cluster to = *from;
    to.all_masks &= link->mask;
    to.any_mask &= link->mask;
    if (!link->placed) {
        return to;
    }
    to.is_moved = true;
    const vec3 *second = from->moments + QUADRATIC;
    const vec3 rows[3][3] = {{second[0], second[3], second[5]},
                             {second[3], second[1], second[4]},
                             {second[5], second[4], second[2]}};
    vec3 cofactors[3];
    for (int axis = 0; axis < 3; axis++) {
        to.moments[LINEAR + axis] = combine(from->moments + LINEAR, link->matrix, axis);
        const vec3 half_moved[3] = {combine(rows[0], link->matrix, axis),
                                    combine(rows[1], link->matrix, axis),
                                    combine(rows[2], link->matrix, axis)};
        for (int pair = axis; pair < 6; pair += 3) {
            to.moments[QUADRATIC + pair] = combine(half_moved, link->matrix, PAIRS[pair][1]);
        }
        cofactors[axis] = vec3_scale(vec3_cross(vec3_from_doubles(link->matrix[(axis + 1) % 3]),
                                                vec3_from_doubles(link->matrix[(axis + 2) % 3])),
                                     link->placed->is_mirrored ? -1 : 1);
    }
    for (vec3 *moment = to.moments; moment < to.moments + 10; moment++) {
        *moment =
            vec3_along(vec3_along(vec3_scale(cofactors[0], moment->x), cofactors[1], moment->y),
                       cofactors[2], moment->z);
    }
    to.area *= link->area_ratio;
    to.squared_sum *= link->area_ratio;
    to.quartic_sum *= link->area_ratio;
    double center[2][3];
    vec3_to_doubles(vec3_scale(from->center, 1 / link->tree->scale), center[0]);
    move_out_of_part(link->placed, center[0], center[1]);
    to.center = vec3_scale(vec3_from_doubles(center[1]), link->scale);
    return scale_cluster(to, link->stretch);
}

static snl_cluster sum_clusters(const snl_cluster *parts, size_t count) {
    snl_cluster sum = {.all_masks = UINT32_MAX};
    for (const snl_cluster *part = parts; part < parts + count; part++) {
        sum.area += part->area;
        sum.is_moved |= part->is_moved;
        sum.center = vec3_along(sum.center, vec3_sub(part->center, parts->center), part->area);
        sum.all_masks &= part->all_masks;
        sum.any_mask |= part->any_mask;
    }
    sum.center = vec3_along(parts->center, sum.center, 1 / (sum.area + DBL_MIN));
    for (const snl_cluster *part = parts; part < parts + count; part++) {
        double shift[3];
        vec3_to_doubles(vec3_sub(part->center, sum.center), shift);
        const vec3 *own = part->moments;
        vec3 shifted[MOMENTS] = {own[0]};
        for (int axis = 0; axis < 3; axis++) {
            shifted[LINEAR + axis] = vec3_along(own[LINEAR + axis], own[0], shift[axis]);
        }
        for (int pair = 0; pair < 6; pair++) {
            const int a = PAIRS[pair][0];
            const int b = PAIRS[pair][1];
            shifted[QUADRATIC + pair] =
                vec3_along(vec3_along(own[QUADRATIC + pair], own[LINEAR + a], shift[b]),
                           shifted[LINEAR + b], shift[a]);
        }
        for (int triple = 0; triple < 10; triple++) {
            const int a = TRIPLES[triple][0];
            const int b = TRIPLES[triple][1];
            const int c = TRIPLES[triple][2];
            const vec3 with_c =
                vec3_along(own[CUBIC + triple], own[QUADRATIC + PAIR_OF[a][b]], shift[c]);
            const vec3 with_b = vec3_along(
                with_c, vec3_along(own[QUADRATIC + PAIR_OF[a][c]], own[LINEAR + a], shift[c]),
                shift[b]);
            shifted[CUBIC + triple] =
                vec3_along(with_b, shifted[QUADRATIC + PAIR_OF[b][c]], shift[a]);
        }
        for (int i = 0; i < MOMENTS; i++) {
            sum.moments[i] = vec3_add(sum.moments[i], shifted[i]);
        }
        const double apart = vec3_length(vec3_from_doubles(shift));
        /* The offsets from a part's own centroid add up to nothing. */
        sum.squared_sum += part->squared_sum + part->area * apart * apart;
        sum.quartic_sum += part->quartic_sum + 4 * apart * cubed_sum_of(part) +
                           apart * apart * (6 * part->squared_sum + part->area * apart * apart);
        sum.radius = greater(sum.radius, apart + part->radius);
    }
    return sum;
}

/* The first three terms of the Taylor series of n . (x + s) / |x + s|^3 in s, each multiplied out
 * to one polynomial. add_series in sums/series_tmpl.h has the order of the coefficients. */
static void make_series(const vec3 moments[10], double series[19]) {
    const vec3 *first = moments + LINEAR;
    const double trace = first[0].x + first[1].y + first[2].z;
    const vec3 xx = moments[QUADRATIC];
    const vec3 yy = moments[QUADRATIC + 1];
    const vec3 zz = moments[QUADRATIC + 2];
    const vec3 xy = moments[QUADRATIC + 3];
    const vec3 yz = moments[QUADRATIC + 4];
    const vec3 zx = moments[QUADRATIC + 5];
    const vec3 mixed = {xx.x + xy.y + zx.z, xy.x + yy.y + yz.z, zx.x + yz.y + zz.z};
    const vec3 lower = vec3_along(vec3_scale(vec3_add(vec3_add(xx, yy), zz), -1.5), mixed, -3);
    const double all[19] = {moments[0].x,
                            moments[0].y,
                            moments[0].z,
                            trace - 3 * first[0].x,
                            -3 * (first[0].y + first[1].x),
                            -3 * (first[2].x + first[0].z),
                            trace - 3 * first[1].y,
                            -3 * (first[1].z + first[2].y),
                            trace - 3 * first[2].z,
                            7.5 * xx.x + lower.x,
                            7.5 * (xx.y + 2 * xy.x) + lower.y,
                            7.5 * (xx.z + 2 * zx.x) + lower.z,
                            7.5 * (yy.x + 2 * xy.y) + lower.x,
                            15 * (xy.z + yz.x + zx.y),
                            7.5 * (zz.x + 2 * zx.z) + lower.x,
                            7.5 * yy.y + lower.y,
                            7.5 * (yy.z + 2 * yz.y) + lower.z,
                            7.5 * (zz.y + 2 * yz.z) + lower.y,
                            7.5 * zz.z + lower.z};
    memcpy(series, all, sizeof all);
}

/* The norm of each polynomial's symmetric tensor bounds it on the unit sphere. A coefficient is the
 * sum of so many equal entries of that. */
static void bound_polynomials(const double series[19], double largest[3]) {
    static const double entries[19] = {1, 1, 1, 1, 2, 2, 1, 2, 1, 1, 3, 3, 3, 6, 3, 1, 3, 3, 1};
    double squares[3] = {0};
    for (int i = 0; i < 19; i++) {
        squares[(i >= 3) + (i >= 9)] += series[i] * series[i] * (1 / entries[i]);
    }
    for (int degree = 0; degree < 3; degree++) {
        largest[degree] = sqrt(squares[degree]);
    }
}

/* Bounds the fourth term of that series, at the distance 1, by the norm of the traceless part of
 * the cubic moments' symmetric tensor. Surfaces that face many ways, or lie evenly about their
 * centre, leave little of it. Polynomials are indexed by the powers of x and of y. */
static double bound_fourth_term(const vec3 cubic[10]) {
    static const double factorials[5] = {1, 1, 2, 6, 24};
    double quartic[5][5] = {{0}};
    for (int triple = 0; triple < 10; triple++) {
        int powers[3] = {0, 0, 0};
        for (int i = 0; i < 3; i++) {
            powers[TRIPLES[triple][i]]++;
        }
        const vec3 terms =
            vec3_scale(cubic[triple],
                       6 / (factorials[powers[0]] * factorials[powers[1]] * factorials[powers[2]]));
        quartic[powers[0] + 1][powers[1]] += terms.x;
        quartic[powers[0]][powers[1] + 1] += terms.y;
        quartic[powers[0]][powers[1]] += terms.z;
    }
    double squared_norm = 0;
    double squared_trace = 0;
    double trace_of_trace = 0;
    for (int x = 0; x <= 4; x++) {
        for (int y = 0, z = 4 - x; z >= 0; y++, z--) {
            const double weight = factorials[x] * factorials[y];
            squared_norm += quartic[x][y] * quartic[x][y] * (weight * factorials[z] / 24);
            if (z >= 2) {
                const double trace =
                    ((x + 2) * (x + 1) * quartic[x + 2][y] + (y + 2) * (y + 1) * quartic[x][y + 2] +
                     z * (z - 1) * quartic[x][y]) *
                    (1.0 / 12);
                squared_trace += trace * trace * (weight * factorials[z - 2] / 2);
                trace_of_trace += x % 2 == 0 && y % 2 == 0 ? trace : 0;
            }
        }
    }
    return sqrt(70.1 * squared_norm - 60 * squared_trace + 6 * trace_of_trace * trace_of_trace);
}

/* Denormals are slow. What this drops is far less than what the bounds below gain. */
SNL_INLINE float to_coefficient(double value) {
    return fabs(value) < 0x1p-100 ? 0 : (float)value;
}

snl_cluster snl_fill_winding_node(snl_winding_node *node, const snl_cluster *children) {
    const snl_cluster sum = sum_clusters(children, node->count);
    vec3_to_doubles(sum.center, node->origin);
    node->scale = 1 / (sum.radius + 0x1p-150);
    for (size_t i = 0; i < node->count; i++) {
        const snl_cluster child = scale_cluster(children[i], node->scale);
        double numbers[19];
        vec3_to_doubles(vec3_sub(child.center, sum.center), numbers);
        for (int axis = 0; axis < 3; axis++) {
            node->center[axis][i] = to_coefficient(numbers[axis] * node->scale);
        }
        node->radius[i] = to_coefficient(child.radius);
        node->area[i] = (float)(child.area + 0x1p-70);
        node->quartic_sum[i] = (float)(child.quartic_sum + 0x1p-90);
        const double most = 4 * cubed_sum_of(&child) + 0x1p-90;
        const double tighter = bound_fourth_term(child.moments + CUBIC) + 0x1p-9 * most;
        node->fourth_term[0][i] = (float)(child.is_moved ? most : lesser(tighter, most));
        node->fourth_term[1][i] = (float)most;
        make_series(child.moments, numbers);
        for (int row = 0; row < 19; row++) {
            node->series[row][i] = to_coefficient(numbers[row]);
        }
        double largest[3];
        bound_polynomials(numbers, largest);
        for (int degree = 0; degree < 3; degree++) {
            node->largest[degree][i] = (float)(largest[degree] + 0x1p-70);
        }
        for (int row = 0; row < 10; row++) {
            node->moments[row][0][i] = to_coefficient(child.moments[row].x);
            node->moments[row][1][i] = to_coefficient(child.moments[row].y);
            node->moments[row][2][i] = to_coefficient(child.moments[row].z);
        }
        node->all_masks[i] = child.all_masks;
        node->any_mask[i] = child.any_mask;
    }
    return sum;
}
