#include "accel/sheaf.h"

#include "accel/examine.h"

#include <stdlib.h>

/* Fewer rays are traced faster one by one. */
enum { SMALLEST_SHEAF = 8 };

SNL_INLINE bool comes_before(const snl_record *a, const snl_record *b) {
    return a->t != b->t ? a->t < b->t : a->rank != b->rank ? a->rank < b->rank : a->side < b->side;
}

static int by_order(const void *a, const void *b) {
    return comes_before(b, a) - comes_before(a, b);
}

static void sort_records(snl_record *records, size_t count) {
    enum { FEW = 24 };
    if (count > FEW) {
        qsort(records, count, sizeof *records, by_order);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const snl_record moving = records[i];
        size_t place = i;
        for (; place > 0 && comes_before(&moving, &records[place - 1]); place--) {
            records[place] = records[place - 1];
        }
        records[place] = moving;
    }
}

/* A primitive that is in several leaves, or whose ray began anew, was recorded more than once. */
static void close_ledger(snl_sheaf *sheaf) {
    snl_ledger *ledger = sheaf->ledger;
    const snl_record *records = ledger->records.elements;
    ledger->sorted.count = 0;
    snl_record *sorted =
        snl_extend(ledger->memory, &ledger->sorted, ledger->records.count, sizeof *sorted);
    if (!sorted) {
        ledger->out_of_memory = true;
        return;
    }
    size_t ends[SNL_BLOCK_RAYS + 1];
    memset(ends, 0, (sheaf->length + 1) * sizeof *ends);
    for (size_t i = 0; i < ledger->records.count; i++) {
        ends[records[i].ray + 1]++;
    }
    for (size_t ray = 1; ray < sheaf->length; ray++) {
        ends[ray] += ends[ray - 1];
    }
    for (size_t i = 0; i < ledger->records.count; i++) {
        sorted[ends[records[i].ray]++] = records[i];
    }
    size_t kept = 0;
    for (size_t ray = 0, first = 0; ray < sheaf->length; first = ends[ray++]) {
        sort_records(sorted + first, ends[ray] - first);
        for (size_t i = first; i < ends[ray]; i++) {
            if (i == first || comes_before(&sorted[kept - 1], &sorted[i])) {
                sheaf->count[ray] += worth_of(sheaf->errand->goal, sorted[i].side);
                sorted[kept++] = sorted[i];
            }
        }
    }
    ledger->sorted.count = kept;
}

void snl_answer_sheaf(const snell_scene *scene, snl_sheaf *sheaf, snl_pilot *pilot) {
    snell_cost *costs = sheaf->errand->costs;
    if (sheaf->ledger) {
        sheaf->ledger->records.count = 0;
    }
    const bool too_small = pilot->kernel == SNL_KERNEL_AUTOMATIC && sheaf->length < SMALLEST_SHEAF;
    if (scene->walks.sheaf && !costs && pilot->kernel != SNL_KERNEL_SINGLE && !too_small) {
        scene->walks.sheaf(scene, sheaf, pilot);
    } else {
        for (size_t ray = 0; ray < sheaf->length; ray++) {
            snl_log log = {0};
            walk_ray(sheaf, ray, &pilot->tally, costs ? &log : NULL);
            if (costs) {
                costs[sheaf->place[ray]] = log.cost;
            }
        }
        pilot->tally.single_rays += sheaf->length;
    }
    if (sheaf->ledger) {
        close_ledger(sheaf);
    }
}
