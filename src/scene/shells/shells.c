#include "scene/shells/shells.h"

#include "scene/shells/steps.h"

enum { SOUND_EDGE, OPEN_EDGE, MISWOUND_EDGE };

static uint32_t find_fault(const snl_topology *mesh, uint32_t edge) {
    int64_t balance = 0;
    FOR_HALF_EDGES (half, mesh, edge) {
        balance += (int64_t)face_of(mesh, *half)->winding * direction_of(mesh, *half);
    }
    return balance % 2 != 0 ? OPEN_EDGE : balance != 0 ? MISWOUND_EDGE : SOUND_EDGE;
}

/* Counts the faults of a topology whose edges have just been listed. */
static bool count_faults(const snl_topology *mesh, snell_mesh_report *report) {
    uint32_t *faults = snl_map_edges(mesh, find_fault);
    if (!faults) {
        return false;
    }
    for (uint32_t edge = 0; edge < mesh->edge_count; edge++) {
        report->open_edges += faults[edge] == OPEN_EDGE;
        report->miswound_edges += faults[edge] == MISWOUND_EDGE;
    }
    snl_release(faults);
    for (const snl_welded_face *face = mesh->faces; face < mesh->faces + mesh->face_count; face++) {
        report->duplicate_faces += face->copies == 0 && face->id != SNELL_NONE;
    }
    return true;
}

static bool masks_differ(const snl_topology *mesh) {
    for (uint32_t i = 1; i < mesh->face_count; i++) {
        if (mesh->faces[i].mask != mesh->faces[0].mask) {
            return true;
        }
    }
    return false;
}

/* Makes the faces active that are in no closed shell, or have a copy left. Returns whether there
 * are any of the first. */
static bool activate_unplaced(snl_topology *mesh) {
    bool any = false;
    for (snl_welded_face *face = mesh->faces; face < mesh->faces + mesh->face_count; face++) {
        const bool is_unplaced = face->copies > 0 && face->shell == SNELL_NONE;
        face->is_active = is_unplaced || face->is_shared;
        any |= is_unplaced;
    }
    return any;
}

/* Solids are first sought among the faces of each mask, so that hiding one leaves the others closed
 * even where they share a face with it. */
static bool close_each_mask(const snell_scene *scene, snl_topology *mesh, snl_shells *own) {
    snl_close_topology(mesh);
    return snl_open_topology(scene, mesh) && snl_connect_faces(mesh, true) &&
           snl_merge_repeated_polygons(mesh) && snl_find_closed_shells(mesh, &own->closed_count) &&
           snl_connect_faces(mesh, false);
}

static bool sort_into_shells(const snell_scene *scene, snl_topology *mesh, snl_shells *own) {
    if (!snl_open_topology(scene, mesh)) {
        return false;
    }
    const bool by_mask = masks_differ(mesh);
    if (!snl_connect_faces(mesh, false) || !count_faults(mesh, &own->report)) {
        return false;
    }
    size_t open_count = 0;
    const bool sorted =
        (!by_mask || close_each_mask(scene, mesh, own)) && snl_merge_repeated_polygons(mesh) &&
        snl_find_closed_shells(mesh, &own->closed_count) &&
        (!activate_unplaced(mesh) || snl_orient_open_shells(mesh, &open_count, &own->open_volume));
    own->report.closed_shells = own->closed_count;
    own->report.open_shells = open_count;
    return sorted;
}

typedef struct sorting {
    const snell_scene *scene;
    snl_topology *mesh;
    snl_shells *own;
    bool sorted;
} sorting;

static void sort_with_crew(void *context, const snl_workers *crew) {
    sorting *job = context;
    job->mesh->workers = crew;
    job->sorted = sort_into_shells(job->scene, job->mesh, job->own);
    job->mesh->workers = NULL;
}

typedef struct shell_sums {
    const snl_welded_face *first;
    double volume, area;
    double agreement; /* the area wound as the weights say, less the area wound against them */
    bool masks_differ;
} shell_sums;

