/* The uniform grid's traversals. A ray goes cell by cell, by the 3D DDA of Amanatides and Woo
 * (1987). */
#include "study/grid.h"

#include "study/ray_in_doubles.h"

/* The id 0 is left for the box around the whole grid. */
static snl_tree_box box_of(const snl_grid *grid, size_t cell) {
    const int32_t row = (int32_t)cell / grid->counts[0];
    const int_quad at = {(int32_t)cell % grid->counts[0], row % grid->counts[1],
                         row / grid->counts[1], 0};
    return (snl_tree_box){bounds_of_cells(grid, at, at + 1), cell + 1, 1, true};
}

SNL_INLINE void visit_cell(snl_search *search, slab_ray *ray, size_t cell) {
    const snl_grid *grid = search->scene->grid;
    if (search->log) {
        const snl_tree_box box = box_of(grid, cell);
        log_box_test(search, ray, box, true);
        log_box(search, ray, SNELL_STEP_ENTER_BOX, box);
    }
    if (grid->cells[cell]) {
        visit_bucket(search, ray, grid->cells[cell]);
    }
}

/* The DDA's state on each axis. The outermost cells reach on without end, so the next plane
 * is then at infinity. */
typedef struct dda {
    double next[3]; /* the distance of the next plane */
    int32_t plane[3], step[3], left[3];
    ptrdiff_t stride[3];
    size_t cell;
} dda;

SNL_INLINE void find_next_plane(dda *own, const snl_grid *grid, const slab_ray *ray, int axis) {
    const double distance =
        distance_to(ray, (size_t)axis, plane_between_cells(grid, axis, own->plane[axis]));
    own->next[axis] = own->left[axis] > 0 ? distance : INFINITY;
}

SNL_INLINE void start_dda(dda *own, const snl_grid *grid, const slab_ray *ray, double entry) {
    ptrdiff_t stride = 1;
    own->cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t last = grid->counts[axis] - 1;
        const double offset = ray->origin[axis] - grid->lower[axis] + entry / ray->inverse[axis];
        const int32_t at = (int32_t)lesser(greater(offset * grid->scale[axis], 0), last);
        const bool backward = ray->backward[axis];
        own->plane[axis] = at + !backward;
        own->step[axis] = backward ? -1 : 1;
        own->left[axis] = backward ? at : last - at;
        own->stride[axis] = own->step[axis] * stride;
        own->cell += (size_t)(at * stride);
        stride *= grid->counts[axis];
        find_next_plane(own, grid, ray, axis);
    }
}

/* Returns the distance at which the new cell begins. */
SNL_INLINE double take_step(dda *own, const snl_grid *grid, const slab_ray *ray) {
    int axis = own->next[1] < own->next[0];
    axis += (2 - axis) * (own->next[2] < own->next[axis]);
    const double entry = own->next[axis];
    own->cell += (size_t)own->stride[axis];
    own->plane[axis] += own->step[axis];
    own->left[axis]--;
    find_next_plane(own, grid, ray, axis);
    return entry;
}

static void traverse_grid(snl_search *search) {
    const snell_scene *scene = search->scene;
    if (scene->primitive_count == 0) {
        return;
    }
    const snl_grid *grid = scene->grid;
    slab_ray ray = make_slab_ray(search);
    const ray_interval within = test_box(search, &ray, (snl_tree_box){.bounds = scene->bounds});
    if (!(within.entry <= within.exit)) {
        return;
    }
    /* From too far away, a ray cannot tell one cell from another. */
    if (SNL_RARELY(ray.error > 0.5 * grid->margin)) {
        for (size_t cell = 0; cell < scene->node_count && !has_ended(search); cell++) {
            visit_cell(search, &ray, cell);
        }
        return;
    }
    dda place;
    start_dda(&place, grid, &ray, within.entry);
    double next_entry = within.entry;
    while (next_entry <= lesser(within.exit, ray.end) && !has_ended(search)) {
        const size_t cell = place.cell;
        next_entry = take_step(&place, grid, &ray);
        if (next_entry <= within.exit) {
            prefetch_child(&scene->addresses, grid->cells[place.cell] | SNL_IS_LEAF);
        }
        visit_cell(search, &ray, cell);
    }
    if (search->log && next_entry <= within.exit && search->found) {
        log_box(search, &ray, SNELL_STEP_PRUNE_BOX, box_of(grid, place.cell));
    }
}

/* For a point, the grid is taken as a tree that halves its longest side. */
static void closest_in_cells(snl_point_search *search, int_quad first, int_quad end) {
    const snl_grid *grid = search->scene->grid;
    const size_t axis = quad_largest_axis(__builtin_convertvector(end - first, quad));
    if (end[axis] - first[axis] == 1) {
        closest_in_bucket(search, grid->cells[cell_index(grid, first)]);
        return;
    }
    const int32_t middle = (first[axis] + end[axis]) / 2;
    int_quad ends[2][2] = {{first, end}, {first, end}};
    ends[0][1][axis] = ends[1][0][axis] = middle;
    int side = search->around.lower[axis] > plane_between_cells(grid, (int)axis, middle);
    for (int turn = 0; turn < 2; turn++, side = !side) {
        if (squared_gap(search, bounds_of_cells(grid, ends[side][0], ends[side][1])) <=
            search->squared_radius) {
            closest_in_cells(search, ends[side][0], ends[side][1]);
        }
    }
}

static void closest_in_grid(snl_point_search *search) {
    closest_in_cells(search, (int_quad){0}, search->scene->grid->counts);
}

static void show_grid(const snl_tree_visit *visit) {
    const snell_scene *scene = visit->scene;
    if (!snl_show_box(visit, &(snl_tree_box){.bounds = scene->bounds})) {
        return;
    }
    for (size_t cell = 0; cell < scene->node_count; cell++) {
        const snl_tree_box box = box_of(scene->grid, cell);
        if (snl_show_box(visit, &box)) {
            snl_show_bucket(visit, scene->grid->cells[cell], box.depth);
        }
    }
}

const snl_structure_type snl_grid_of_cells = {
    .traverse = traverse_grid, .find_closest = closest_in_grid, .visit_tree = show_grid};
