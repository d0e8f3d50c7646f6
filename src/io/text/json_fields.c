#include "io/text/json_fields.h"

#include "base/vec3.h"

#include <string.h>

enum { LONGEST_COMPARED = 63 };

/* Levenshtein's distance between the beginnings of two names, whatever their case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t row[LONGEST_COMPARED + 1];
    size_t length = strlen(b) < LONGEST_COMPARED ? strlen(b) : LONGEST_COMPARED;
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (size_t i = 0; a[i] && i < LONGEST_COMPARED; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + ((a[i] | ' ') != (b[j - 1] | ' '));
            size_t skipped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < skipped ? replaced : skipped;
        }
    }
    return row[length];
}

static const char *nearer(const char *name, const char *best, const char *other) {
    return !best || edit_distance(name, other) < edit_distance(name, best) ? other : best;
}

static snell_status refuse_unknown(const char *what, const char *name, const char *nearest) {
    if (!nearest) {
        return SNL_REFUSE(SNELL_BAD_FILE, "unknown %s \"%.60s\"; the file defines none", what,
                          name);
    }
    return SNL_REFUSE(SNELL_BAD_FILE, "unknown %s \"%.60s\"; did you mean \"%.60s\"?", what, name,
                      nearest);
}

snell_status snl_json_refuse_name(const char *what, const char *name, const snl_table *known) {
    const char *nearest = NULL;
    for (size_t i = 0; i < known->entries.count; i++) {
        nearest = nearer(name, nearest, known->entries.items[i]->key);
    }
    return refuse_unknown(what, name, nearest);
}

static snell_status find_name(const char *what, const char *name, const char *const *known,
                              int *index) {
    for (*index = 0; known[*index]; ++*index) {
        if (strcmp(name, known[*index]) == 0) {
            return SNELL_OK;
        }
    }
    const char *nearest = NULL;
    for (; *known; known++) {
        nearest = nearer(name, nearest, *known);
    }
    return refuse_unknown(what, name, nearest);
}

snell_status snl_json_check_keys(const json_t *object, const char *const *known) {
    if (!json_is_object(object)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "expected an object in { }");
    }
    json_t *iterated = (json_t *)object; /* jansson's iterators take no const */
    for (void *at = json_object_iter(iterated); at; at = json_object_iter_next(iterated, at)) {
        int index = 0;
        SNL_REQUIRE(find_name("key", json_object_iter_key(at), known, &index));
    }
    return SNELL_OK;
}

static snell_status refuse_value(const char *key, const char *expected) {
    return SNL_REFUSE(SNELL_BAD_FILE, "\"%s\" must be %s", key, expected);
}

snell_status snl_json_choice(const json_t *object, const char *key, const char *const *choices,
                             int *index) {
    const json_t *field = json_object_get(object, key);
    if (!field) {
        return SNELL_OK;
    }
    return json_is_string(field) ? find_name(key, json_string_value(field), choices, index)
                                 : refuse_value(key, "a name in quotes");
}

snell_status snl_json_number(const json_t *object, const char *key, double *value) {
    const json_t *field = json_object_get(object, key);
    *value = json_is_number(field) ? json_number_value(field) : *value;
    return !field || json_is_number(field) ? SNELL_OK : refuse_value(key, "a number");
}

snell_status snl_json_float(const json_t *object, const char *key, float *value) {
    double wide = *value;
    SNL_REQUIRE(snl_json_number(object, key, &wide));
    *value = (float)wide;
    return SNELL_OK;
}

snell_status snl_json_boolean(const json_t *object, const char *key, bool *value) {
    const json_t *field = json_object_get(object, key);
    *value = field ? json_is_true(field) : *value;
    return !field || json_is_boolean(field) ? SNELL_OK : refuse_value(key, "true or false");
}

snell_status snl_json_whole(const json_t *object, const char *key, size_t most, size_t *value) {
    const json_t *field = json_object_get(object, key);
    const double number = json_is_number(field) ? json_number_value(field) : -1;
    if (field && !(number >= 0 && number <= (double)most && number == floor(number))) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"%s\" must be a whole number from 0 to %zu", key, most);
    }
    *value = field ? (size_t)number : *value;
    return SNELL_OK;
}

snell_status snl_json_string(const json_t *object, const char *key, const char **text) {
    const json_t *field = json_object_get(object, key);
    *text = json_is_string(field) ? json_string_value(field) : *text;
    return !field || json_is_string(field) ? SNELL_OK : refuse_value(key, "text in quotes");
}

snell_status snl_json_list(const json_t *object, const char *key, json_t **value) {
    *value = json_object_get(object, key);
    return !*value || json_is_array(*value) ? SNELL_OK : refuse_value(key, "a list in [ ]");
}

bool snl_json_as_numbers(const json_t *list, size_t count, double *numbers) {
    bool fits = json_array_size(list) == count;
    for (size_t i = 0; fits && i < count; i++) {
        fits = json_is_number(json_array_get(list, i));
        numbers[i] = json_number_value(json_array_get(list, i));
    }
    return fits;
}

snell_status snl_json_numbers(const json_t *object, const char *key, size_t count, size_t columns,
                              double *numbers) {
    const json_t *field = json_object_get(object, key);
    bool in_rows = columns && json_array_size(field) * columns == count;
    for (size_t row = 0; in_rows && row * columns < count; row++) {
        in_rows = snl_json_as_numbers(json_array_get(field, row), columns, numbers + row * columns);
    }
    return !field || in_rows || snl_json_as_numbers(field, count, numbers)
               ? SNELL_OK
               : SNL_REFUSE(SNELL_BAD_FILE, "\"%s\" must be %zu numbers in [ ]", key, count);
}

snell_status snl_json_vector(const json_t *object, const char *key, double xyz[3]) {
    const json_t *field = json_object_get(object, key);
    return !field || snl_json_as_numbers(field, 3, xyz)
               ? SNELL_OK
               : refuse_value(key, "three numbers, such as [1, 0.5, 0]");
}

snell_status snl_json_triple(const json_t *object, const char *key, double xyz[3]) {
    const json_t *field = json_object_get(object, key);
    if (json_is_number(field)) {
        xyz[0] = xyz[1] = xyz[2] = json_number_value(field);
        return SNELL_OK;
    }
    return snl_json_vector(object, key, xyz);
}

snell_status snl_json_color(const json_t *object, const char *key, float color[3]) {
    double wide[3] = {color[0], color[1], color[2]};
    SNL_REQUIRE(snl_json_triple(object, key, wide));
    vec3_to_floats(vec3_from_doubles(wide), color);
    return SNELL_OK;
}
