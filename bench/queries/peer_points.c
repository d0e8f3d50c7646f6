/* Embree's point query walks its tree, and leaves the distance to a triangle to a callback. */
#include "peer.h"

typedef float point __attribute__((vector_size(16)));

static point load_point(const float numbers[3]) {
    return (point){numbers[0], numbers[1], numbers[2], 0};
}

static float dot(point a, point b) {
    const point product = a * b;
    return product[0] + product[1] + product[2];
}

/* By the triangle's seven regions, which is the usual way and leaves early. */
static point nearest_on_triangle(point a, point b, point c) {
    const point ab = b - a;
    const point ac = c - a;
    const float a_along[2] = {-dot(ab, a), -dot(ac, a)};
    if (a_along[0] <= 0 && a_along[1] <= 0) {
        return a;
    }
    const float b_along[2] = {-dot(ab, b), -dot(ac, b)};
    if (b_along[0] >= 0 && b_along[1] <= b_along[0]) {
        return b;
    }
    const float c_along[2] = {-dot(ab, c), -dot(ac, c)};
    if (c_along[1] >= 0 && c_along[0] <= c_along[1]) {
        return c;
    }
    const float weights[3] = {b_along[0] * c_along[1] - c_along[0] * b_along[1],
                              c_along[0] * a_along[1] - a_along[0] * c_along[1],
                              a_along[0] * b_along[1] - b_along[0] * a_along[1]};
    if (weights[2] <= 0 && a_along[0] >= 0 && b_along[0] <= 0) {
        return a + ab * (a_along[0] / (a_along[0] - b_along[0]));
    }
    if (weights[1] <= 0 && a_along[1] >= 0 && c_along[1] <= 0) {
        return a + ac * (a_along[1] / (a_along[1] - c_along[1]));
    }
    const float from_b = b_along[1] - b_along[0];
    const float from_c = c_along[0] - c_along[1];
    if (weights[0] <= 0 && from_b >= 0 && from_c >= 0) {
        return b + (c - b) * (from_b / (from_b + from_c));
    }
    return a + (ab * weights[1] + ac * weights[2]) * (1 / (weights[0] + weights[1] + weights[2]));
}

static bool measure_triangle(struct RTCPointQueryFunctionArguments *candidate) {
    const model *geometry = candidate->userPtr;
    struct RTCPointQuery *query = candidate->query;
    const point from = {query->x, query->y, query->z, 0};
    const uint32_t *corners = geometry->triangles[candidate->primID];
    const point step = nearest_on_triangle(load_point(geometry->vertices[corners[0]]) - from,
                                           load_point(geometry->vertices[corners[1]]) - from,
                                           load_point(geometry->vertices[corners[2]]) - from);
    if (!(dot(step, step) < query->radius * query->radius)) {
        return false;
    }
    query->radius = sqrtf(dot(step, step));
    return true;
}

double peer_find_nearest(RTCScene scene, const model *geometry, const double *points, size_t count,
                         float *distances) {
    const double start = peer_start_timing();
    for (size_t i = 0; i < count; i++, points += 3) {
        struct RTCPointQuery query = {(float)points[0], (float)points[1], (float)points[2], 0,
                                      INFINITY};
        struct RTCPointQueryContext context;
        rtcInitPointQueryContext(&context);
        rtcPointQuery(scene, &query, &context, measure_triangle, (void *)geometry);
        distances[i] = query.radius;
    }
    return peer_stop_timing(start);
}
