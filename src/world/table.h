/* A hash table from strings of bytes to numbers. All zero is an empty one. */
#ifndef SNELL_WORLD_TABLE_H
#define SNELL_WORLD_TABLE_H

#include "world/list.h"

/* It stays where it is until it is removed. */
typedef struct snl_table_entry {
    size_t value;
    size_t size;
    uint64_t hash;
    char key[]; /* followed by a zero byte */
} snl_table_entry;

typedef struct snl_table {
    SNL_LIST(snl_table_entry *) entries; /* in the order in which they were added */
    snl_table_entry **slots;
    size_t slot_count;
} snl_table;

/* NULL if the key is not there. */
snl_table_entry *snl_table_find(const snl_table *table, const void *key, size_t size);

/* Finds the key, or else adds it with this value. `entry` may be NULL. */
snell_status snl_table_add(snl_table *table, const void *key, size_t size, size_t value,
                           snl_table_entry **entry);

/* Removes all entries but the first `count`. With 0 it frees everything. */
void snl_truncate_table(snl_table *table, size_t count);

static inline void snl_free_table(snl_table *table) {
    snl_truncate_table(table, 0);
}

#endif
