#include "io/mesh/assimp/rounding.h"

#include "world/bounds.h"

#include <stdlib.h>

/* A number and its negative are rounded alike, and FBX uses each pivot with both signs. */
static uint64_t make_key(snl_number_role role, float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)role << 32 | (bits & INT32_MAX);
}

static int compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

snell_status snl_list_float(snl_roundings *table, snl_number_role role, float value) {
    table->has_coordinates = table->has_coordinates || role == SNL_COORDINATE;
    return SNL_APPEND(table->keys, make_key(role, value));
}

snell_status snl_sort_roundings(snl_roundings *table) {
    uint64_t *keys = table->keys.items;
    if (!keys) {
        return SNELL_OK;
    }
    qsort(keys, table->keys.count, sizeof *keys, compare_keys);
    size_t count = 1;
    for (size_t i = 1; i < table->keys.count; i++) {
        keys[count] = keys[i];
        count += keys[i] != keys[count - 1];
    }
    table->keys.count = count;
    table->errors = malloc(count * sizeof *table->errors);
    for (size_t i = 0; table->errors && i < count; i++) {
        table->errors[i] = (snl_error_range){INFINITY, -INFINITY};
    }
    return table->errors ? SNELL_OK : SNL_REFUSE_MEMORY();
}

static snl_error_range *find(const snl_roundings *table, snl_number_role role, float value) {
    const uint64_t key = make_key(role, value);
    const uint64_t *found =
        table->errors && (role != SNL_COORDINATE || table->has_coordinates)
            ? bsearch(&key, table->keys.items, table->keys.count, sizeof key, compare_keys)
            : NULL;
    return found ? table->errors + (found - table->keys.items) : NULL;
}

void snl_note_number(snl_roundings *table, snl_number_role role, snl_stored_number number) {
    snl_error_range *range = find(table, role, number.read);
    const double error = (number.exact - number.read) * (number.read < 0 ? -1 : 1);
    if (range && isfinite(error)) {
        *range = (snl_error_range){lesser(error, range->lower), greater(error, range->upper)};
    }
}

snl_error_range snl_find_error(const snl_roundings *table, snl_number_role role, float value) {
    const snl_error_range *range = find(table, role, value);
    return !range      ? (snl_error_range){INFINITY, -INFINITY}
           : value < 0 ? (snl_error_range){-range->upper, -range->lower}
                       : *range;
}

void snl_free_roundings(snl_roundings *table) {
    free(table->keys.items);
    free(table->errors);
    *table = (snl_roundings){0};
}

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static double take_whole_number(const char **at) {
    double value = 0;
    for (; is_digit(**at); ++*at) {
        value = 10 * value + (**at - '0');
    }
    return value;
}

/* Assimp reads no more than 15 decimals. */
static double take_decimals(const char **at) {
    double digits = 0;
    double divisor = 1;
    for (; is_digit(**at); ++*at) {
        if (divisor < 1e15) {
            digits = 10 * digits + (**at - '0');
            divisor *= 10;
        }
    }
    return digits / divisor;
}

static double take_sign(const char **at) {
    const char sign = **at;
    *at += sign == '-' || sign == '+';
    return sign == '-' ? -1 : 1;
}

/* Assimp's floats are not correctly rounded: it rounds the whole part, the decimals and the power
 * of ten each to a float, and then combines them in floats. This must arrive at the same one. */
bool snl_take_stored_number(const char **at, bool decimal_comma, snl_stored_number *number) {
    const char *text = *at + strspn(*at, decimal_comma ? " \t\r\n" : " \t\r\n,");
    const double sign = take_sign(&text);
    if (!is_digit(text[*text == '.'])) {
        return false;
    }
    const double whole = take_whole_number(&text);
    text += *text == '.' || (decimal_comma && *text == ',');
    const double decimals = take_decimals(&text);
    *number = (snl_stored_number){sign * (whole + decimals),
                                  (float)sign * ((float)lesser(whole, 1e38) + (float)decimals)};
    if (*text == 'e' || *text == 'E') {
        text++;
        const double exponent_sign = take_sign(&text);
        const double exponent = exponent_sign * lesser(take_whole_number(&text), 1000);
        number->exact *= pow(10, exponent);
        number->read *= powf(10, (float)exponent);
    }
    *at = text;
    return true;
}
