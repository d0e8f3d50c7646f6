#include "accel/bvh/build/clip.h"

/* Other shapes are cut as their boxes. */
typedef struct cuttable {
    bool is_triangle;
    quad vertices[3];
} cuttable;

static cuttable read_cuttable(const snl_item *item, const snl_source *source) {
    cuttable shape = {.is_triangle = item_kind(item) == SNL_TRIANGLE};
    if (shape.is_triangle) {
        snl_shape read;
        read_source(source, item_id(item), &read);
        for (int i = 0; i < 3; i++) {
            shape.vertices[i] = quad_load_xyz(read.triangle.vertices[i]);
        }
    }
    return shape;
}

/* A box around the point where an edge crosses the plane. Its six roundings move that point by less
 * than 2^-21 of the ends' sizes. */
SNL_INLINE snl_bounds bound_crossing(quad start, quad end, int axis, float plane) {
    quad point = start + (end - start) * ((plane - start[axis]) / (end[axis] - start[axis]));
    quad error = (quad_abs(start) + quad_abs(end)) * 0x1p-21F + FLT_MIN;
    return (snl_bounds){point - error, point + error};
}

/* The parts of `whole` below and above the plane. One that holds nothing shrinks to a point. */
SNL_INLINE void cut(const cuttable *shape, snl_bounds whole, int axis, float plane,
                    snl_bounds parts[2]) {
    parts[0] = parts[1] = shape->is_triangle ? empty_bounds() : whole;
    for (int i = 0; shape->is_triangle && i < 3; i++) {
        quad start = shape->vertices[i];
        quad end = shape->vertices[(i + 1) % 3];
        bool above = start[axis] > plane;
        parts[above] = include_point(parts[above], start);
        if (above != (end[axis] > plane)) {
            snl_bounds crossing = bound_crossing(start, end, axis, plane);
            parts[0] = unite(parts[0], crossing);
            parts[1] = unite(parts[1], crossing);
        }
    }
    const int_quad on_axis = (int_quad){0, 1, 2, 3} == axis;
    parts[0].upper = quad_min(parts[0].upper, quad_select(on_axis, quad_splat(plane), whole.upper));
    parts[1].lower = quad_max(parts[1].lower, quad_select(on_axis, quad_splat(plane), whole.lower));
    for (int side = 0; side < 2; side++) {
        parts[side] = intersect(parts[side], whole);
        parts[side].lower = quad_min(parts[side].lower, whole.upper);
        parts[side].upper = quad_max(parts[side].upper, parts[side].lower);
    }
}

SNL_INLINE float plane_at(const bin_grid *grid, int axis, int position) {
    return grid->origin[axis] + (float)position / grid->scale[axis];
}

void snl_fill_spatial_bins(bin *bins, const bin_grid *grid, const snl_item *items, size_t count,
                           const snl_source *source) {
    clear_bins(bins, grid->count);
    for (size_t i = 0; i < count; i++) {
        int_quad first = bins_of(grid, items[i].lower);
        int_quad last = bins_of(grid, items[i].upper);
        cuttable shape = {0};
        if (first[0] != last[0] || first[1] != last[1] || first[2] != last[2]) {
            shape = read_cuttable(&items[i], source);
        }
        for (int axis = 0; axis < 3; axis++) {
            snl_bounds parts[2] = {items[i], items[i]};
            for (int place = first[axis]; place < last[axis]; place++) {
                cut(&shape, parts[1], axis, plane_at(grid, axis, place + 1), parts);
                bins[place].bounds[axis] = unite(bins[place].bounds[axis], parts[0]);
            }
            bins[last[axis]].bounds[axis] = unite(bins[last[axis]].bounds[axis], parts[1]);
            bins[first[axis]].entries[axis]++;
            bins[last[axis]].exits[axis]++;
        }
    }
}

void snl_cut_items(const bin_grid *grid, bin_split split, const snl_item *items, size_t count,
                   snl_item *left, snl_item *right_end, const snl_source *source) {
    for (size_t i = 0; i < count; i++) {
        const snl_item *item = &items[i];
        if (bins_of(grid, item->upper)[split.axis] < split.position) {
            *left++ = *item;
        } else if (bins_of(grid, item->lower)[split.axis] >= split.position) {
            *--right_end = *item;
        } else {
            cuttable shape = read_cuttable(item, source);
            snl_bounds parts[2];
            cut(&shape, *item, split.axis, plane_at(grid, split.axis, split.position), parts);
            *left++ = make_item(parts[0], item_id(item), item_kind(item));
            *--right_end = make_item(parts[1], item_id(item), item_kind(item));
        }
    }
}
