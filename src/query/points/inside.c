/* Whether one point is inside, from the crossings of its ray and from winding numbers. */
#include "query/points/interior.h"

#include <stdlib.h>

/* The `far_enough` at which snell_winding_numbers has its stated accuracy. */
#define FAR_ENOUGH 3.0
/* The mouth of an open box has exactly one half, and must not be split by rounding. */
#define LEAST_WINDING_NUMBER (0.5 - 1e-9)

/* The mask that a point's query has for the geometries of one instance, or of none. */
static uint64_t mask_within(const snell_scene *scene, uint32_t instance, const snell_query *rules,
                            size_t place) {
    if (!has_mask(rules)) {
        return SNL_UNMASKED;
    }
    return mask_at(rules, place) &
           (instance == SNELL_NONE ? UINT32_MAX : scene->instances[instance].mask);
}

static snl_viewpoint view_of(const snell_scene *scene, uint32_t instance, const double point[3],
                             const snell_query *rules, size_t place, double far_enough) {
    return snl_make_viewpoint(point, instance == SNELL_NONE ? NULL : &scene->instances[instance],
                              mask_within(scene, instance, rules, place), far_enough);
}

typedef struct skipped_triangle {
    uint32_t instance, id;
    snl_shape shape;
} skipped_triangle;

/* False unless the point's `skip` names a triangle that its mask would let it see. */
static bool find_skipped(const snell_scene *scene, const snell_query *rules, size_t place,
                         skipped_triangle *found) {
    if (!rules || !rules->skip) {
        return false;
    }
    const snell_id name = skipped_at(rules, place);
    if (name.instance != SNELL_NONE && name.instance >= scene->instance_count) {
        return false;
    }
    const snell_scene *owner = owner_of(scene, name.instance);
    if (name.geometry >= owner->geometry_count) {
        return false;
    }
    const uint32_t *first = owner->ids.first + name.geometry;
    *found = (skipped_triangle){name.instance, .id = first[0] + name.primitive};
    return name.primitive < first[1] - first[0] &&
           mask_within(scene, name.instance, rules, place) &
               (owner->geometries[name.geometry].mask | SNL_UNMASKED) &&
           find_shape(owner, found->id, &found->shape) && found->shape.kind == SNL_TRIANGLE;
}

double snl_wound_winding_number(const snell_scene *scene, const double point[3],
                                const snell_query *rules, size_t place) {
    skipped_triangle skipped;
    const bool skips = find_skipped(scene, rules, place, &skipped);
    double sum = 0;
    for (uint32_t i = 0; i <= scene->instance_count; i++) {
        const uint32_t instance = i - 1; /* SNELL_NONE comes first */
        const snl_winding_tree *tree = owner_of(scene, instance)->winding_tree;
        const snl_viewpoint view = view_of(scene, instance, point, rules, place, FAR_ENOUGH);
        sum += snl_winding_number(tree, &view);
        if (skips && skipped.instance == instance) {
            sum -= snl_triangle_winding_number(tree, skipped.shape.numbers, &view);
        }
    }
    return sum;
}

static bool sees_whole_shell(const snl_shell *shell, uint64_t mask) {
    return shell->tree ? snl_sees_whole_tree(shell->tree, mask)
                       : (mask & (shell->mask | SNL_UNMASKED)) != 0;
}

/* Of the open shells, and of what the mask leaves of closed ones. `skipped` may be NULL. */
static double open_winding_number(const snell_scene *scene, const double point[3],
                                  const snell_query *rules, size_t place,
                                  const skipped_triangle *skipped, double far_enough) {
    const snl_array *instances = &scene->interior->open_instances;
    double sum = 0;
    for (size_t i = 0; i < instances->count; i++) {
        const uint32_t instance = ((const uint32_t *)instances->elements)[i];
        const snl_shells *shells = shells_of(scene, instance);
        const snl_viewpoint view = view_of(scene, instance, point, rules, place, far_enough);
        sum += shells->open ? snl_winding_number(shells->open, &view) : 0;
        for (size_t j = 0; view.mask != SNL_UNMASKED && j < shells->split.count; j++) {
            const snl_shell *shell = &shells->closed[((const uint32_t *)shells->split.elements)[j]];
            sum += sees_whole_shell(shell, view.mask) ? 0 : snl_winding_number(shell->tree, &view);
        }
        if (skipped && skipped->instance == instance && shells->open) {
            sum -= shells->faces[skipped->id - SNL_FIRST_ID].facing *
                   snl_triangle_winding_number(shells->open, skipped->shape.numbers, &view);
        }
    }
    return sum;
}

static int by_shell(const void *first, const void *second) {
    snl_placed_shell a;
    snl_placed_shell b;
    memcpy(&a, first, sizeof a);
    memcpy(&b, second, sizeof b);
    return (a > b) - (a < b);
}

