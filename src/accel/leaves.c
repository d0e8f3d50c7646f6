#include "accel/leaves.h"

#include "base/platform.h"

/* Floats after the last leaf, for its loads to run on into. Prefetches reach here too, and are slow
 * where nothing is mapped. */
enum { OVERRUN = 64 };

/* So many fill a huge page. */
enum { IDS_PER_STRETCH = 1 << 19 };

typedef struct clearing {
    snl_leaves *leaves;
    size_t id_count;
} clearing;

static void clear_stretch(void *context, size_t index, unsigned worker) {
    (void)worker;
    const clearing *job = context;
    size_t left = job->id_count - index * IDS_PER_STRETCH;
    memset((void *)(job->leaves->leaf_of + index * IDS_PER_STRETCH), 0,
           (left < IDS_PER_STRETCH ? left : IDS_PER_STRETCH) * sizeof *job->leaves->leaf_of);
}

bool snl_allocate_leaves(snl_leaves *leaves, const size_t slots[SNL_SHAPE_KINDS], size_t id_count,
                         const snl_workers *workers, size_t *bytes) {
    for (snl_shape_kind kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
        leaves->first_slot[kind + 1] = leaves->first_slot[kind] + (uint32_t)slots[kind];
    }
    size_t floats = (size_t)leaves->first_slot[SNL_SHAPE_KINDS] * SNL_SLOT_FLOATS;
    leaves->slots = snl_allocate_aligned(floats + OVERRUN, sizeof(float));
    leaves->leaf_of = snl_allocate_aligned(id_count, sizeof *leaves->leaf_of);
    if (!leaves->slots || !leaves->leaf_of) {
        return false;
    }
    memset(leaves->slots + floats, 0, OVERRUN * sizeof(float));
    snl_parallel_for(workers, (id_count + IDS_PER_STRETCH - 1) / IDS_PER_STRETCH, clear_stretch,
                     &(clearing){leaves, id_count});
    *bytes += (floats + OVERRUN) * sizeof(float) + id_count * sizeof *leaves->leaf_of;
    return true;
}

void snl_free_leaves(snl_leaves *leaves) {
    snl_free_aligned(leaves->slots);
    snl_free_aligned((void *)leaves->leaf_of);
}

SNL_INLINE void write_rows(float *rows, size_t count, const float *numbers, size_t number_count) {
    for (size_t row = 0; row < number_count; row++) {
        rows[row * count] = numbers[row];
    }
}

void snl_write_leaf(snl_leaves *leaves, snl_reference leaf, const uint32_t *ids,
                    const snl_source *source) {
    const snl_leaf target = open_leaf(leaves, leaf);
    float *rows = (float *)target.rows;
    if (target.kind != SNL_TRIANGLE) {
        size_t slots = slots_for(target.kind, (unsigned)target.count);
        memset(rows + (slots - 1) * SNL_SLOT_FLOATS, 0, sizeof(float[SNL_SLOT_FLOATS]));
    }
    for (size_t lane = 0; lane < target.count; lane++) {
        uint32_t index = geometry_of(&source->ids, ids[lane]);
        const snl_geometry *geometry = &source->geometries[index];
        size_t primitive = ids[lane] - source->ids.first[index];
        if (target.kind == SNL_TRIANGLE) {
            for (size_t corner = 0; corner < 3; corner++) {
                write_rows(rows + 3 * corner * target.count + lane, target.count,
                           vertex_of(geometry, primitive, corner), 3);
            }
        } else {
            write_rows(rows + lane, target.count, record_at(geometry, primitive),
                       shape_numbers(target.kind));
        }
        rows[shape_numbers(target.kind) * target.count + lane] = float_of_bits(ids[lane]);
        note_leaf_of(leaves, ids[lane], leaf);
    }
}
