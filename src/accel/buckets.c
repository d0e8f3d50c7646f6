#include "accel/buckets.h"

#include "accel/leaf_rows.h"

enum { CHUNK = 4096 };

/* What a chunk of buckets needs, and later where that starts. */
typedef struct chunk_room {
    size_t slots[SNL_SHAPE_KINDS], list_places;
} chunk_room;

typedef struct filling {
    snell_scene *scene;
    const snl_job *build;
    const uint32_t *ids, *starts;
    size_t count;
    snl_reference *buckets;
    chunk_room *rooms; /* one more than there are chunks */
} filling;

/* How many of the ids from `first` on can share a leaf. */
SNL_INLINE unsigned leaf_length(const filling *job, uint32_t first, uint32_t end,
                                snl_shape_kind *kind) {
    const snl_source *source = job->build->source;
    const unsigned most = end - first < SNL_LEAF_SIZE ? end - first : SNL_LEAF_SIZE;
    *kind = kind_of_id(source, job->ids[first]);
    unsigned length = source->ids.geometry_count == 1 ? most : 1;
    while (length < most && kind_of_id(source, job->ids[first + length]) == *kind) {
        length++;
    }
    return length;
}

static void measure_chunk(void *context, size_t chunk, unsigned worker) {
    (void)worker;
    const filling *job = context;
    chunk_room room = {{0}, 0};
    for (size_t i = chunk * CHUNK; i < (chunk + 1) * CHUNK && i < job->count; i++) {
        size_t leaves = 0;
        for (uint32_t first = job->starts[i]; first < job->starts[i + 1]; leaves++) {
            snl_shape_kind kind = SNL_TRIANGLE;
            const unsigned length = leaf_length(job, first, job->starts[i + 1], &kind);
            room.slots[kind] += slots_for(kind, length);
            first += length;
        }
        room.list_places += leaves > 1 ? leaves + 1 : 0;
    }
    job->rooms[chunk + 1] = room;
}

static void write_chunk(void *context, size_t chunk, unsigned worker) {
    (void)worker;
    const filling *job = context;
    snl_leaves *leaves = &job->scene->leaves;
    snl_reference *lists = job->scene->bucket_lists;
    const size_t triangles_end = job->rooms[chunk + 1].slots[SNL_TRIANGLE];
    chunk_room next = job->rooms[chunk];
    leaf_queue queue;
    queue.count = 0;
    const size_t end = snl_advance(job->build->progress, 1) ? (chunk + 1) * CHUNK : 0;
    for (size_t i = chunk * CHUNK; i < end && i < job->count; i++) {
        const uint32_t bucket_end = job->starts[i + 1];
        snl_reference bucket = 0;
        for (uint32_t first = job->starts[i]; first < bucket_end;) {
            snl_shape_kind kind = SNL_TRIANGLE;
            const unsigned length = leaf_length(job, first, bucket_end, &kind);
            const snl_reference leaf =
                leaf_reference(leaves->first_slot[kind] + (uint32_t)next.slots[kind], length);
            next.slots[kind] += slots_for(kind, length);
            queue_leaf(&queue, leaf, job->ids + first);
            first += length;
            if (!bucket) {
                bucket = first == bucket_end
                             ? leaf
                             : (snl_reference)next.list_places << SNL_REFERENCE_SHIFT;
            }
            if (bucket != leaf) {
                lists[next.list_places++] = leaf;
                lists[next.list_places] = 0;
                next.list_places += first == bucket_end;
            }
            if (queue.count == QUEUE_LENGTH) {
                write_queued_leaves(&queue, leaves, triangles_end, job->build->source);
            }
        }
        job->buckets[i] = bucket;
    }
    write_queued_leaves(&queue, leaves, triangles_end, job->build->source);
}

/* The workers write the buckets. NOLINTBEGIN(readability-non-const-parameter) */
bool snl_fill_buckets(snell_scene *scene, const snl_job *job, const uint32_t *ids,
                      const uint32_t *starts, size_t count, snl_reference *buckets) {
    /* NOLINTEND(readability-non-const-parameter) */
    const size_t chunk_count = (count + CHUNK - 1) / CHUNK;
    chunk_room *rooms = snl_allocate(job->memory, chunk_count + 1, sizeof *rooms);
    if (!rooms) {
        return false;
    }
    filling work = {scene, job, ids, starts, count, buckets, rooms};
    snl_parallel_for(job->workers, chunk_count, measure_chunk, &work);
    rooms[0] = (chunk_room){{0}, 1};
    for (size_t chunk = 0; chunk < chunk_count; chunk++) {
        rooms[chunk + 1].list_places += rooms[chunk].list_places;
        for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
            rooms[chunk + 1].slots[kind] += rooms[chunk].slots[kind];
        }
    }
    const chunk_room *all = &rooms[chunk_count];
    scene->contents.repeats |= starts[count] > scene->items;
    scene->bucket_lists = snl_allocate(job->memory, all->list_places, sizeof(snl_reference));
    bool filled = scene->bucket_lists && all->list_places < SNL_MOST_SLOTS &&
                  snl_allocate_leaves(&scene->leaves, all->slots, NULL, job) &&
                  snl_begin_stage(job->progress, SNL_LEAVES_WRITTEN, chunk_count);
    if (filled) {
        scene->bucket_lists[0] = 0;
        snl_parallel_for(job->workers, chunk_count, write_chunk, &work);
    }
    snl_release(rooms);
    return filled;
}
