/* Decides which way the open surfaces face. Each patch first faces as most of its area is wound.
 * Patches that share a vertex then form one shell, which is turned outward if it is nearly closed.
 * They are turned together so that the bore of a part with cracks does not become a rod. */
#include "scene/shells/disjoint_sets.h"
#include "scene/shells/steps.h"

/* A shell is nearly closed if no hole has more than this share of its area, and all of them
 * together no more than twice that. A cube without its lid has a fifth. */
#define LARGEST_HOLE 0.25

/* Where more than two faces meet, a wall that occurs more often than the others lies between two
 * solids, whose own faces join past it. */
static bool join_past_walls(const snl_topology *mesh, uint32_t edge, uint32_t pair[2]) {
    if (count_active(mesh, edge, pair) <= 2) {
        return count_active(mesh, edge, pair) == 2;
    }
    uint32_t least = UINT32_MAX;
    uint32_t count = 0;
    FOR_HALF_EDGES (half, mesh, edge) {
        const snl_welded_face *face = face_of(mesh, *half);
        if (face->is_active && face->copies <= least) {
            count = face->copies < least ? 0 : count;
            least = face->copies;
            pair[count++ % 2] = *half;
        }
    }
    return count == 2;
}

typedef struct patch_votes {
    vec3 normal; /* the vector area, as the first face winds */
    double area;
    double agreement; /* the area wound as the first face is, less the area wound against it */
    bool has_open_face, has_one_sided_face, meets_one_sided_face;
} patch_votes;

/* A patch that cannot be oriented stays as it is wound. */
static int32_t orientation_in(const snl_topology *mesh, const snl_patches *patches, uint32_t face) {
    return patches->orientation[face] ? patches->orientation[face]
                                      : majority_sign(&mesh->faces[face]);
}

static void count_votes(const snl_topology *mesh, const snl_patches *patches, patch_votes *votes) {
    for (uint32_t i = 0; i < mesh->face_count; i++) {
        const snl_welded_face *face = &mesh->faces[i];
        if (face->is_active) {
            patch_votes *own = &votes[patches->of_face[i]];
            const vec3 area = vector_area(mesh, face);
            const int32_t orientation = orientation_in(mesh, patches, i);
            own->normal = vec3_along(own->normal, area, orientation);
            own->area += vec3_length(area);
            if (!face->is_shared) {
                own->agreement += orientation * majority_sign(face) * vec3_length(area);
                own->has_open_face = true;
                own->has_one_sided_face |= face->winding != 0;
            }
        }
    }
    bool any_is_two_sided = false;
    for (uint32_t patch = 0; patch < patches->count; patch++) {
        any_is_two_sided |= !votes[patch].has_one_sided_face;
    }
    for (uint32_t edge = 0; any_is_two_sided && edge < mesh->edge_count; edge++) {
        bool is_one_sided = false;
        FOR_HALF_EDGES (half, mesh, edge) {
            is_one_sided |= face_of(mesh, *half)->winding != 0;
        }
        FOR_HALF_EDGES (half, mesh, edge) {
            if (is_one_sided && face_of(mesh, *half)->is_active) {
                votes[patches->of_face[*half / 3]].meets_one_sided_face = true;
            }
        }
    }
}

/* A two-sided sheet on a one-sided surface is a wall between solids, or a fin: it bounds nothing.
 */
static bool is_boundary(const patch_votes *votes) {
    return votes->has_open_face && (votes->has_one_sided_face || !votes->meets_one_sided_face ||
                                    vec3_length(votes->normal) <= LARGEST_HOLE * votes->area);
}

static bool orient_patches(snl_topology *mesh) {
    snl_patches patches;
    const bool has_patches = snl_find_patches(mesh, join_past_walls, &patches);
    patch_votes *votes = snl_allocate_zeros(mesh->memory, patches.count, sizeof *votes);
    const bool oriented = has_patches && votes;
    if (oriented) {
        count_votes(mesh, &patches, votes);
    }
    for (uint32_t i = 0; oriented && i < mesh->face_count; i++) {
        if (mesh->faces[i].is_active && is_boundary(&votes[patches.of_face[i]])) {
            const int32_t sign = votes[patches.of_face[i]].agreement < 0 ? -1 : 1;
            mesh->faces[i].facing = (int8_t)(sign * orientation_in(mesh, &patches, i));
        }
    }
    snl_release(votes);
    snl_free_patches(&patches);
    return oriented;
}

/* Holes and shells are named by their first vertices, from which their offsets are measured. */
typedef struct hole {
    vec3 normal; /* the vector area of any surface that has the same boundary */
    vec3 vertex_sum;
    double vertex_count;
} hole;

typedef struct open_shell {
    vec3 normal;
    double area, largest_hole, all_holes;
    double volume; /* with each hole closed by a cone from its middle */
    bool overhangs;
} open_shell;

/* What the faces add up to along an edge. Zero unless it is on a boundary; `ends` then gets its
 * vertices. */
static int32_t balance_at(const snl_topology *mesh, uint32_t edge, uint32_t ends[2]) {
    int32_t balance = 0;
    FOR_HALF_EDGES (half, mesh, edge) {
        balance += face_of(mesh, *half)->facing * direction_of(mesh, *half);
    }
    if (balance != 0) {
        const uint32_t half = mesh->half_edges[mesh->edge_starts[edge]];
        ends[0] = vertex_along(mesh, half, direction_of(mesh, half) < 0);
        ends[1] = vertex_along(mesh, half, direction_of(mesh, half) > 0);
    }
    return balance;
}