/* What one crossing adds, and to which shell. The winding number is zero if it adds nothing. */
static snl_enclosure read_crossing(const snell_scene *scene, const snl_crossing *crossing) {
    const uint32_t instance = (uint32_t)(crossing->rank >> 32);
    const uint32_t id = (uint32_t)crossing->rank;
    const snell_scene *owner = owner_of(scene, instance);
    if (owner->contents.solids &&
        owner->geometries[find_geometry(owner, id)].kind != SNL_TRIANGLE) {
        return (snl_enclosure){crossing->rank, .winding_number = 1};
    }
    const snl_shells *shells = owner->shells;
    const snl_shell_face face = shells->faces[id - SNL_FIRST_ID];
    if (face.shell == SNELL_NONE) {
        return (snl_enclosure){0};
    }
    return (snl_enclosure){tie_rank(instance, face.shell),
                           .winding_number = !shells->closed[face.shell].is_orientable ? 1
                                             : crossing->side == SNELL_BACK            ? face.weight
                                                                            : -face.weight};
}

bool snl_list_enclosures(const snl_batch *batch, size_t ray, size_t *next, snl_array *list) {
    const snell_scene *scene = batch->scene;
    const size_t first = *next;
    const size_t crossing_count = crossings_of_ray(batch->crossings, first, ray);
    const snl_crossing *crossings = batch->crossings->sorted.elements;
    *next += crossing_count;
    list->count = 0;
    snl_enclosure *all = snl_extend(batch->crossings->memory, list, crossing_count, sizeof *all);
    if (!all) {
        return false;
    }
    size_t count = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < crossing_count; i++) {
        all[count] = read_crossing(scene, &crossings[first + i]);
        if (all[count].winding_number != 0) {
            is_sorted &= count == 0 || all[count - 1].shell <= all[count].shell;
            count++;
        }
    }
    if (!is_sorted) {
        qsort(all, count, sizeof *all, by_shell);
    }
    list->count = 0;
    for (size_t i = 0; i < count;) {
        snl_enclosure sum = all[i];
        while (++i < count && all[i].shell == sum.shell) {
            sum.winding_number += all[i].winding_number;
        }
        const snl_shell *shell = shell_at(scene, sum.shell);
        const uint32_t instance = (uint32_t)(sum.shell >> 32);
        if ((shell && !shell->is_orientable ? sum.winding_number % 2 : sum.winding_number) &&
            (!shell || sees_whole_shell(shell, mask_within(scene, instance, batch->rules,
                                                           place_of_ray(batch, ray))))) {
            all[list->count++] = sum;
        }
    }
    return true;
}

const snl_placed_shell *snl_find_outer_shell(const snl_interior *interior, snl_placed_shell inner) {
    const snl_nesting *found = interior->nestings.count == 0
                                   ? NULL
                                   : bsearch(&inner, interior->nestings.elements,
                                             interior->nestings.count, sizeof *found, by_shell);
    return found ? &found->outer : NULL;
}

/* The enclosure that this one is wound against, or NULL. */
static snl_enclosure *outer_enclosure(const snl_interior *interior, const snl_array *list,
                                      const snl_enclosure *inner) {
    const snl_placed_shell *outer = snl_find_outer_shell(interior, inner->shell);
    return outer ? bsearch(outer, list->elements, list->count, sizeof *inner, by_shell) : NULL;
}

/* Solids and cavities alternate from the outermost shell that the query sees. */
static bool is_cavity(const snl_interior *interior, const snl_array *list,
                      const snl_enclosure *shell) {
    bool cavity = false;
    while ((shell = outer_enclosure(interior, list, shell))) {
        cavity = !cavity;
    }
    return cavity;
}

/* A cavity takes a point out of its own solid only, so another solid may still fill it. */
static bool is_in_closed_shell(const snl_interior *interior, snl_array *list) {
    snl_enclosure *all = list->elements;
    for (size_t i = 0; i < list->count; i++) {
        if (is_cavity(interior, list, &all[i])) {
            outer_enclosure(interior, list, &all[i])->has_cavity = true;
        }
    }
    for (size_t i = 0; i < list->count; i++) {
        if (!all[i].has_cavity && !is_cavity(interior, list, &all[i])) {
            return true;
        }
    }
    return false;
}

/* A closed shell with one triangle gone has the same inside, by its winding number, and that is one
 * half in the hole itself. */
static bool lies_in_skipped_hole(const snell_scene *scene, const double point[3],
                                 const skipped_triangle *skipped) {
    const snl_instance *placed =
        skipped->instance == SNELL_NONE ? NULL : &scene->instances[skipped->instance];
    return shells_of(scene, skipped->instance)->faces[skipped->id - SNL_FIRST_ID].weight != 0 &&
           snl_triangle_holds(skipped->shape.numbers, transform_of(placed), point);
}

bool snl_is_inside(const snell_scene *scene, const double point[3], const snell_query *rules,
                   size_t place, snl_array *enclosures) {
    if (is_in_closed_shell(scene->interior, enclosures)) {
        return true;
    }
    skipped_triangle found;
    const skipped_triangle *skipped = find_skipped(scene, rules, place, &found) ? &found : NULL;
    if (skipped && lies_in_skipped_hole(scene, point, skipped)) {
        return true;
    }
    /* The sum is made again with smaller clusters while its error could decide the answer. */
    static const struct { double far_enough, error; } passes[] = {{2, 0.1}, {4, 0.004}, {12, 0}};
    double number = 0;
    for (size_t i = 0; i == 0 || fabs(number - 0.5) < passes[i - 1].error; i++) {
        number = open_winding_number(scene, point, rules, place, skipped, passes[i].far_enough);
    }
    return number >= LEAST_WINDING_NUMBER;
}