static void sum_closed_shells(const snl_topology *mesh, shell_sums *sums) {
    for (const snl_welded_face *face = mesh->faces; face < mesh->faces + mesh->face_count; face++) {
        if (face->shell != SNELL_NONE) {
            shell_sums *sum = &sums[face->shell];
            const double area = face->weight ? vec3_length(vector_area(mesh, face)) : 0;
            sum->first = sum->first ? sum->first : face;
            sum->volume += face->weight * signed_volume(mesh, face, sum->first->vertices[0]);
            sum->area += area;
            sum->agreement += (face->weight < 0 ? -area : area) * majority_sign(face);
            sum->masks_differ |= face->mask != sum->first->mask;
        }
    }
}

static bool describe_closed_shells(const shell_sums *sums, snl_shells *own) {
    for (uint32_t i = 0; i < own->closed_count; i++) {
        const shell_sums *sum = &sums[i];
        const double outward = sum->volume < 0 ? -sum->agreement : sum->agreement;
        snl_shell *shell = &own->closed[i];
        shell->volume = fabs(sum->volume);
        shell->winding = (outward > 0.5 * sum->area) - (outward < -0.5 * sum->area);
        shell->is_orientable = sum->area > 0;
        shell->mask = sum->first ? sum->first->mask : 0;
        own->windings |= 1U << (1 + shell->winding);
        if (sum->masks_differ) {
            uint32_t *listed = snl_extend(&own->memory, &own->split, 1, sizeof *listed);
            if (!listed) {
                return false;
            }
            *listed = i;
        }
    }
    return true;
}

/* Turns each closed shell outward, and records what each triangle is. */
static void describe_faces(snl_topology *mesh, const shell_sums *sums, snl_shells *own) {
    own->is_wound_well = true;
    for (snl_welded_face *face = mesh->faces; face < mesh->faces + mesh->face_count; face++) {
        if (face->id == SNELL_NONE || face->copies == 0) {
            continue;
        }
        if (face->shell != SNELL_NONE) {
            snl_shell *shell = &own->closed[face->shell];
            face->weight = sums[face->shell].volume < 0 ? -face->weight : face->weight;
            shell->face_count += face->weight != 0;
            shell->inward_faces += face->weight * majority_sign(face) < 0;
            own->report.flipped_faces += face->weight * majority_sign(face) < 0;
            own->is_wound_well &= shell->winding && face->weight == shell->winding * face->winding;
        } else {
            own->report.flipped_faces += face->facing * majority_sign(face) < 0;
            own->is_wound_well &= face->facing == 0 && face->winding == 0;
        }
        own->faces[face->id - SNL_FIRST_ID] =
            (snl_shell_face){face->shell, face->weight, face->facing, face->copies > 1};
    }
}

/* `order` gets the numbers of the faces that `shell_faces` gets the ids of. */
static void list_shell_faces(const snl_topology *mesh, snl_shells *own, uint32_t *order) {
    for (uint32_t i = 0, end = 0; i < own->closed_count; i++) {
        end += own->closed[i].face_count;
        own->closed[i].first_face = end;
    }
    for (uint32_t i = mesh->face_count; i-- > 0;) {
        const snl_welded_face *face = &mesh->faces[i];
        if (face->shell != SNELL_NONE && face->weight != 0 && face->id != SNELL_NONE) {
            const uint32_t place = --own->closed[face->shell].first_face;
            own->shell_faces[place] = face->id;
            order[place] = i;
        }
    }
}

/* The faces that `order` numbers, as closed shells or as open ones have them face. */
typedef struct face_list {
    const snl_topology *mesh;
    const uint32_t *order;
    bool is_closed;
} face_list;

static uint32_t read_face(const void *context, size_t index, double numbers[SNL_WINDING_NUMBERS]) {
    const face_list *list = context;
    const snl_welded_face *face = &list->mesh->faces[list->order[index]];
    const vec3 *positions = list->mesh->positions.elements;
    const bool is_flipped = (list->is_closed ? face->weight : face->facing) < 0;
    for (size_t corner = 0; corner < 3; corner++) {
        vec3_to_doubles(positions[face->vertices[is_flipped ? 2 - corner : corner]],
                        numbers + 3 * corner);
    }
    return face->mask;
}

