/* Open addressing with linear probing, at most half full. */
#include "world/table.h"

#include <stdlib.h>

/* The seed is an address, which changes from run to run, so that no file can be made to collide. */
static uint64_t hash_key(const char *key, size_t size) {
    static const char seed = 0;
    uint64_t hash = (uintptr_t)&seed + size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, key + at, size - at < sizeof word ? size - at : sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

/* The slot that has the key, or else the empty one where it belongs. */
static snl_table_entry **find_slot(const snl_table *table, const void *key, size_t size,
                                   uint64_t hash) {
    for (uint64_t place = hash;; place++) {
        snl_table_entry **slot = &table->slots[place & (table->slot_count - 1)];
        if (!*slot || ((*slot)->hash == hash && (*slot)->size == size &&
                       memcmp((*slot)->key, key, size) == 0)) {
            return slot;
        }
    }
}

static snl_table_entry **slot_of(const snl_table *table, const snl_table_entry *entry) {
    return find_slot(table, entry->key, entry->size, entry->hash);
}

snl_table_entry *snl_table_find(const snl_table *table, const void *key, size_t size) {
    return table->slots ? *find_slot(table, key, size, hash_key(key, size)) : NULL;
}

static snell_status grow(snl_table *table) {
    const size_t count = table->slots ? 2 * table->slot_count : 16;
    snl_table_entry **slots = (snl_table_entry **)calloc(count, sizeof(snl_table_entry *));
    if (!slots) {
        return SNL_REFUSE_MEMORY();
    }
    free((void *)table->slots);
    table->slots = slots;
    table->slot_count = count;
    for (size_t i = 0; i < table->entries.count; i++) {
        *slot_of(table, table->entries.items[i]) = table->entries.items[i];
    }
    return SNELL_OK;
}

snell_status snl_table_add(snl_table *table, const void *key, size_t size, size_t value,
                           snl_table_entry **entry) {
    SNL_REQUIRE(2 * table->entries.count < table->slot_count ? SNELL_OK : grow(table));
    const uint64_t hash = hash_key(key, size);
    snl_table_entry **slot = find_slot(table, key, size, hash);
    if (!*slot) {
        SNL_REQUIRE(SNL_RESERVE(table->entries, 1));
        snl_table_entry *added = calloc(1, sizeof *added + size + 1);
        if (!added) {
            return SNL_REFUSE_MEMORY();
        }
        *added = (snl_table_entry){value, size, hash};
        memcpy(added->key, key, size);
        *slot = table->entries.items[table->entries.count++] = added;
    }
    if (entry) {
        *entry = *slot;
    }
    return SNELL_OK;
}

/* No probe for an entry passes the slot of a later one, so the latest can simply be cleared. */
void snl_truncate_table(snl_table *table, size_t count) {
    while (table->entries.count > count) {
        snl_table_entry *last = table->entries.items[--table->entries.count];
        *slot_of(table, last) = NULL;
        free(last);
    }
    if (!count) {
        free((void *)table->slots);
        free((void *)table->entries.items);
        *table = (snl_table){0};
    }
}
