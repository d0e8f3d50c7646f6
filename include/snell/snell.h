/* Snell's query library: what does this ray hit?
 *
 * The answer is the one that exact arithmetic gives on the caller's numbers, rounded once. Its bits
 * do not depend on the instruction set, thread count, structure, build quality, batch size, order
 * of the rays, or the caller's rounding and flush-to-zero modes.
 *
 * Rules for the whole header:
 * - In a struct that ends in `reserved`, zero means the default, and where it holds only options a
 *   NULL pointer means all defaults. A `reserved` word that is not zero, an unknown flag, or an
 *   enum value that this build lacks gives SNELL_UNSUPPORTED.
 * - Arrays need only their natural alignment, and nothing is read past their end.
 * - A failed call leaks nothing and changes nothing; snell_last_error() says why it failed.
 * - No call prints, exits, aborts, or leaves a thread running or a floating-point mode changed.
 *   There is no global state, so fork() is safe.
 */
#ifndef SNELL_SNELL_H
#define SNELL_SNELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define SNELL_API __attribute__((visibility("default")))
#else
#define SNELL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define SNELL_VERSION_MAJOR 0
#define SNELL_VERSION_MINOR 1
#define SNELL_VERSION_PATCH 0

/* The id of nothing. */
#define SNELL_NONE UINT32_MAX

/* The largest size of a coordinate, a radius, or a component of a ray's origin or direction. */
#define SNELL_MAX_COORDINATE 1e18f

/* The most primitives in one scene, dropped ones included. */
#define SNELL_MAX_PRIMITIVES 200000000

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum snell_status {
    SNELL_OK = 0,
    SNELL_BAD_ARGUMENT,
    SNELL_OUT_OF_MEMORY,
    SNELL_OVER_LIMIT,
    SNELL_UNSUPPORTED,
    SNELL_BAD_FILE,
    SNELL_IO_FAILED,
    SNELL_DEVICE_FAILED,
    SNELL_CANCELLED
} snell_status;

/* The running library's version, as "major.minor.patch". */
SNELL_API const char *snell_version(void);

/* This thread's last failure, as a sentence that names the cause; "" if there was none. The text
 * lasts until this thread's next failure. */
SNELL_API const char *snell_last_error(void);

/* ---- Rays and hits --------------------------------------------------------------------------- */

/* The points origin + t * direction with tmin <= t <= tmax. The direction may have any non-zero
 * length, and t counts in that length. tmin may be negative and tmax infinite.
 *
 * A ray is bad if it holds a NaN, if its direction is zero, if its origin or direction is larger
 * than SNELL_MAX_COORDINATE, or if tmin > tmax. A bad ray misses at once and disturbs no other.
 * This struct never grows. */
typedef struct snell_ray {
    float origin[3], tmin, direction[3], tmax;
} snell_ray;

/* t is the exact value rounded to the nearest float, ties to even, zero as +0. That rounded value
 * is what meets tmin, tmax and other hits; one too large for a float is a miss. Among equal t the
 * lowest instance wins, then the lowest geometry, then the lowest primitive.
 *
 * u and v weigh a triangle's second and third vertex, with u >= 0, v >= 0 and u + v <= 1. They are
 * zero on other shapes. Outside any instance, `instance` is SNELL_NONE.
 *
 * A miss has t = INFINITY, u = v = 0 and all three ids SNELL_NONE. This struct never grows. */
typedef struct snell_hit {
    float t, u, v;
    uint32_t primitive, geometry, instance;
} snell_hit;

/* ---- Geometry -------------------------------------------------------------------------------- */

/* A list of geometry. It borrows the caller's arrays, which must stay as they are until it is
 * destroyed. */
typedef struct snell_builder snell_builder;

/* The type of the numbers in an array. SNELL_DOUBLE gives SNELL_UNSUPPORTED in this version. */
typedef enum snell_scalar { SNELL_FLOAT = 0, SNELL_DOUBLE } snell_scalar;

/* A ray hits a triangle, from either side, when its line meets it in exactly one point, edges and
 * corners included; so a ray in the triangle's plane misses it. A triangle with exactly zero area
 * or a non-finite vertex is dropped and counted; the others keep their ids. */
typedef struct snell_mesh {
    const void *vertices; /* x, y, z */
    size_t vertex_count;
    size_t vertex_stride; /* bytes from one vertex to the next; 0: packed */
    snell_scalar vertex_type;
    uint32_t flags;          /* none is defined */
    const uint32_t *indices; /* three a triangle; NULL: the vertices in order */
    size_t triangle_count;
    uint64_t reserved[8];
} snell_mesh;

