/* Packs each bucket's primitives into leaves, in two parallel passes: one counts the slots that
 * they need, and the other writes them. */
#include "study/buckets.h"

#include "bvh/builders/leaf_writer_tmpl.h"

enum { CHUNK = 4096 };

/* The slots and list entries that a chunk of buckets needs. A prefix sum then turns these into
 * offsets. */
typedef struct chunk_size {
    size_t slots[SNL_SHAPE_KINDS], list_entries;
} chunk_size;

typedef struct bucket_job {
    snell_scene *scene;
    const snl_build_job *build;
    const uint32_t *ids, *starts;
    size_t count;
    snl_reference *buckets;
    chunk_size *sizes; /* There is one for each chunk, and one more for the total. */
} bucket_job;

/* Returns how many of the ids from `first` on can share a leaf. */
SNL_INLINE unsigned leaf_length(const bucket_job *job, uint32_t first, uint32_t end,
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
    const bucket_job *job = context;
    chunk_size size = {{0}, 0};
    for (size_t i = chunk * CHUNK; i < (chunk + 1) * CHUNK && i < job->count; i++) {
        size_t leaves = 0;
        for (uint32_t first = job->starts[i]; first < job->starts[i + 1]; leaves++) {
            snl_shape_kind kind = SNL_TRIANGLE;
            const unsigned length = leaf_length(job, first, job->starts[i + 1], &kind);
            size.slots[kind] += slots_for(kind, length);
            first += length;
        }
        size.list_entries += leaves > 1 ? leaves + 1 : 0;
    }
    job->sizes[chunk + 1] = size;
}

static void write_chunk(void *context, size_t chunk, unsigned worker) {
    (void)worker;
    const bucket_job *job = context;
    snl_leaves *leaves = &job->scene->leaves;
    snl_reference *lists = job->scene->bucket_lists;
    const size_t triangles_end = job->sizes[chunk + 1].slots[SNL_TRIANGLE];
    chunk_size next = job->sizes[chunk];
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
                             : (snl_reference)next.list_entries << SNL_REFERENCE_SHIFT;
            }
            if (bucket != leaf) {
                lists[next.list_entries++] = leaf;
                lists[next.list_entries] = 0;
                next.list_entries += first == bucket_end;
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
bool snl_fill_buckets(snell_scene *scene, const snl_build_job *job, const uint32_t *ids,
                      const uint32_t *starts, size_t count, snl_reference *buckets) {
    /* NOLINTEND(readability-non-const-parameter) */
    const size_t chunk_count = (count + CHUNK - 1) / CHUNK;
    chunk_size *sizes = snl_allocate(job->memory, chunk_count + 1, sizeof *sizes);
    if (!sizes) {
        return false;
    }
    bucket_job work = {scene, job, ids, starts, count, buckets, sizes};
    snl_parallel_for(job->workers, chunk_count, measure_chunk, &work);
    sizes[0] = (chunk_size){{0}, 1};
    for (size_t chunk = 0; chunk < chunk_count; chunk++) {
        sizes[chunk + 1].list_entries += sizes[chunk].list_entries;
        for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
            sizes[chunk + 1].slots[kind] += sizes[chunk].slots[kind];
        }
    }
    const chunk_size *all = &sizes[chunk_count];
    scene->contents.repeats |= starts[count] > scene->primitive_count;
    scene->bucket_lists = snl_allocate(job->memory, all->list_entries, sizeof(snl_reference));
    bool filled = scene->bucket_lists && all->list_entries < SNL_MOST_SLOTS &&
                  snl_allocate_leaves(&scene->leaves, all->slots, NULL, job) &&
                  snl_begin_stage(job->progress, SNL_LEAVES_WRITTEN, chunk_count);
    if (filled) {
        scene->bucket_lists[0] = 0;
        snl_parallel_for(job->workers, chunk_count, write_chunk, &work);
    }
    snl_release(sizes);
    return filled;
}
