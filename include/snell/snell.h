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
 *   The only global state is a cache of hints, which takes no lock and changes no answer, so fork()
 *   is safe.
 * - A call may use 256 KiB of its thread's stack.
 * - A GPU is outside the rules on threads, global state and fork(), and one that is used through
 *   Vulkan is outside the promise above; see "GPUs".
 * - A program written against one release works with the later ones, unless CHANGELOG.md gives an
 *   upgrade step for it, or it uses what is marked SNELL_EXPERIMENTAL. That may change or go in any
 *   release, and with it the types and constants that nothing else uses.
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
#define SNELL_EXPERIMENTAL SNELL_API

#ifdef __cplusplus
extern "C" {
#endif

#define SNELL_VERSION_MAJOR 0
#define SNELL_VERSION_MINOR 2
#define SNELL_VERSION_PATCH 0

/* The id of nothing. */
#define SNELL_NONE UINT32_MAX

/* The largest size of a coordinate, a radius, or a component of a ray's origin or direction. */
#define SNELL_MAX_COORDINATE 1e18f

/* The most primitives and instances in one scene, dropped ones included. */
#define SNELL_MAX_PRIMITIVES 200000000

/* The most levels of instances within instances, and the most keys of anything that moves. */
#define SNELL_MAX_NESTING 8
#define SNELL_MAX_KEYS 129

/* The hits that one line may have with one of the program's own shapes. */
#define SNELL_MAX_USER_HITS 16

/* The deepest tree and the most cells that snell_build_options may ask for. */
#define SNELL_MAX_TREE_DEPTH 90
#define SNELL_MAX_GRID_CELLS 268435456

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
 * zero on spheres, boxes and cones. Outside any instance, `instance` is SNELL_NONE.
 *
 * A miss has t = INFINITY, u = v = 0 and all three ids SNELL_NONE. This struct never grows. */
typedef struct snell_hit {
    float t, u, v;
    uint32_t primitive, geometry, instance;
} snell_hit;

/* The same in doubles, for survey coordinates. Either kind of ray works on either kind of mesh.
 * t is the exact value rounded to the nearest double. These structs never grow. */
typedef struct snell_ray64 {
    double origin[3], tmin, direction[3], tmax;
} snell_ray64;

typedef struct snell_hit64 {
    double t;
    float u, v;
    uint32_t primitive, geometry, instance;
} snell_hit64;

/* Names a primitive. A hit's ids lie in this order too. This struct never grows. */
typedef struct snell_id {
    uint32_t primitive, geometry, instance;
} snell_id;

/* ---- The host's threads, memory and patience ------------------------------------------------- */

/* By default a call that has enough work starts threads, and joins them before it returns. A host
 * program with a pool of its own can run that work instead, by giving a snell_task_runner.
 *
 * The runner must call task(context, index) once for each index below `count`, and return when all
 * those calls have. It may use any threads in any order, or run them one after another: no task
 * waits for another. `count` is at least 2 and at most the `threads` asked for. */
typedef void snell_task(void *context, unsigned index);
typedef void snell_task_runner(void *pool, snell_task *task, void *context, unsigned count);

/* Memory from the host. Both functions may be called from any thread, and from several at once.
 * `alignment` is a power of two. `allocate` returns NULL when it has none; `release` gets the size
 * that was asked for. The library copies this struct, which never grows. */
typedef struct snell_allocator {
    void *(*allocate)(void *context, size_t bytes, size_t alignment);
    void (*release)(void *context, void *memory, size_t bytes);
    void *context;
} snell_allocator;

/* Told the share of a job that is done, which rises to 1. Returning false cancels the job, which
 * then gives SNELL_CANCELLED. It runs on the caller's thread, or under a snell_task_runner on one
 * thread at a time. */
typedef bool snell_progress(void *context, double done);

/* ---- Geometry -------------------------------------------------------------------------------- */

/* A list of geometry, which may be edited; see "Editing". It borrows the caller's arrays, which
 * must stay as they are until it is destroyed, or their geometry is removed or given others. */
typedef struct snell_builder snell_builder;

/* Built and immutable. It owns all that it needs, and any number of threads may query it. */
typedef struct snell_scene snell_scene;

/* The type of the numbers in an array. Doubles are kept as they are, at 72 more bytes for each of
 * the scene's primitives. */
typedef enum snell_scalar { SNELL_FLOAT = 0, SNELL_DOUBLE } snell_scalar;

/* A ray hits a triangle, from either side, when its line meets it in exactly one point, edges and
 * corners included; so a ray in the triangle's plane misses it. A triangle with exactly zero area
 * or a non-finite vertex is dropped and counted; the others keep their ids.
 *
 * A mesh that moves has *keys*: its vertices at evenly spaced times from 0 to 1, between which they
 * move linearly. A ray gets the exact answer for its own time; see snell_query. A moving triangle
 * is dropped only for a vertex that is not finite at some key, and is missed while it has no area.
 */
typedef struct snell_mesh {
    const void *vertices; /* x, y, z */
    size_t vertex_count;
    size_t vertex_stride; /* bytes from one vertex to the next; 0: packed */
    snell_scalar vertex_type;
    uint32_t flags;          /* none is defined */
    const uint32_t *indices; /* three a triangle; NULL: the vertices in order */
    size_t triangle_count;
    /* The keys after the first, one after another, each of vertex_count vertices with the type and
     * the stride of `vertices`. */
    const void *later_vertices;
    size_t later_keys; /* 0: it is still. 1: it goes from `vertices` to `later_vertices` */
    uint64_t reserved[6];
} snell_mesh;

/* Spheres, boxes and cones are surfaces, hit from either side. Spheres and boxes are as exact as
 * triangles, and a ray that only touches one hits it. A cone's t comes from one stable formula in
 * doubles: it has the same bits everywhere, but is not exact. These three structs never grow. */
typedef struct snell_sphere {
    float center[3], radius;
} snell_sphere;

typedef struct snell_box {
    float lower[3], upper[3];
} snell_box;

/* The radius runs evenly from one end to the other. With equal radii it is a cylinder. */
typedef struct snell_cone {
    float base[3], base_radius, apex[3], apex_radius;
} snell_cone;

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

/* Closes both ends of each cone with a disc. */
#define SNELL_CONE_CAPS 1U

/* A cone with a non-finite number, a negative radius, no radius above zero, or both ends at one
 * point is dropped and counted. */
typedef struct snell_cone_set {
    const void *cones; /* base x, y, z, radius, then apex x, y, z, radius, as in snell_cone */
    size_t count;
    size_t stride; /* bytes from one cone to the next; 0: packed */
    snell_scalar type;
    uint32_t flags; /* SNELL_CONE_CAPS, or 0 for open ends */
    uint64_t reserved[8];
} snell_cone_set;

/* A shape of the program's own is two callbacks. They may run on several threads at once, and must
 * give the same answer to the same question for as long as a builder or a scene has the shape. So
 * `context` must last that long too. examples/torus.c has a pair.
 *
 * The first gives a box that holds a primitive. One with a NaN, or with lower > upper on an axis,
 * is dropped and counted. One beyond SNELL_MAX_COORDINATE gives SNELL_OVER_LIMIT. */
typedef void snell_user_bounds(const void *context, uint32_t primitive, double lower[3],
                               double upper[3]);

/* This struct never grows. */
typedef struct snell_user_hit {
    double t;
    double normal[3]; /* toward the front, of any length */
    /* How far the point at t may lie off the surface, so that a spawned ray can start clear of it.
     * 2^-34 of the box's size is always allowed for. */
    double error;
    float u, v; /* are passed on to the hit */
} snell_user_hit;

/* The second writes all the hits from tmin to tmax, in any order, and returns their count. `hits`
 * has SNELL_MAX_USER_HITS places, which start as zeros. The ray is in the shape's own space, and
 * its interval is the whole line's passage through the box, so tmin may be negative. The library
 * then rounds each t, and applies the caller's interval and the query's rules. */
typedef unsigned snell_user_intersect(const void *context, uint32_t primitive,
                                      const snell_ray64 *ray, snell_user_hit *hits);

/* Every query of rays takes these, on the processor. They are as exact as their callback. Queries
 * of points, saving and GPUs give SNELL_UNSUPPORTED. */
typedef struct snell_user_shape_set {
    snell_user_bounds *bounds;
    snell_user_intersect *intersect;
    const void *context; /* passed to both */
    size_t count;
    uint64_t flags; /* none is defined */
    uint64_t reserved[8];
} snell_user_shape_set;

SNELL_API snell_status snell_builder_create(snell_builder **builder);

/* The same, with the builder's memory and that of its scenes taken from the host. The allocator
 * must work until the last of them is destroyed. NULL: the C library's. */
SNELL_API snell_status snell_builder_create_with(const snell_allocator *allocator,
                                                 snell_builder **builder);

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
SNELL_API snell_status snell_add_cones(snell_builder *builder, const snell_cone_set *cones,
                                       uint32_t *geometry);
SNELL_API snell_status snell_add_user_shapes(snell_builder *builder,
                                             const snell_user_shape_set *shapes,
                                             uint32_t *geometry);

/* Places a built scene, the part, by a row-major 3x4 matrix from its space to this one's. Instance
 * ids count from 0, apart from geometry ids; `instance` may be NULL. A hit in an instance has the
 * part's own `geometry` and `primitive`, and the outer ray's t. Mirroring keeps the outside out.
 *
 * The answer is exact for the triangles, spheres and boxes as the matrix moves them without
 * rounding, so parts that meet edge to edge leave no gap. The builder and its scenes keep the part
 * alive, so it may be destroyed at any time.
 *
 * A part may hold instances itself, to SNELL_MAX_NESTING levels. A hit's `instance` is then the
 * *number* that it would have if all were flattened, depth first: a part's own geometry takes one
 * number before its instances', and a part that has only instances takes none. Without nesting,
 * numbers are ids. snell_instance_path turns a number into ids.
 *
 * A matrix that is not finite or not invertible gives SNELL_BAD_ARGUMENT. One that takes the part
 * beyond SNELL_MAX_COORDINATE gives SNELL_OVER_LIMIT, as do deeper nesting and more numbers than
 * 32 bits hold. */
SNELL_API snell_status snell_add_instance(snell_builder *builder, const snell_scene *part,
                                          const double matrix[12], uint32_t *instance);

/* The same with 2 to SNELL_MAX_KEYS matrices, one after another, for evenly spaced times from 0 to
 * 1. Between two of them each entry moves linearly, and so does each point of the part. A turn by
 * the angle a therefore shrinks the part by 1 - cos(a / 2) half way: 0.1% for 5 degrees. Keys with
 * a singular matrix between them, as in half a turn, give SNELL_BAD_ARGUMENT. One key is still. */
SNELL_API snell_status snell_add_moving_instance(snell_builder *builder, const snell_scene *part,
                                                 const double *matrices, size_t key_count,
                                                 uint32_t *instance);

/* A query with a mask sees a primitive only if that mask, its geometry's and those of all the
 * instances around it have a bit in common. Every mask starts with all bits set. */
SNELL_API snell_status snell_set_geometry_mask(snell_builder *builder, uint32_t geometry,
                                               uint32_t mask);
SNELL_API snell_status snell_set_instance_mask(snell_builder *builder, uint32_t instance,
                                               uint32_t mask);

/* ---- GPUs ------------------------------------------------------------------------------------ */

/* Values of `device` in snell_build_options. SNELL_GPU is the best one, which is an exact one if
 * there is any, and SNELL_GPU + i is entry i of snell_list_gpus. SNELL_CUDA + i is CUDA's device i,
 * and SNELL_VULKAN + i the ith best of Vulkan's. All use of a GPU is SNELL_EXPERIMENTAL.
 *
 * CUDA gives the processor's bits. It answers each snell_question, and snell_trace_pixels. It hands
 * the few rays and points that it cannot decide back to the processor, and counts those.
 *
 * Vulkan gives what its driver gives, in floats. It answers snell_trace, snell_occluded and
 * snell_trace_pixels, without `after` or a negative tmin, for scenes that neither move nor nest.
 *
 * No query falls back to the processor: other searches, a filter and costs give SNELL_UNSUPPORTED,
 * unless the query has SNELL_ON_CPU. So does a build with no driver. Too little memory gives
 * SNELL_OUT_OF_MEMORY and a lost device SNELL_DEVICE_FAILED; a query's answers are then unset.
 *
 * A scene that is built for a GPU keeps its tree for the processor too. A refit or a commit
 * makes the GPU's copy anew. CUDA takes only the default structure, and works in the device's
 * primary context. Hit points, surfaces and safe origins always come from the processor. Do not
 * use a GPU in a child that was forked while it was open.
 *
 * Vulkan's answers differ in these ways:
 * - It works in floats. A scene of doubles is rounded about a point within it, so survey
 *   coordinates work. `t` errs most on long, thin triangles.
 * - A ray through an edge or a corner may hit either triangle, and may miss at a mesh's
 *   border.
 * - Of surfaces that coincide to within rounding, the lowest instance and then geometry
 *   wins, as on the processor. Within one geometry the driver decides. This takes a second,
 *   short search in scenes with several geometries or with instances.
 * - A ray that starts on a triangle may miss it.
 * - Bad rays miss, and the shader never hands them to the driver's traversal. So does a
 *   direction whose components are all below 1.2e-38.
 * - An instance's matrix that scales by more than 1e12 either way, or that is nearly singular in
 *   floats, gives `SNELL_OVER_LIMIT`. */
#define SNELL_CPU 0U
#define SNELL_GPU 1U
#define SNELL_CUDA 0x10000U
#define SNELL_VULKAN 0x20000U

typedef enum snell_gpu_kind {
    SNELL_GPU_DISCRETE = 0,
    SNELL_GPU_INTEGRATED,
    SNELL_GPU_OTHER,   /* such as a virtual machine's */
    SNELL_GPU_SOFTWARE /* a driver that runs on the processor, far more slowly than SNELL_CPU */
} snell_gpu_kind;

typedef struct snell_gpu_info {
    char name[256], driver[256];
    char lacks[124]; /* what keeps it from tracing rays; "" if nothing does */
    snell_gpu_kind kind;
    uint64_t memory;   /* bytes */
    uint32_t device;   /* SNELL_CUDA or SNELL_VULKAN, plus its number there */
    uint32_t is_exact; /* 1 if it gives the processor's bits */
    uint64_t reserved[15];
} snell_gpu_info;

/* CUDA's come first, in its own order, and then Vulkan's by kind and memory; a card may be among
 * both. Those that cannot trace rays come last. The first `room` go to `gpus`, and *count gets the
 * number of them all. Where there is none, it gives SNELL_UNSUPPORTED. */
SNELL_EXPERIMENTAL snell_status snell_list_gpus(snell_gpu_info *gpus, size_t room, size_t *count);

/* A GPU is open while a scene or one of these holds it. Opening takes up to seconds, so a program
 * that builds one scene after another should hold it meanwhile. Any thread may use a handle. */
typedef struct snell_gpu snell_gpu;

SNELL_EXPERIMENTAL snell_status snell_open_gpu(uint32_t device, snell_gpu **gpu);

/* NULL is allowed. */
SNELL_EXPERIMENTAL void snell_close_gpu(snell_gpu *gpu);

/* All zero for NULL. */
SNELL_EXPERIMENTAL snell_gpu_info snell_describe_gpu(const snell_gpu *gpu);

/* What a GPU did. Each query adds to it. */
typedef struct snell_gpu_report {
    double seconds; /* that it spent searching, by its own clock */
    /* Only CUDA counts these: the rays that needed a test in doubles before their closest hit's
     * own, and the rays and points that the processor answered. */
    uint64_t in_doubles, handed_back;
    uint64_t reserved[5];
} snell_gpu_report;

/* Plain memory on a CUDA GPU, for those who do not call CUDA themselves. Release it before closing
 * the GPU; that waits for all of the GPU's work, and takes NULL too. A copy comes after the work
 * that is on its CUstream, and is done when it returns. */
SNELL_EXPERIMENTAL snell_status snell_gpu_allocate(snell_gpu *gpu, size_t bytes, void **memory);
SNELL_EXPERIMENTAL void snell_gpu_release(snell_gpu *gpu, void *memory);
SNELL_EXPERIMENTAL snell_status snell_gpu_upload(snell_gpu *gpu, void *target, const void *source,
                                                 size_t bytes, void *stream);
SNELL_EXPERIMENTAL snell_status snell_gpu_download(snell_gpu *gpu, void *target, const void *source,
                                                   size_t bytes, void *stream);

/* ---- Scenes ---------------------------------------------------------------------------------- */

typedef enum snell_structure {
    SNELL_SAH = 0,    /* a bounding volume hierarchy, split by the surface-area heuristic */
    SNELL_MEDIAN,     /* one split at the middle primitive on the longest axis */
    SNELL_KD_TREE,    /* split by the surface-area heuristic */
    SNELL_GRID,       /* uniform, and traversed cell by cell */
    SNELL_BRUTE_FORCE /* every ray against every primitive */
} snell_structure;

/* How the eight-wide SNELL_SAH trades the time to build against the time to trace. */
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

/* Of triangles that have the same three corners, in any order, keeps only the first, and counts the
 * others as dropped. Scans and exports often hold every face twice, which cancels in a count. */
#define SNELL_BUILD_DROP_DUPLICATES 1U

/* The scene remembers the arrays that it was built from, which must then stay as they are until it
 * is destroyed. A loaded scene keeps its file's own. snell_describe_geometry shows them, and saving
 * and snell_builder_from_scene take them, so a mesh keeps the numbers of its vertices. */
#define SNELL_BUILD_KEEP_ARRAYS 2U

typedef struct snell_build_options {
    snell_structure structure;
    snell_quality quality;
    snell_isa isa; /* one that this processor lacks gives SNELL_UNSUPPORTED */
    /* The most threads to use; small jobs use fewer. 0: every core that this process may use.
     * 1: only the caller's thread. */
    unsigned threads;
    snell_task_runner *run_tasks; /* NULL: the library starts its own threads */
    void *pool;                   /* passed to run_tasks */
    snell_progress *progress;     /* may be NULL; hears from a build every few milliseconds */
    void *progress_context;
    /* The most bytes that the build may hold at once, the scene's included; 0: no limit. Passing it
     * gives SNELL_OVER_LIMIT. */
    size_t memory_limit;
    uint32_t flags;

    /* For study. A structure that has no use for one of these ignores it, except as said. */
    uint32_t branches; /* of a hierarchy's nodes: 8, or 2 as in a textbook; 0: 8 */
    /* These two shape a kd-tree or a hierarchy with 2 branches; one with 8 refuses them. A leaf has
     * at most leaf_size primitives, or lies max_depth below the root. 0: chosen. */
    uint32_t leaf_size, max_depth;
    uint32_t grid_cells[3]; /* along each axis; 0: chosen */

    /* SNELL_CPU, or a GPU, which gets a copy of the scene and of its parts. So parts need only be
     * built for SNELL_CPU. */
    uint32_t device;
    uint64_t reserved[16];
} snell_build_options;

typedef struct snell_scene_info {
    size_t primitives;         /* those that rays can hit, in each instance anew */
    size_t dropped;            /* those that were added but left out, likewise */
    size_t bytes;              /* all the memory that the scene holds, apart from its parts */
    double lower[3], upper[3]; /* hold all `primitives` at all times; zero if there are none */
    snell_structure structure;
    snell_isa isa; /* the one in use, never SNELL_ISA_BEST */
    uint32_t geometries;
    uint32_t instances;        /* the count of their numbers, which are what hits have */
    size_t nodes;              /* of a tree, or the cells of a grid */
    size_t device_bytes;       /* of its copy on a GPU, its parts included; 0 for SNELL_CPU */
    uint32_t device;           /* SNELL_CPU, or as in its GPU's snell_gpu_info */
    uint32_t is_exact;         /* 0 if that GPU's answers are not the processor's */
    uint32_t direct_instances; /* those that were added to the scene itself */
    uint32_t nesting;          /* levels of instances */
    uint64_t moves;            /* 1 if anything in it has keys */
    uint64_t reserved[13];
} snell_scene_info;

/* Copies the geometry, so the builder and its arrays may go afterwards. An empty builder makes a
 * valid scene that misses everything. */
SNELL_API snell_status snell_build(const snell_builder *builder, const snell_build_options *options,
                                   snell_scene **scene);

/* For moving geometry: a new scene from `moved`, which lists the same geometries and instances as
 * the builder of `old` did, with other coordinates and matrices. It answers as a fresh build would.
 *
 * An eight-wide hierarchy keeps its tree, which is several times quicker than any build, until
 * neighbours have drifted so far apart that it is better built anew. The other structures always
 * are. The options of `old` hold, apart from those for threads, progress and the memory limit.
 * Where only some things move, snell_commit is quicker still. */
SNELL_API snell_status snell_refit(const snell_scene *old, const snell_builder *moved,
                                   const snell_build_options *options, snell_scene **scene);

/* NULL is allowed. */
SNELL_API void snell_scene_destroy(snell_scene *scene);

/* All zero for NULL. */
SNELL_API snell_scene_info snell_describe(const snell_scene *scene);

typedef enum snell_geometry_kind {
    SNELL_MESH = 0,
    SNELL_SPHERES,
    SNELL_BOXES,
    SNELL_CONES
} snell_geometry_kind;

typedef struct snell_geometry_info {
    snell_geometry_kind kind;
    snell_scalar type;
    uint32_t flags, mask; /* the flags are those of its set */
    size_t primitives;    /* dropped ones included */
    /* Its vertices or other shapes. NULL and 0 without SNELL_BUILD_KEEP_ARRAYS. */
    const void *rows;
    size_t row_count, stride;
    const uint32_t *indices;
    const void *later_rows; /* as a mesh's later_vertices; NULL if `rows` is */
    size_t later_keys;
    uint64_t reserved[8];
} snell_geometry_info;

typedef struct snell_placement {
    const snell_scene *part; /* lasts as long as the scene does */
    double matrix[12];       /* of the key that was asked for */
    uint32_t mask, key_count;
    uint64_t reserved[8];
} snell_placement;

/* What the builder was given for one of the scene's own geometries or instances. Every
 * instance has the key 0. */
SNELL_API snell_status snell_describe_geometry(const snell_scene *scene, uint32_t geometry,
                                               snell_geometry_info *info);
SNELL_API snell_status snell_describe_instance(const snell_scene *scene, uint32_t instance,
                                               size_t key, snell_placement *info);

/* ---- Editing --------------------------------------------------------------------------------- */

/* A scene that changes is one builder, which is edited and then committed, again and again. The
 * edits are those below, adding, and setting masks. One thread at a time may use a builder.
 *
 * An object keeps its id until it is removed, and a later one may then get that id. So edits name
 * objects by handles. A handle is stale once its object is removed, and then gives
 * SNELL_BAD_ARGUMENT. One of its two ids is SNELL_NONE. This struct never grows. */
typedef struct snell_handle {
    uint32_t geometry, instance;
    uint64_t serial;
} snell_handle;

/* The handle of the object that has this id now. */
SNELL_API snell_status snell_geometry_handle(const snell_builder *builder, uint32_t geometry,
                                             snell_handle *handle);
SNELL_API snell_status snell_instance_handle(const snell_builder *builder, uint32_t instance,
                                             snell_handle *handle);

/* In later scenes, a geometry that is removed or hidden has no primitives, and such an instance has
 * an empty part. A hidden object may still be edited. */
SNELL_API snell_status snell_remove(snell_builder *builder, const snell_handle *handles,
                                    size_t count);
SNELL_API snell_status snell_hide(snell_builder *builder, const snell_handle *handles, size_t count,
                                  bool hidden);

/* Gives each of these instances key_count matrices of twelve numbers, as snell_add_moving_instance
 * takes them. With one key it is still. */
SNELL_API snell_status snell_move(snell_builder *builder, const snell_handle *handles, size_t count,
                                  const double *matrices, size_t key_count);

/* Gives each of these objects a mask; see snell_set_geometry_mask. */
SNELL_API snell_status snell_set_masks(snell_builder *builder, const snell_handle *handles,
                                       size_t count, const uint32_t *masks);

/* A geometry's vertices, spheres, boxes or cones, as its own struct describes them. */
typedef struct snell_rows {
    const void *rows;
    size_t count;
    size_t stride; /* bytes from one row to the next; 0: packed */
    snell_scalar type;
    snell_geometry_kind kind;
    const void *later_rows; /* as a mesh's later_vertices */
    size_t later_keys;      /* 0: it is still from now on */
    uint64_t reserved[8];
} snell_rows;

/* Gives a geometry other rows of the same kind and count. They may be in the same array as before,
 * changed just now. A mesh keeps its indices. User shapes have no rows: remove and add them. */
SNELL_API snell_status snell_deform(snell_builder *builder, snell_handle handle,
                                    const snell_rows *rows);

/* A scene that answers as snell_build's would. It costs only what changed since the last commit,
 * and shares the rest with that one's scene, which other threads may go on querying.
 *
 * The time depends on what changed:
 * - Instances: in proportion to their number, whatever their keys, their parts and the rest of
 *   the scene hold.
 * - Geometries: a build of those alone, or a refit if they are the same ones as last time. To
 *   move something rigid, make it an instance.
 * - A quarter of the scene or more: a refit of the whole if nothing was added, removed or
 *   hidden, and else a build.
 *
 * Further:
 * - The second commit copies the tree into arrays that have room to spare, which takes about a
 *   third of a build. That is repeated when the room is used up, so a few commits in many are
 *   slower.
 * - Objects that have stopped changing are merged into larger trees now and then, and into the
 *   whole once they make a quarter of it.
 * - A tree is built anew when half of it is gone, or when refits have raised its surface-area
 *   cost: at once if that has doubled, and after four in a row if it is up by a quarter.
 * - Destroy old scenes, or drop them and their hits in Python, so that later commits reuse their
 *   memory. A scene that is kept shares the tree all the same. But the next commit must then
 *   copy the list of instances if any of them changed, and 4 bytes for each primitive, or 76 in
 *   doubles, if any geometry did.
 * - While only instances change, the shells and winding trees that inside tests prepare carry
 *   over. What is left for the first such test of each scene grows with the number of instances.
 *   `snell_find_volumes` prepares each scene anew.
 *
 * Each commit is a refit or a build of the whole scene if that is for a GPU, has a structure for
 * study, or has clusters far apart. So it is if a mesh of its own has keys: make that a part.
 * With `SNELL_BUILD_DROP_DUPLICATES`, so is one that changes a geometry.
 *
 * The options of the first commit hold, apart from those for threads, progress and the memory
 * limit. After a failure the edits are still there, for the next commit. */
SNELL_API snell_status snell_commit(snell_builder *builder, const snell_build_options *options,
                                    snell_scene **scene);

/* A builder that lists a scene's objects under their ids, as if it had just committed that scene.
 * Without SNELL_BUILD_KEEP_ARRAYS, its arrays are packed and its meshes have no indices. */
SNELL_API snell_status snell_builder_from_scene(const snell_scene *scene, snell_builder **builder);

/* ---- Saving ---------------------------------------------------------------------------------- */

/* A saved scene has its geometry, keys, parts, masks and ids, and opens in every later release. It
 * also has the tree, which makes loading several times quicker than a build; a later release may
 * build that anew. docs/saving.md has the layout.
 *
 * A note is any bytes that a program wants kept with a scene, such as its objects' names. This
 * struct never grows. */
typedef struct snell_note {
    const char *name;
    const void *bytes;
    size_t size;
} snell_note;

/* The file appears whole or not at all, and is on the disk when the call returns. A loaded scene's
 * own notes are saved too, unless one of `notes` has the same name. */
SNELL_API snell_status snell_scene_save(const snell_scene *scene, const snell_note *notes,
                                        size_t note_count, const char *path);

/* The bytes of such a file. They come from the scene's allocator, and last until
 * snell_saved_bytes_destroy, which takes NULL too. This struct never grows. */
typedef struct snell_saved_bytes {
    const void *bytes;
    size_t size;
} snell_saved_bytes;

SNELL_API snell_status snell_scene_save_to_memory(const snell_scene *scene, const snell_note *notes,
                                                  size_t note_count, snell_saved_bytes **saved);
SNELL_API void snell_saved_bytes_destroy(snell_saved_bytes *saved);

/* A file that is cut short or altered gives SNELL_BAD_FILE, and one of a later version of the
 * format SNELL_UNSUPPORTED. The scene has the quality that it was saved with; `options` that ask
 * for another, or for another structure, get a new build. `allocator` is as in
 * snell_builder_create_with. The bytes in memory may go afterwards. */
SNELL_API snell_status snell_scene_load(const char *path, const snell_build_options *options,
                                        const snell_allocator *allocator, snell_scene **scene);
SNELL_API snell_status snell_scene_load_from_memory(const void *bytes, size_t size,
                                                    const snell_build_options *options,
                                                    const snell_allocator *allocator,
                                                    snell_scene **scene);

/* The first note of that name in a loaded scene's file, or all zero. Its bytes are aligned to 8,
 * and last as long as the scene does. */
SNELL_API snell_note snell_scene_note(const snell_scene *scene, const char *name);

/* From a hit's `instance` to the id of the instance at each level, the outermost first. *depth gets
 * the count of those, which is 0 for SNELL_NONE. */
SNELL_API snell_status snell_instance_path(const snell_scene *scene, uint32_t instance,
                                           uint32_t path[SNELL_MAX_NESTING], size_t *depth);

/* ---- Queries --------------------------------------------------------------------------------- */

/* A triangle's front is the side that (v1 - v0) x (v2 - v0) points to, and another shape's is its
 * outside. */
typedef enum snell_side { SNELL_FRONT = 0, SNELL_BACK } snell_side;

/* A ray meeting a surface from one side; it enters a solid by the front. For a ray of floats, t is
 * a float's value. This struct never grows. */
typedef struct snell_crossing {
    double t;
    float u, v;
    uint32_t primitive, geometry, instance;
    snell_side side;
} snell_crossing;

/* Whether a candidate counts; `ray` is its ray's place in the batch. It must be pure: it may run on
 * any thread, in any order, more than once for a candidate, and for some that would not win. */
typedef bool snell_filter(void *context, size_t ray, const snell_crossing *candidate);

/* The work that one ray took. Boxes are a tree's nodes and leaves, or a grid's cells. Empty vector
 * lanes do not count. Unlike answers, the counts depend on how the scene was built, and may differ
 * between releases. This struct never grows. */
typedef struct snell_cost {
    uint64_t boxes_tested, boxes_entered, primitives_tested;
} snell_cost;

#define SNELL_CULL_BACK_FACES 1U
#define SNELL_CULL_FRONT_FACES 2U
/* The processor answers, exactly, even if the scene was built for a GPU. */
#define SNELL_ON_CPU 4U
/* The rays or points, the answers, and the query's `skip`, `masks`, `after` and `times` are all in
 * the memory of the scene's CUDA GPU. The work goes on the query's `stream`, after what is there,
 * and is done when the call returns. */
#define SNELL_ON_DEVICE 8U

/* What is inside, for snell_contains and snell_signed_distance.
 *
 * The automatic rule matches corners by position, and sorts the triangles into connected
 * *shells*. The scene keeps those, at 16 bytes a triangle and about 110 more for those of open
 * shells. Each kind counts so:
 * - Closed shells: their union, decided exactly by the crossings of one ray, however the
 *   triangles wind.
 * - A closed shell that lies within another and is wound against it: a cavity in that shell,
 *   which other solids may still fill. A shell with a quarter of its area wound each way is
 *   against any other.
 * - Solids that share edges or faces: one shell around them all, with its voids.
 * - A face that occurs again, or a flat polygon cut into triangles in another way: it counts
 *   once, unless two solids share it.
 * - An open shell: it faces as most of its area is wound, or outward if it is nearly closed. The
 *   open shells' winding numbers are added, and a sum of 1/2 or more is inside. They never take
 *   a point out of a closed shell.
 *
 * A shell is nearly closed if no hole is larger than a quarter of its area, all holes together
 * are no larger than half, and it has an overhang, which a terrain has not. One shell lies
 * within another if points just inside it, near the corners of up to 1,024 of its faces, all do.
 * Spheres, boxes and capped cones are closed shells that face outward. Shells in instances count
 * as they are placed.
 *
 * A mask hides its geometry before any of this: a cavity without its outer shell is a solid, and
 * what is left of a closed shell is open. A closed shell keeps its inside when `skip` names one
 * of its triangles. */
typedef enum snell_inside_rule {
    /* For meshes as they come. Closed shells are decided exactly and united, whichever way their
     * triangles wind, except that one wound against the shell around it is a cavity. Open shells
     * add the points where their winding numbers sum to 1/2 or more. A repeated face counts once,
     * unless two solids share it. The first call on a scene finds the shells, and the scene keeps
     * them. */
    SNELL_AUTOMATIC = 0,
    /* Where the entries and exits of a ray to infinity do not cancel. Exact, and unites parts that
     * overlap, if each is closed and winds one way. */
    SNELL_NON_ZERO,
    /* Where the exact winding number is at least 1/2 in size. Here and above, a number within 1e-9
     * of 1/2 counts as that. */
    SNELL_WINDING_NUMBER,
    /* Where a ray to infinity has an odd number of crossings. Exact on closed meshes, whichever way
     * their triangles wind. */
    SNELL_EVEN_ODD
} snell_inside_rule;

/* A field that a query cannot honour gives SNELL_UNSUPPORTED; see docs/further-queries.md. */
typedef struct snell_query {
    unsigned threads;             /* as in snell_build_options */
    uint32_t flags;               /* those above */
    snell_task_runner *run_tasks; /* NULL: the library starts its own threads */
    void *pool;                   /* passed to run_tasks */

    /* Choosing what counts. */
    const snell_id *skip;  /* NULL, or for each ray or point a primitive that it passes through */
    size_t skip_stride;    /* bytes; 0: packed. With sizeof(snell_hit) it reads earlier hits' ids */
    const uint32_t *masks; /* NULL, or a mask for each ray or point, in place of `mask` */
    snell_filter *filter;  /* may be NULL */
    void *filter_context;
    uint32_t mask; /* see snell_set_geometry_mask; 0: all bits */

    snell_inside_rule inside;
    double max_distance; /* how far nearest points, distances and exposure look; 0: no limit */
    /* NULL, or room for each ray's cost. The rays then go one by one, and are slower. */
    snell_cost *costs;
    /* NULL, or a hit for each ray: snell_hit for rays of floats, and snell_hit64 for doubles. Only
     * hits that come after it count, in the order of t and then of ids. None comes after a miss. It
     * may be the array that the call fills, so a loop meets each of a ray's hits once. */
    const void *after;

    /* May be NULL. Queries of points, grids and exposure tell it every few milliseconds, and it can
     * cancel them, which leaves their answers unset. Rays never call it: send those in parts. */
    snell_progress *progress;
    void *progress_context;

    snell_gpu_report *gpu_report; /* may be NULL */

    /* When each ray meets a scene that moves, from 0 to 1; a still scene ignores both. A ray with
     * any other time is bad. Give the same times to whatever takes the rays' hits. Queries of
     * points and grids take `time` alone. They build the scene as it is then, in doubles, and it
     * keeps the last such copy. */
    const double
        *times; /* NULL, or a time for each ray, site or exposed point, in place of `time` */
    double time;

    /* A CUstream or cudaStream_t, for SNELL_ON_DEVICE and tables. NULL is the default stream. */
    void *stream;
    uint64_t reserved[9];
} snell_query;

/* The nearest hit of each ray. The library looks at the batch and picks its kernels: batches of a
 * few hundred rays or more are fastest, and faster still where neighbouring rays are alike. A batch
 * too small for threads allocates nothing and makes no system call. */
SNELL_API snell_status snell_trace(const snell_scene *scene, const snell_ray *rays, snell_hit *hits,
                                   size_t count, const snell_query *query);

SNELL_API snell_status snell_trace64(const snell_scene *scene, const snell_ray64 *rays,
                                     snell_hit64 *hits, size_t count, const snell_query *query);

/* True exactly where snell_trace would report a hit, and faster. */
SNELL_API snell_status snell_occluded(const snell_scene *scene, const snell_ray *rays,
                                      bool *occluded, size_t count, const snell_query *query);
SNELL_API snell_status snell_occluded64(const snell_scene *scene, const snell_ray64 *rays,
                                        bool *occluded, size_t count, const snell_query *query);

/* Each direction is scaled to length 1, so that t is a distance. */
#define SNELL_UNIT_DIRECTIONS 1U

/* A camera's rays, one for each pixel. In floats, a pixel's origin is
 * (origin + column * origin_per_column) + row * origin_per_row, and its direction likewise. A
 * pinhole camera steps the direction, and an orthographic one the origin. */
typedef struct snell_pixel_rays {
    snell_ray first; /* of column 0 and row 0; its tmin and tmax hold for all */
    float origin_per_column[3], origin_per_row[3];
    float direction_per_column[3], direction_per_row[3];
    uint32_t columns, rows; /* at most SNELL_MAX_PIXEL_RAYS_SIDE each */
    uint64_t flags;         /* SNELL_UNIT_DIRECTIONS */
    uint64_t reserved[8];
} snell_pixel_rays;

#define SNELL_MAX_PIXEL_RAYS_SIDE 16777216

/* snell_trace for those rays, row after row, with no array of them: a GPU makes its own, which
 * saves their upload. A query with skip, masks, times, a filter or costs gives SNELL_UNSUPPORTED.
 */
SNELL_EXPERIMENTAL snell_status snell_trace_pixels(const snell_scene *scene,
                                                   const snell_pixel_rays *pixels, snell_hit *hits,
                                                   const snell_query *query);

/* One of those rays. Vulkan's own may differ from it in the last bits. */
SNELL_EXPERIMENTAL snell_ray snell_pixel_ray(const snell_pixel_rays *pixels, uint32_t column,
                                             uint32_t row);

/* ---- Crossings ------------------------------------------------------------------------------- */

/* Where rays pass through the surface: the hits of the ray shifted sideways by one fixed
 * infinitesimal, so that it meets no edge or corner. A whole line crosses a closed mesh an even
 * number of times. A tangent to a curved shape is a hit but no crossing.
 *
 * These and the inside tests may need memory. After SNELL_OUT_OF_MEMORY their answers are unset. */
SNELL_API snell_status snell_count_crossings(const snell_scene *scene, const snell_ray *rays,
                                             uint32_t *counts, size_t count,
                                             const snell_query *query);
SNELL_API snell_status snell_count_crossings64(const snell_scene *scene, const snell_ray64 *rays,
                                               uint32_t *counts, size_t count,
                                               const snell_query *query);

/* Ray i has the crossings from starts[i] up to starts[i + 1], in order of t and then as for ties
 * between hits. This struct never grows. */
typedef struct snell_crossing_list {
    const snell_crossing *crossings;
    const size_t *starts; /* one more than there are rays */
} snell_crossing_list;

/* Every crossing, however many there are. The list's memory comes from the scene's allocator, and
 * lasts until snell_crossing_list_destroy, which takes NULL too. */
SNELL_API snell_status snell_list_crossings(const snell_scene *scene, const snell_ray *rays,
                                            snell_crossing_list **list, size_t count,
                                            const snell_query *query);
SNELL_API snell_status snell_list_crossings64(const snell_scene *scene, const snell_ray64 *rays,
                                              snell_crossing_list **list, size_t count,
                                              const snell_query *query);
SNELL_API void snell_crossing_list_destroy(snell_crossing_list *list);

/* ---- Points ---------------------------------------------------------------------------------- */

/* Points are packed x, y, z. One with a NaN, or larger than SNELL_MAX_COORDINATE, is bad: it is
 * outside, near nothing and not exposed, and disturbs no other. */

/* By the query's `inside` rule. A point on the surface is inside. Spheres, boxes and capped cones
 * count as closed surfaces; a scene with an open cone gives SNELL_UNSUPPORTED. */
SNELL_API snell_status snell_contains(const snell_scene *scene, const double *points, bool *inside,
                                      size_t count, const snell_query *query);

/* Generalised winding numbers: the solid angle that the surface fills, over 4 pi. That is 1 inside
 * a closed surface whose fronts face out, 0 outside, and between the two near a hole. Far triangles
 * are summed in clusters, to within about 0.003. The first call on a scene prepares those, and the
 * scene keeps them. */
SNELL_API snell_status snell_winding_numbers(const snell_scene *scene, const double *points,
                                             double *numbers, size_t count,
                                             const snell_query *query);

/* How the triangles join. Corners are matched by position, whatever their geometry. Each instance
 * counts on its own. */
typedef struct snell_mesh_report {
    size_t open_edges; /* with an odd number of triangles: SNELL_EVEN_ODD needs there to be none */
    /* Others, along which more triangles run one way than the other: SNELL_NON_ZERO needs there to
     * be none of these either. */
    size_t miswound_edges;
    size_t duplicate_faces; /* those that SNELL_BUILD_DROP_DUPLICATES would drop */
    /* What SNELL_AUTOMATIC makes of the triangles. Solids that share faces are one shell. */
    uint64_t closed_shells; /* cavities included */
    uint64_t cavities;
    uint64_t open_shells;   /* with none, every answer is exact */
    uint64_t flipped_faces; /* those that it takes to face against their winding */
    uint64_t reserved[12];
} snell_mesh_report;

SNELL_API snell_status snell_check_meshes(const snell_scene *scene, snell_mesh_report *report);

/* From one formula in doubles, with ties decided as for hits. With nothing in reach, `distance` is
 * infinite, the point, u and v are zero, and the ids SNELL_NONE. This struct never grows. */
typedef struct snell_nearest {
    double point[3], distance;
    float u, v;
    uint32_t primitive, geometry, instance;
} snell_nearest;

/* The nearest point of the surface, within the query's max_distance. Distances are the outer
 * scene's. Spheres, boxes or cones in an instance that scales unevenly give SNELL_UNSUPPORTED. */
SNELL_API snell_status snell_find_nearest(const snell_scene *scene, const double *points,
                                          snell_nearest *nearest, size_t count,
                                          const snell_query *query);

/* That distance, negative where snell_contains is true, and +0 on the surface. Beyond max_distance
 * it is infinite, with the right sign. */
SNELL_API snell_status snell_signed_distance(const snell_scene *scene, const double *points,
                                             double *distances, size_t count,
                                             const snell_query *query);

/* The same, with the unit vector along which the distance grows, packed x, y, z. It points away
 * from the nearest point outside, and toward it inside. On the surface it is the outward normal,
 * which at an edge or a corner is the mean of the faces' normals, weighted by their angles there.
 * Beyond max_distance it is zero. `distances` may be NULL. */
SNELL_API snell_status snell_signed_distance_gradients(const snell_scene *scene,
                                                       const double *points, double *distances,
                                                       double *gradients, size_t count,
                                                       const snell_query *query);

/* As in a hit, `geometry` is the part's own where there is an instance; it is SNELL_NONE if only
 * several of the part's geometries together hold the point. This struct never grows. */
typedef struct snell_volume {
    uint32_t geometry, instance;
} snell_volume;

/* The geometry or instance that holds each point, or SNELL_NONE for both. Each is judged alone, by
 * SNELL_AUTOMATIC. Of several, the one whose shell around the point is smallest wins, so the
 * innermost does. A point on a surface belongs to that. The first call on a scene of several
 * geometries copies each, and the scene keeps the copies. It takes no `skip`. */
SNELL_API snell_status snell_find_volumes(const snell_scene *scene, const double *points,
                                          snell_volume *volumes, size_t count,
                                          const snell_query *query);

/* ---- Arrays on a GPU, wherever they lie ------------------------------------------------------ */

typedef enum snell_question {
    SNELL_CLOSEST_HITS = 0, /* as snell_trace */
    SNELL_OCCLUSION,
    SNELL_CROSSING_COUNTS,
    SNELL_INSIDE_TESTS, /* as snell_contains */
    SNELL_NEAREST_POINTS,
    SNELL_SIGNED_DISTANCES
} snell_question;

#define SNELL_MAX_AXES 6

typedef enum snell_column_type {
    SNELL_NO_COLUMN = 0,
    SNELL_CONSTANT_COLUMN,
    SNELL_FLOAT_COLUMN,
    SNELL_DOUBLE_COLUMN,
    SNELL_WORD_COLUMN /* of uint32_t */
} snell_column_type;

/* One number for each ray or point of a table. This struct never grows. */
typedef struct snell_column {
    snell_column_type type;
    uint32_t unused;
    const void *data;
    double constant;                 /* in place of `data`; rounded, for rays of floats */
    int64_t strides[SNELL_MAX_AXES]; /* in bytes; they may be zero or negative */
} snell_column;

/* A query on arrays in a CUDA GPU's memory as libraries of arrays keep them: apart, strided and
 * broadcast. Points are `origins`. The columns from `times` on may be left out, and stand for those
 * of a snell_query; ids are the primitive, the geometry and the instance. */
typedef struct snell_table {
    snell_question question;
    snell_scalar type; /* of the rays and their t; SNELL_FLOAT takes no doubles for those */
    size_t axes;
    int64_t extents[SNELL_MAX_AXES];
    snell_column origins[3], directions[3], tmin, tmax;
    snell_column times, masks, skip[3], after_t, after[3];

    /* The answers, each packed in C's order. Any may be NULL. The first has the t or the distance,
     * or else the whole answer, and the rest are the other fields of hits and of nearest points. */
    void *answers;
    float *u, *v;
    uint32_t *primitives, *geometries, *instances;
    double *points; /* x, y, z; NaN with nothing in reach */
    bool *found;
    uint64_t reserved[8];
} snell_table;

/* As with SNELL_ON_DEVICE, which it implies. */
SNELL_EXPERIMENTAL snell_status snell_answer_table(const snell_scene *scene,
                                                   const snell_table *table,
                                                   const snell_query *query);

/* ---- Grids of points ------------------------------------------------------------------------- */

/* Along each axis, `counts` points from `lower` to `upper`. Point i is at i * step + lower, with
 * step = (upper - lower) / (count - 1), and the last at `upper`, as NumPy's linspace has them. A
 * lone one is at `lower`. The answer for [x, y, z] is at (x * counts[1] + y) * counts[2] + z. */
typedef struct snell_point_grid {
    size_t counts[3];
    double lower[3], upper[3];
    uint64_t reserved[8];
} snell_point_grid;

/* Sets the bounds of a grid that has its counts, so that they leave one cell around the scene. An
 * axis with one point has it in the middle. */
SNELL_API snell_status snell_fit_grid(const snell_scene *scene, snell_point_grid *grid);

/* These give the bits of snell_contains and snell_signed_distance at the grid's points, many times
 * faster, and need one bit of memory for each. Distances of the type SNELL_FLOAT are those rounded.
 * They take a `mask`, but no `masks` or `skip`. */
SNELL_API snell_status snell_contains_grid(const snell_scene *scene, const snell_point_grid *grid,
                                           bool *inside, const snell_query *query);
SNELL_API snell_status snell_signed_distance_grid(const snell_scene *scene,
                                                  const snell_point_grid *grid, void *distances,
                                                  snell_scalar type, const snell_query *query);

/* ---- Exposure -------------------------------------------------------------------------------- */

/* Directions are in each point's own frame, whose z axis is its normal. */
#define SNELL_EXPOSURE_ABOUT_NORMALS 1U
/* Each weight is multiplied by the cosine between its direction and the point's normal. */
#define SNELL_EXPOSURE_COSINE 2U

/* A ray from every point in every direction. Sun hours, ambient occlusion and view factors are all
 * sums over those. */
typedef struct snell_exposure {
    const double *points; /* off the surface: see snell_safe_origins64 */
    /* NULL, or one for each point, of any length. A direction that does not rise above a point's
     * plane then counts for nothing. Both flags need normals. */
    const double *normals;
    size_t point_count;
    const double *directions; /* packed x, y, z, away from the points, of any length but zero */
    const double *weights;    /* a row for each direction; NULL: all 1 */
    size_t direction_count;
    uint64_t flags;
    /* The length of those rows, such as twelve for months; 0: 1. Each sum below is then a row of
     * that length, and the rays are traced only once. */
    uint64_t weight_columns;
    uint64_t reserved[15];
} snell_exposure;

/* `unblocked` gets, for each point, the sum of the weights whose rays hit nothing within the
 * query's max_distance. `landed` gets a row for each point, with the weight whose nearest hit is on
 * each geometry and then on each instance. Either may be NULL. Memory grows with the points plus
 * the directions, not with their product. A filter's `ray` is the point's place. */
SNELL_API snell_status snell_find_exposure(const snell_scene *scene, const snell_exposure *exposure,
                                           double *unblocked, double *landed,
                                           const snell_query *query);

/* ---- Watching a ray and a build -------------------------------------------------------------- */

typedef enum snell_step_kind {
    SNELL_STEP_TEST_BOX = 0,
    SNELL_STEP_ENTER_BOX,
    SNELL_STEP_TEST_PRIMITIVE,
    SNELL_STEP_HIT,       /* a primitive that was just tested is the nearest so far */
    SNELL_STEP_DEFER_BOX, /* a box goes on the stack, since a sibling comes first */
    SNELL_STEP_PRUNE_BOX  /* a box is skipped, since it starts beyond the nearest hit so far */
} snell_step_kind;

typedef struct snell_step {
    snell_step_kind kind;
    /* Of the box, or of the primitive's box, below the scene's root. It counts on through an
     * instance. A hierarchy with 8 branches keeps no box around its root, and so starts at 1. */
    uint32_t depth;
    /* Of the primitive. A box has only `instance`, which is SNELL_NONE outside any. */
    uint32_t primitive, geometry, instance;
    uint32_t is_leaf; /* 1 for a box that holds only primitives or instances */
    double t;         /* where the ray ends after this step: at the nearest hit so far, or tmax */
    double lower[3], upper[3]; /* of the box or the primitive; within an instance, in its part */
    /* Where the ray enters and leaves the box, or twice where it first hits the primitive, however
     * near the best hit is. Both are infinite if it misses. */
    double entry, exit;
    double slabs[3][2]; /* where the ray's line enters and leaves the box's slab on each axis */
    /* Tells it from the other boxes of its scene or part. It is 0 for the root and for a primitive,
     * and at most 8 times that scene's `nodes`. */
    uint64_t box;
} snell_step;

/* Flags of a snell_query that only snell_list_steps takes. They change the work, and never the hit.
 * With the first, a hierarchy takes children in stored order, and not the nearest first. With the
 * second, a box is entered even if it starts beyond the nearest hit so far. */
#define SNELL_STEPS_UNORDERED 0x100U
#define SNELL_STEPS_UNPRUNED 0x200U

/* The steps of one ray's traversal to its nearest hit, as snell_cost counts them. The first `room`
 * go to `steps`, and *count gets the number of them all. */
SNELL_EXPERIMENTAL snell_status snell_list_steps(const snell_scene *scene, const snell_ray *ray,
                                                 snell_step *steps, size_t room, size_t *count,
                                                 const snell_query *query);

/* For a box, it returns whether to visit what the box holds. */
typedef bool snell_tree_visitor(void *context, const snell_step *step);

/* Visits the scene's structure depth first, and the part of each instance in it. A box comes as
 * SNELL_STEP_ENTER_BOX and a primitive as SNELL_STEP_TEST_PRIMITIVE, with all distances zero. */
SNELL_EXPERIMENTAL snell_status snell_visit_tree(const snell_scene *scene,
                                                 snell_tree_visitor *visitor, void *context);

/* The matrix of the instance with this number at time 0, which takes a step's box out of its part.
 * For nested instances it is their rounded product. */
SNELL_EXPERIMENTAL snell_status snell_instance_matrix(const snell_scene *scene, uint32_t instance,
                                                      double matrix[12]);

/* One way to divide a box's primitives between two children. */
typedef struct snell_split {
    double plane; /* halfway between the two sides' nearest centroids on the axis */
    /* The surface-area heuristic: the sum over both sides of `shares` times `counts`. */
    double cost;
    double shares[2]; /* each side's surface area over the whole box's */
    double lower[2][3], upper[2][3];
    uint32_t counts[2];
    uint32_t axis;
    uint32_t is_cheapest; /* 1 for the one that SNELL_SAH takes */
} snell_split;

#define SNELL_MAX_SPLITS 46

/* The splits that the builder of a hierarchy with 2 branches weighs for one of its boxes. The first
 * is the one that SNELL_MEDIAN takes, and the candidates of SNELL_SAH follow, by axis and plane. A
 * box with one primitive has none. Another structure gives SNELL_UNSUPPORTED. */
SNELL_EXPERIMENTAL snell_status snell_list_splits(const snell_scene *scene, uint64_t box,
                                                  snell_split splits[SNELL_MAX_SPLITS],
                                                  size_t *count);

/* ---- From a hit to data ---------------------------------------------------------------------- */

/* An attribute has a row for each triangle, and not for each vertex. */
#define SNELL_PER_FACE 1U

/* Data on one mesh, such as its colours or its temperatures. */
typedef struct snell_attribute {
    const void *values; /* packed rows of `width` numbers */
    size_t row_count, width;
    snell_scalar type;
    uint32_t geometry;       /* the mesh's id */
    const uint32_t *indices; /* as in its snell_mesh */
    size_t triangle_count;
    uint64_t flags;
    uint64_t reserved[8];
} snell_attribute;

/* Writes a row of `results` for each place on that geometry, and leaves the other rows as they are.
 * `places` is the address of the first `u` in an array of hits, crossings, nearest points or sites,
 * and `stride` is the size of one of those. Their instances are not looked at. */
SNELL_API snell_status snell_interpolate(const snell_attribute *attribute, const void *places,
                                         size_t stride, double *results, size_t count);

/* ---- From a hit to the next ray -------------------------------------------------------------- */

/* The point and the unit geometric normal of each of the hits that snell_trace gave for these rays
 * on this scene, as packed x, y, z. `normals` may be NULL. A miss gets a point of NaNs and a normal
 * of zeros. A hit whose ids are not the scene's gives SNELL_BAD_ARGUMENT. */
SNELL_API snell_status snell_find_hit_points(const snell_scene *scene, const snell_ray *rays,
                                             const snell_hit *hits, double *points, float *normals,
                                             size_t count, const snell_query *query);
SNELL_API snell_status snell_find_hit_points64(const snell_scene *scene, const snell_ray64 *rays,
                                               const snell_hit64 *hits, double *points,
                                               double *normals, size_t count,
                                               const snell_query *query);

/* The surface at a hit, for new rays to leave from. All zero for a miss. This struct never grows.
 */
typedef struct snell_surface {
    /* The hit's point, unless that is within a margin of its face's edges; then a point of the face
     * that is not. For floats the margin is about 2^-15 of the point's coordinates at most. The
     * move is no longer than the margin over the sine of half the triangle's smallest angle. */
    double position[3];
    /* The unit geometric normal, whichever side the ray came from: along (v1 - v0) x (v2 - v0) on
     * a triangle, and outward on other shapes. */
    float normal[3];
    /* A point this far from `position` along the normal, either way, is still strictly on that side
     * after it is rounded to floats. It follows from the hit's own rounding errors, so it scales
     * with the scene. */
    float clearance;
} snell_surface;

/* The surface at each hit, with the arguments of snell_find_hit_points. The processor finds both,
 * for any scene; on one built for Vulkan, clearances for floats allow for that GPU's rounding too.
 */
SNELL_API snell_status snell_find_surfaces(const snell_scene *scene, const snell_ray *rays,
                                           const snell_hit *hits, snell_surface *surfaces,
                                           size_t count, const snell_query *query);

/* A ray along `direction` that starts just off the surface, on the side that it leaves by, so it
 * cannot hit the place that it left. Nor can it slip through a closed mesh, at any edge or corner
 * of one degree or more, wherever the solid is 16 units in the last place of the face's largest
 * coordinate thick; for doubles, 128. Between faces that lie along the axes, 4 are enough. tmin is
 * 0 and tmax infinite. */
SNELL_API snell_ray snell_spawn_ray(const snell_surface *surface, const float direction[3]);

/* The same in doubles, with a clearance that allows only for their rounding. */
SNELL_API snell_status snell_find_surfaces64(const snell_scene *scene, const snell_ray64 *rays,
                                             const snell_hit64 *hits, snell_surface *surfaces,
                                             size_t count, const snell_query *query);
SNELL_API snell_ray64 snell_spawn_ray64(const snell_surface *surface, const double direction[3]);

/* A place on one side of a triangle, such as a sensor's or a texel's. u and v are as in a hit.
 * This struct never grows. */
typedef struct snell_site {
    float u, v;
    uint32_t primitive, geometry, instance;
    snell_side side;
} snell_site;

/* For each site, a point so near it and no nearer that rays which leave by that side hit neither
 * the triangle nor its flat neighbours. It keeps from the edges as a surface's position does.
 * `normals` may be NULL, or gets the unit normal of that side. Both are packed x, y, z, and are NaN
 * for a triangle that was dropped. A site that names no primitive of the scene gives
 * SNELL_BAD_ARGUMENT, and one on another shape SNELL_UNSUPPORTED. */
SNELL_API snell_status snell_safe_origins(const snell_scene *scene, const snell_site *sites,
                                          float *origins, float *normals, size_t count,
                                          const snell_query *query);
SNELL_API snell_status snell_safe_origins64(const snell_scene *scene, const snell_site *sites,
                                            double *origins, double *normals, size_t count,
                                            const snell_query *query);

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