/* Spheres and boxes are surfaces, hit from either side. Their t comes from one stable formula in
 * doubles: it has the same bits everywhere, but is not exact. */
typedef struct snell_sphere {
    float center[3], radius;
} snell_sphere;

typedef struct snell_box {
    float lower[3], upper[3];
} snell_box;

/* A sphere with a non-finite number, or whose radius is not above zero, is dropped and counted. */
typedef struct snell_sphere_set {
    const void *spheres; /* x, y, z, radius, as in snell_sphere */
    size_t count;
    size_t stride; /* bytes from one sphere to the next; 0: packed */
    snell_scalar type;
    uint32_t flags; /* none is defined */
    uint64_t reserved[8];
} snell_sphere_set;

/* Boxes lie along the axes, and may be flat. One with a non-finite number, with lower > upper on
 * an axis, or with no area is dropped and counted. */
typedef struct snell_box_set {
    const void *boxes; /* lower x, y, z, then upper x, y, z, as in snell_box */
    size_t count;
    size_t stride; /* bytes from one box to the next; 0: packed */
    snell_scalar type;
    uint32_t flags; /* none is defined */
    uint64_t reserved[8];
} snell_box_set;

SNELL_API snell_status snell_builder_create(snell_builder **builder);

/* NULL is allowed. Scenes built from the builder live on. */
SNELL_API void snell_builder_destroy(snell_builder *builder);

/* Each call adds one geometry, with ids 0, 1, ... in the order of the calls, whatever their kind;
 * `geometry` receives the id and may be NULL. Primitives count from 0 within their geometry.
 *
 * An index out of range gives SNELL_BAD_ARGUMENT and names the triangle. A finite number beyond
 * SNELL_MAX_COORDINATE, or more than SNELL_MAX_PRIMITIVES in all, gives SNELL_OVER_LIMIT. */
SNELL_API snell_status snell_add_mesh(snell_builder *builder, const snell_mesh *mesh,
                                      uint32_t *geometry);
SNELL_API snell_status snell_add_spheres(snell_builder *builder, const snell_sphere_set *spheres,
                                         uint32_t *geometry);
SNELL_API snell_status snell_add_boxes(snell_builder *builder, const snell_box_set *boxes,
                                       uint32_t *geometry);

/* ---- Threads --------------------------------------------------------------------------------- */

/* By default a call that has enough work starts threads, and joins them before it returns. A host
 * program with a pool of its own can run that work instead, by giving a snell_task_runner.
 *
 * The runner must call task(context, index) once for each index below `count`, and return when all
 * those calls have. It may use any threads in any order, or run them one after another: no task
 * waits for another. `count` is at least 2 and at most the `threads` asked for. */
typedef void snell_task(void *context, unsigned index);
typedef void snell_task_runner(void *pool, snell_task *task, void *context, unsigned count);

/* ---- Scenes ---------------------------------------------------------------------------------- */

/* Built and immutable. It owns all that it needs, and any number of threads may query it. */
typedef struct snell_scene snell_scene;

/* SNELL_MEDIAN, SNELL_KD_TREE and SNELL_GRID give SNELL_UNSUPPORTED in this version. */
typedef enum snell_structure {
    SNELL_SAH = 0, /* an eight-wide bounding volume hierarchy */
    SNELL_MEDIAN,
    SNELL_KD_TREE,
    SNELL_GRID,
    SNELL_BRUTE_FORCE /* every ray against every primitive */
} snell_structure;

/* How SNELL_SAH trades the time to build against the time to trace. */
typedef enum snell_quality {
    SNELL_BALANCED = 0, /* a binned surface-area heuristic */
    SNELL_FAST_BUILD,   /* Morton order */
    SNELL_FAST_TRACE    /* the heuristic with spatial splits, which may store 40% more triangles */
} snell_quality;

typedef enum snell_isa {
    SNELL_ISA_BEST = 0,
    SNELL_ISA_PORTABLE,
    SNELL_ISA_AVX2,
    SNELL_ISA_AVX512,
    SNELL_ISA_NEON
} snell_isa;

typedef struct snell_build_options {
    snell_structure structure;
    snell_quality quality;
    snell_isa isa; /* one that this processor lacks gives SNELL_UNSUPPORTED */
    /* The most threads to use; small jobs use fewer. 0: every core that this process may use.
     * 1: only the caller's thread. */
    unsigned threads;
    snell_task_runner *run_tasks; /* NULL: the library starts its own threads */
    void *pool;                   /* passed to run_tasks */
    uint64_t reserved[16];
} snell_build_options;

