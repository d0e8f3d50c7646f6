/* The values of XML attributes. */
#include "io/mesh/3mf/reader.h"
#include "io/text/number.h"

static const char *skip_spaces(const char *text) {
    while (*text == ' ') {
        text++;
    }
    return text;
}

const char *snl_3mf_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2) {
        const char *compared = name[0] == ':' ? strchr(*attributes, ':') : *attributes;
        if (compared && strcmp(compared, name) == 0) {
            return attributes[1];
        }
    }
    return NULL;
}

bool snl_3mf_attribute_is(const char **attributes, const char *name, const char *value) {
    const char *found = snl_3mf_attribute(attributes, name);
    return found && strcmp(found, value) == 0;
}

bool snl_3mf_next_number(const char **list, double *number) {
    const char *end = snl_parse_double(skip_spaces(*list), '.', number);
    if (!end || (*end && *end != ' ') || !isfinite(*number)) {
        return false;
    }
    *list = end;
    return true;
}

static snell_status refuse_attribute(const char **attributes, const char *name,
                                     const char *expected) {
    const char *value = snl_3mf_attribute(attributes, name);
    return value ? SNL_REFUSE(SNELL_BAD_FILE, "%s=\"%.200s\" must be %s", name, value, expected)
                 : SNL_REFUSE(SNELL_BAD_FILE, "the attribute \"%s\" is missing", name);
}

snell_status snl_3mf_numbers(const char **attributes, const char *name, size_t count,
                             double *numbers) {
    const char *rest = snl_3mf_attribute(attributes, name);
    size_t taken = 0;
    while (rest && taken < count && snl_3mf_next_number(&rest, &numbers[taken])) {
        taken++;
    }
    if (!rest || taken < count || *skip_spaces(rest)) {
        return refuse_attribute(attributes, name,
                                count == 1 ? "a finite number, with a decimal point and no comma"
                                           : "a matrix of 12 finite numbers");
    }
    return SNELL_OK;
}

uint32_t snl_3mf_index(const char **attributes, const char *name) {
    const char *value = snl_3mf_attribute(attributes, name);
    int64_t index = 0;
    const char *end = value ? snl_parse_integer(skip_spaces(value), &index) : NULL;
    return end && !*skip_spaces(end) && index >= 0 && index < SNELL_NONE ? (uint32_t)index
                                                                         : SNELL_NONE;
}

snell_status snl_3mf_need_index(const char **attributes, const char *name, uint32_t *index) {
    *index = snl_3mf_index(attributes, name);
    return *index == SNELL_NONE ? refuse_attribute(attributes, name, "a whole number from 0")
                                : SNELL_OK;
}
