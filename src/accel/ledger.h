/* The crossings of one sheaf. A primitive that lies in several leaves is found several times, and
 * so is one whose ray begins anew; the ledger lets only the first count. Each worker has one. */
#ifndef SNELL_ACCEL_LEDGER_H
#define SNELL_ACCEL_LEDGER_H

#include "base/bits.h"
#include "base/memory.h"

/* So many neighbouring rays share an entry, as they share a step in a packet. */
enum { SNL_GROUP_RAYS = 16 };

typedef struct snl_entry {
    uint64_t key; /* zero where the table is empty */
    uint32_t instance, rays;
} snl_entry;

/* A crossing that is to be listed. */
typedef struct snl_record {
    double t;
    uint64_t rank; /* as tie_rank gives */
    float u, v;
    uint32_t ray;
    snell_side side;
} snl_record;

typedef struct snl_ledger {
    snl_memory *memory;
    snl_entry *table; /* by hash; at most a quarter full */
    uint32_t *used;   /* its places that are */
    size_t used_count, mask;
    snl_array records, sorted;
    bool out_of_memory;
} snl_ledger;

/* False, with out_of_memory set, if it cannot. */
bool snl_grow_ledger(snl_ledger *ledger);

SNL_INLINE size_t place_in_table(const snl_ledger *ledger, uint64_t key, uint32_t instance) {
    size_t place =
        (size_t)((key + ((uint64_t)instance << 40)) * 0x9e3779b97f4a7c15U >> 32 ^ instance) &
        ledger->mask;
    for (const snl_entry *entry = &ledger->table[place];
         SNL_RARELY((entry->key != 0) & ((entry->key != key) | (entry->instance != instance)));
         entry = &ledger->table[place]) {
        place = (place + 1) & ledger->mask;
    }
    return place;
}

/* Which of a group's rays had not yet crossed this. `group` may have more bits, to tell the two
 * crossings of a solid apart. */
SNL_INLINE unsigned new_crossings(snl_ledger *ledger, size_t group, uint32_t instance, uint32_t id,
                                  unsigned rays) {
    if (SNL_RARELY(4 * ledger->used_count >= ledger->mask) && !snl_grow_ledger(ledger)) {
        return 0;
    }
    const uint64_t key = (uint64_t)group << 32 | id;
    const size_t place = place_in_table(ledger, key, instance);
    const snl_entry was = ledger->table[place];
    ledger->table[place] = (snl_entry){key, instance, was.rays | rays};
    ledger->used[ledger->used_count] = (uint32_t)place;
    ledger->used_count += was.key == 0;
    return rays & ~was.rays;
}

/* Empties the table, and moves the records of so many rays to `sorted`. */
void snl_settle_ledger(snl_ledger *ledger, size_t rays);

void snl_close_ledger(snl_ledger *ledger);

#endif
