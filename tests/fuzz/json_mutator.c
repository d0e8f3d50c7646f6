/* A change of bytes nearly always spoils JSON, and never gets past the parser. So most changes are
 * made to its values instead. */
#define _GNU_SOURCE /* NOLINT: for memmem */
#include "fuzz/loading.h"
#include "support/random.h"

#include <jansson.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* A value within an object, which has a key, or within an array. */
typedef struct place {
    json_t *parent, *value;
    const char *key;
    size_t index;
} place;

static place pick_place(json_t *root, rng *random) {
    place at = {.value = root};
    do {
        json_t *parent = at.value;
        const size_t count = json_object_size(parent) + json_array_size(parent);
        if (!count) {
            break;
        }
        at = (place){parent, .index = random_below(random, count)};
        void *member = json_object_iter(parent);
        for (size_t i = 0; member && i < at.index; i++) {
            member = json_object_iter_next(parent, member);
        }
        at.key = json_object_iter_key(member);
        at.value = member ? json_object_iter_value(member) : json_array_get(parent, at.index);
    } while (!random_one_in(random, 8));
    return at;
}

static json_t *pick_number(double old, rng *random) {
    static const double edges[] = {
        0,    -1,   0.5,   255,  65536, 5120,  5121,   5122,   5123,   5125,   5126,   90,     180,
        1e-9, 1e17, 1e-40, 3e38, 1e39,  1e308, -1e308, 1e-320, 0x1p31, 0x1p32, 0x1p53, 0x1p64, 1e6};
    switch (random_below(random, 4)) {
    case 0:
        return json_real(edges[random_below(random, COUNT(edges))]);
    case 1:
        return json_real(old + random_integer(random, -4, 4));
    case 2:
        return json_real(random_one_in(random, 2) ? -old : old / 2);
    default:
        return json_integer(random_integer(random, 0, 12));
    }
}

static json_t *change_text(const char *old) {
    char text[512];
    const size_t length = strnlen(old, sizeof text);
    memcpy(text, old, length);
    return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, length, sizeof text));
}

static void change_a_value(json_t *root, rng *random) {
    const place at = pick_place(root, random);
    const place other = pick_place(root, random);
    const size_t choice = random_below(random, 10);
    if (choice == 0) {
        (void)(at.key ? json_object_del(at.parent, at.key)
                      : json_array_remove(at.parent, at.index));
    } else if (choice == 1 && at.key && other.key) {
        (void)json_object_set_new(at.parent, other.key, json_deep_copy(other.value));
    } else if (choice <= 2 && !at.key) {
        (void)json_array_append_new(at.parent, json_deep_copy(at.value));
    } else {
        json_t *value = choice > 3 && json_is_number(at.value)
                            ? pick_number(json_number_value(at.value), random)
                        : choice > 6 && json_is_string(at.value)
                            ? change_text(json_string_value(at.value))
                        : json_is_boolean(at.value) ? json_boolean(json_is_false(at.value))
                                                    : json_deep_copy(other.value);
        (void)(at.key ? json_object_set_new(at.parent, at.key, value)
                      : json_array_set_new(at.parent, at.index, value));
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    rng random = {seed};
    const uint8_t *mark = memmem(data, size, COMPANION_MARK, strlen(COMPANION_MARK));
    const size_t length = mark ? (size_t)(mark - data) : size;
    json_t *root = random_one_in(&random, 5)
                       ? NULL
                       : json_loadb((const char *)data, length, JSON_DECODE_INT_AS_REAL, NULL);
    if (root) {
        change_a_value(root, &random);
    }
    char *text = json_dumps(root, JSON_COMPACT | JSON_REAL_PRECISION(10));
    const size_t new_length = text ? strlen(text) : 0;
    const bool fits = text && new_length + size - length <= room;
    if (fits) {
        memmove(data + new_length, data + length, size - length);
        memcpy(data, text, new_length); /* NOLINT(bugprone-not-null-terminated-result) */
    }
    free(text);
    json_decref(root);
    return fits ? new_length + size - length : LLVMFuzzerMutate(data, size, room);
}
