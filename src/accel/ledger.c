#include "accel/ledger.h"

#include "accel/scene.h"

#include <stdlib.h>

bool snl_grow_ledger(snl_ledger *ledger) {
    const size_t size = ledger->table ? 4 * (ledger->mask + 1) : 256;
    snl_ledger grown = *ledger;
    grown.table =
        size <= UINT32_MAX ? snl_allocate_zeros(ledger->memory, size, sizeof(snl_entry) + 1) : NULL;
    if (!grown.table) {
        ledger->out_of_memory = true;
        return false;
    }
    grown.used = (uint32_t *)(void *)(grown.table + size);
    grown.mask = size - 1;
    for (size_t i = 0; ledger->table && i < ledger->used_count; i++) {
        const snl_entry entry = ledger->table[ledger->used[i]];
        grown.used[i] = (uint32_t)place_in_table(&grown, entry.key, entry.instance);
        grown.table[grown.used[i]] = entry;
    }
    snl_release(ledger->table);
    *ledger = grown;
    return true;
}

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

void snl_settle_ledger(snl_ledger *ledger, size_t rays) {
    for (size_t i = 0; i < ledger->used_count; i++) {
        ledger->table[ledger->used[i]] = (snl_entry){0};
    }
    const snl_record *records = ledger->records.elements;
    const size_t count = ledger->records.count;
    ledger->used_count = ledger->records.count = ledger->sorted.count = 0;
    snl_record *sorted =
        count ? snl_extend(ledger->memory, &ledger->sorted, count, sizeof *sorted) : NULL;
    if (!sorted) {
        ledger->out_of_memory |= count > 0;
        return;
    }
    size_t ends[SNL_BLOCK_RAYS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        ends[records[i].ray + 1]++;
    }
    for (size_t ray = 1; ray < rays; ray++) {
        ends[ray] += ends[ray - 1];
    }
    for (size_t i = 0; i < count; i++) {
        sorted[ends[records[i].ray]++] = records[i];
    }
    for (size_t ray = 0, first = 0; ray < rays; first = ends[ray++]) {
        sort_records(sorted + first, ends[ray] - first);
    }
}

void snl_close_ledger(snl_ledger *ledger) {
    snl_release(ledger->table);
    snl_release(ledger->records.elements);
    snl_release(ledger->sorted.elements);
}