typedef struct snell_scene_info {
    size_t primitives;         /* those that rays can hit */
    size_t dropped;            /* those that were added but left out */
    size_t bytes;              /* all the memory that the scene holds */
    double lower[3], upper[3]; /* the bounds of `primitives`; zero if there are none */
    snell_structure structure;
    snell_isa isa; /* the one in use, never SNELL_ISA_BEST */
    uint64_t reserved[16];
} snell_scene_info;

/* Copies the geometry, so the builder and its arrays may go afterwards. An empty builder makes a
 * valid scene that misses everything. */
SNELL_API snell_status snell_build(const snell_builder *builder, const snell_build_options *options,
                                   snell_scene **scene);

/* NULL is allowed. */
SNELL_API void snell_scene_destroy(snell_scene *scene);

/* All zero for NULL. */
SNELL_API snell_scene_info snell_describe(const snell_scene *scene);

/* ---- Queries --------------------------------------------------------------------------------- */

typedef struct snell_query {
    unsigned threads;             /* as in snell_build_options */
    uint32_t flags;               /* none is defined */
    snell_task_runner *run_tasks; /* NULL: the library starts its own threads */
    void *pool;                   /* passed to run_tasks */
    uint64_t reserved[16];
} snell_query;

/* The nearest hit of each ray. The library looks at the batch and picks its kernels: batches of a
 * few hundred rays or more are fastest, and faster still where neighbouring rays are alike. A batch
 * too small for threads allocates nothing and makes no system call. */
SNELL_API snell_status snell_trace(const snell_scene *scene, const snell_ray *rays, snell_hit *hits,
                                   size_t count, const snell_query *query);

/* True exactly where snell_trace would report a hit, and faster. */
SNELL_API snell_status snell_occluded(const snell_scene *scene, const snell_ray *rays,
                                      bool *occluded, size_t count, const snell_query *query);

/* ---- From a hit to the next ray -------------------------------------------------------------- */

/* The surface at a hit. All zero for a miss. This struct never grows. */
typedef struct snell_surface {
    double position[3];
    /* The unit geometric normal, whichever side the ray came from: along (v1 - v0) x (v2 - v0) on
     * a triangle, outward on a sphere or box. */
    float normal[3];
    /* A point this far from `position` along the normal, either way, is still strictly on that side
     * after it is rounded to floats. It follows from the hit's own rounding errors, so it scales
     * with the scene. */
    float clearance;
} snell_surface;

/* The surface at each of the hits that snell_trace gave for these rays on this scene. A hit whose
 * ids are not the scene's gives SNELL_BAD_ARGUMENT. */
SNELL_API snell_status snell_find_surfaces(const snell_scene *scene, const snell_ray *rays,
                                           const snell_hit *hits, snell_surface *surfaces,
                                           size_t count, const snell_query *query);

/* A ray along `direction` that starts just off the surface, on the side that it leaves by, so it
 * cannot hit the place that it left. tmin is 0 and tmax infinite. */
SNELL_API snell_ray snell_spawn_ray(const snell_surface *surface, const float direction[3]);

/* ---- One ray against one shape --------------------------------------------------------------- */

/* These need no scene, and give the bits that a scene of that one shape would. A bad ray misses,
 * and so does a shape that a scene would drop or refuse. Outputs are written only on a hit. */

/* The Möller-Trumbore test, made exact. True on a hit within [tmin, tmax]. */
SNELL_API bool snell_intersect_triangle(const snell_ray *ray, const float v0[3], const float v1[3],
                                        const float v2[3], float *t, float *u, float *v);

/* Where the ray's whole line meets the sphere, whatever tmin and tmax leave out. Returns the number
 * of roots: 0, 1 for a tangent (both entries then hold it), or 2, in increasing order. */
SNELL_API int snell_intersect_sphere(const snell_ray *ray, const snell_sphere *sphere,
                                     float roots[2]);

/* The slab test. True if the ray has a point within [tmin, tmax] in the solid box; `interval` is
 * then the t at which its whole line enters and leaves, not clipped to [tmin, tmax]. */
SNELL_API bool snell_intersect_box(const snell_ray *ray, const snell_box *box, float interval[2]);

#ifdef __cplusplus
}
#endif

#endif