static uint32_t is_on_hole(const snl_topology *mesh, uint32_t edge) {
    uint32_t ends[2];
    return balance_at(mesh, edge, ends) != 0;
}

static bool measure_holes(const snl_topology *mesh, uint32_t *shell_of, open_shell *shells) {
    uint32_t *hole_of = make_sets(mesh->memory, mesh->positions.count);
    hole *holes = snl_allocate_zeros(mesh->memory, mesh->positions.count, sizeof *holes);
    uint32_t *rims = snl_map_edges(mesh, is_on_hole);
    const bool measured = hole_of && holes && rims;
    uint32_t ends[2] = {0, 0};
    for (uint32_t edge = 0; measured && edge < mesh->edge_count; edge++) {
        if (rims[edge] && balance_at(mesh, edge, ends) != 0) {
            unite_sets(hole_of, ends[0], ends[1]);
        }
    }
    for (uint32_t edge = 0; measured && edge < mesh->edge_count; edge++) {
        if (!rims[edge]) {
            continue;
        }
        const int32_t balance = balance_at(mesh, edge, ends);
        const uint32_t first = find_root(hole_of, ends[0]);
        const vec3 from = vertex_offset(mesh, first, ends[0]);
        const vec3 to = vertex_offset(mesh, first, ends[1]);
        hole *own = &holes[first];
        own->normal = vec3_along(own->normal, vec3_cross(from, to), 0.5 * balance);
        own->vertex_sum = vec3_add(own->vertex_sum, vec3_add(from, to));
        own->vertex_count += 2;
    }
    snl_release(rims);
    for (uint32_t first = 0; measured && first < mesh->positions.count; first++) {
        const hole *own = &holes[first];
        if (own->vertex_count > 0) {
            const uint32_t shell = find_root(shell_of, first);
            const vec3 middle = vec3_along(vertex_offset(mesh, shell, first), own->vertex_sum,
                                           1 / own->vertex_count);
            shells[shell].volume -= vec3_dot(middle, own->normal) / 3;
            shells[shell].all_holes += vec3_length(own->normal);
            shells[shell].largest_hole =
                greater(shells[shell].largest_hole, vec3_length(own->normal));
        }
    }
    snl_release(holes);
    snl_release(hole_of);
    return measured;
}

static void measure_shells(const snl_topology *mesh, uint32_t *shell_of, open_shell *shells) {
    const snl_welded_face *end = mesh->faces + mesh->face_count;
    for (const snl_welded_face *face = mesh->faces; face < end; face++) {
        if (face->facing) {
            unite_sets(shell_of, face->vertices[0], face->vertices[1]);
            unite_sets(shell_of, face->vertices[0], face->vertices[2]);
        }
    }
    for (const snl_welded_face *face = mesh->faces; face < end; face++) {
        const uint32_t first = find_root(shell_of, face->vertices[0]);
        const vec3 area = vec3_scale(vector_area(mesh, face), face->facing);
        shells[first].normal = vec3_add(shells[first].normal, area);
        shells[first].area += vec3_length(area);
        shells[first].volume += face->facing * signed_volume(mesh, face, first);
    }
    /* A wall at right angles to the opening counts as an overhang, whatever the rounding. */
    for (const snl_welded_face *face = mesh->faces; face < end; face++) {
        open_shell *shell = &shells[find_root(shell_of, face->vertices[0])];
        const vec3 area = vec3_scale(vector_area(mesh, face), face->facing);
        shell->overhangs |= vec3_dot(area, shell->normal) < 1e-3 * vec3_length(area) * shell->area;
    }
}

/* A terrain has no overhang, and is never nearly closed, however deep its valleys. */
static bool is_inside_out(const open_shell *shell) {
    return shell->overhangs && shell->largest_hole <= LARGEST_HOLE * shell->area &&
           shell->all_holes <= 2 * LARGEST_HOLE * shell->area && shell->volume < 0;
}

bool snl_orient_open_shells(snl_topology *mesh, size_t *count, double *volume) {
    if (!orient_patches(mesh)) {
        return false;
    }
    uint32_t *shell_of = make_sets(mesh->memory, mesh->positions.count);
    open_shell *shells = snl_allocate_zeros(mesh->memory, mesh->positions.count, sizeof *shells);
    if (shell_of && shells) {
        measure_shells(mesh, shell_of, shells);
    }
    const bool oriented = shell_of && shells && measure_holes(mesh, shell_of, shells);
    for (uint32_t i = 0; oriented && i < mesh->face_count; i++) {
        snl_welded_face *face = &mesh->faces[i];
        if (is_inside_out(&shells[find_root(shell_of, face->vertices[0])])) {
            face->facing = (int8_t)-face->facing;
        }
    }
    for (size_t first = 0; oriented && first < mesh->positions.count; first++) {
        *count += shells[first].area > 0;
        *volume += fabs(shells[first].volume);
    }
    snl_release(shells);
    snl_release(shell_of);
    return oriented;
}