static snl_winding_tree *make_tree(const snell_scene *scene, const snl_topology *mesh,
                                   const uint32_t *order, uint32_t count, bool is_closed) {
    return snl_make_winding_tree(scene, count, read_face, &(face_list){mesh, order, is_closed},
                                 mesh->preparation);
}

static bool make_trees(const snell_scene *scene, const snl_topology *mesh, snl_shells *own,
                       uint32_t *order) {
    for (size_t i = 0; i < own->split.count; i++) {
        snl_shell *shell = &own->closed[((const uint32_t *)own->split.elements)[i]];
        shell->tree = make_tree(scene, mesh, order + shell->first_face, shell->face_count, true);
        if (!shell->tree) {
            return false;
        }
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->face_count; i++) {
        if (mesh->faces[i].facing && mesh->faces[i].id != SNELL_NONE) {
            order[count++] = i;
        }
    }
    own->open = count ? make_tree(scene, mesh, order, count, false) : NULL;
    return count == 0 || own->open;
}

static bool keep_shells(const snell_scene *scene, snl_topology *mesh, snl_shells *own) {
    const size_t ids = first_instance_id(scene) - SNL_FIRST_ID;
    own->closed = snl_allocate_zeros(&own->memory, own->closed_count, sizeof *own->closed);
    own->faces = snl_allocate(&own->memory, ids, sizeof *own->faces);
    own->shell_faces = snl_allocate(&own->memory, mesh->face_count, sizeof *own->shell_faces);
    shell_sums *sums = snl_allocate_zeros(&own->memory, own->closed_count, sizeof *sums);
    uint32_t *order = snl_allocate(&own->memory, mesh->face_count, sizeof *order);
    bool kept = own->closed && own->faces && own->shell_faces && sums && order;
    if (kept) {
        sum_closed_shells(mesh, sums);
        kept = describe_closed_shells(sums, own);
    }
    if (kept) {
        for (size_t i = 0; i < ids; i++) {
            own->faces[i] = (snl_shell_face){.shell = SNELL_NONE};
        }
        describe_faces(mesh, sums, own);
        list_shell_faces(mesh, own, order);
        kept = make_trees(scene, mesh, own, order);
    }
    snl_release(order);
    snl_release(sums);
    return kept;
}

bool snl_make_shells(const snell_scene *scene, const snl_preparation *preparation) {
    if (scene->shells) {
        return true;
    }
    if (scene->same_primitives) {
        const bool made = snl_make_shells(scene->same_primitives, preparation);
        if (made) {
            ((snell_scene *)scene)->shells = scene->same_primitives->shells;
        }
        return made;
    }
    snl_shells *own = snl_allocate_owner(&scene->memory.allocator, 0, sizeof *own);
    if (!own) {
        return false;
    }
    own->windings = scene->contents.solids ? 1U << 2 : 0;
    snl_topology mesh = {&own->memory, .preparation = preparation};
    const snl_workers workers =
        preparing_workers(preparation, scene->primitive_count / SNL_PROGRESS_STEP);
    sorting job = {scene, &mesh, own, false};
    snl_run_with_crew(&workers, sort_with_crew, &job);
    const bool made = job.sorted && keep_shells(scene, &mesh, own);
    snl_close_topology(&mesh);
    /* Of threads that race, all but the first throw theirs away. */
    if (!made || !atomic_compare_exchange_strong(&((snell_scene *)scene)->shells,
                                                 &(snl_shells *){NULL}, own)) {
        snl_free_shells(own);
    }
    return made;
}

void snl_free_shells(snl_shells *shells) {
    if (!shells) {
        return;
    }
    for (uint32_t i = 0; shells->closed && i < shells->closed_count; i++) {
        snl_free_winding_tree(shells->closed[i].tree);
    }
    snl_free_winding_tree(shells->open);
    snl_release(shells->split.elements);
    snl_release(shells->closed);
    snl_release(shells->faces);
    snl_release(shells->shell_faces);
    snl_release(shells);
}
