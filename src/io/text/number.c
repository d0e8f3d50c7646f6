#include "io/text/number.h"

#include "io/text/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A point halfway between two doubles has at most 768 significant digits. */
enum { DECIDING_DIGITS = 800, EXACT_POWERS = 22 };

const char *snl_parse_integer(const char *text, int64_t *value) {
    const int64_t huge = 1000000000000000000;
    bool negative = *text == '-';
    text += negative || *text == '+';
    if (!is_digit(*text)) {
        return NULL;
    }
    int64_t size = 0;
    for (; is_digit(*text); text++) {
        size = size < huge / 10 ? 10 * size + (*text - '0') : huge;
    }
    *value = negative ? -size : size;
    return text;
}

/* The digits in [begin, end), as an integer, times 10^exponent. strtod does the rounding; the
 * locale has no say, since the text that it gets holds no decimal point. */
static double round_long_number(const char *begin, const char *end, int64_t exponent) {
    char digits[DECIDING_DIGITS + 32];
    size_t count = 0;
    bool lost = false;
    for (const char *letter = begin; letter < end; letter++) {
        if (!is_digit(*letter) || (count == 0 && *letter == '0')) {
            continue;
        }
        if (count < DECIDING_DIGITS) {
            digits[count++] = *letter;
        } else {
            lost = lost || *letter != '0';
            exponent++;
        }
    }
    (void)snprintf(digits + count, sizeof digits - count, "%de%lld", lost, (long long)exponent - 1);
    return strtod(digits, NULL);
}

static const char *parse_special(const char *text, double *value) {
    bool windows = strncmp(text, "1.#", 3) == 0;
    snl_word name = {windows ? text + 3 : text, 3};
    if (!name.begin[0] || !name.begin[1]) {
        return NULL;
    }
    bool infinite = snl_word_is(name, "inf");
    if (!infinite && !windows && !snl_word_is(name, "nan")) {
        return NULL;
    }
    *value = infinite ? INFINITY : NAN;
    return name.begin + strspn(name.begin, "infatyqsdINFATYQSD()0");
}

static const char *take_digits(const char *text, uint64_t *digits) {
    for (; is_digit(*text); text++) {
        *digits = 10 * *digits + (uint64_t)(*text - '0'); /* wraps past 19 digits */
    }
    return text;
}

static const char *parse_unsigned(const char *text, char separator, double *value) {
    static const double powers[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint64_t digits = 0;
    const char *point = take_digits(text, &digits);
    const char *end = *point == separator ? take_digits(point + 1, &digits) : point;
    int64_t decimals = end > point ? end - point - 1 : 0;
    int64_t count = point - text + decimals;
    if (count == 0 || (*end == '#' && end - text == 2 && strncmp(text, "1.#", 3) == 0 && end[1] &&
                       strchr("IQS", end[1]))) {
        return parse_special(text, value);
    }
    int64_t exponent = 0;
    const bool has_exponent = *end == 'e' || *end == 'E' || *end == 'd' || *end == 'D';
    const char *after = has_exponent ? snl_parse_integer(end + 1, &exponent) : end;
    exponent -= decimals;
    if (count <= 19 && digits <= (uint64_t)1 << 53 && llabs(exponent) <= EXACT_POWERS) {
        /* Both operands are exact, so the one rounding is the right one (Clinger, 1990). */
        double exact = (double)(int64_t)digits;
        *value = exponent < 0 ? exact / powers[-exponent] : exact * powers[exponent];
    } else {
        *value = round_long_number(text, end, exponent);
    }
    return after;
}

const char *snl_parse_double(const char *text, char point, double *value) {
    bool negative = *text == '-';
    const char *end = parse_unsigned(text + (negative || *text == '+'), point, value);
    if (end && negative) {
        *value = -*value;
    }
    return end;
}
