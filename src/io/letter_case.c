#define _XOPEN_SOURCE 700 /* NOLINT: the C library's own switch, for POSIX */
#include "io/letter_case.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>
#include <wctype.h>

/* A name in lower case. Its bytes are the key in a folder's listing. */
typedef struct folded_name {
    wchar_t letters[NAME_MAX];
    size_t size; /* in bytes */
} folded_name;

/* `length` is at most NAME_MAX. A byte that is not UTF-8 is taken for Latin-1. */
static void fold(const char *name, size_t length, folded_name *folded) {
    size_t count = 0;
    for (size_t at = 0; at < length;) {
        wchar_t letter = 0;
        size_t used = mbrtowc(&letter, name + at, length - at, &(mbstate_t){0});
        if (!used || used > length - at) {
            letter = (unsigned char)name[at];
            used = 1;
        }
        folded->letters[count++] = (wchar_t)towlower((wint_t)letter);
        at += used;
    }
    folded->size = count * sizeof(wchar_t);
}

/* Maps each folded name to its entry, or to null if several entries share it. A folder that cannot
 * be listed counts as empty. */
static snell_status list_folder(const char *path, json_t *listing) {
    DIR *folder = opendir(path);
    if (!folder) {
        return errno == ENOMEM ? SNL_REFUSE_MEMORY() : SNELL_OK;
    }
    int failed = 0;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream */
    for (const struct dirent *entry = NULL; !failed && (entry = readdir(folder));) {
        folded_name folded;
        fold(entry->d_name, strnlen(entry->d_name, NAME_MAX), &folded);
        const char *key = (const char *)folded.letters;
        json_t *value = json_object_getn(listing, key, folded.size)
                            ? json_null()
                            : json_string_nocheck(entry->d_name);
        failed = json_object_setn_new_nocheck(listing, key, folded.size, value);
    }
    (void)closedir(folder);
    return failed ? SNL_REFUSE_MEMORY() : SNELL_OK;
}

/* *entry gets the listing's value for the name, or NULL. */
static snell_status find_entry(json_t *listings, const char *folder, const char *name,
                               size_t length, const json_t **entry) {
    *entry = NULL;
    struct stat status;
    if (length > NAME_MAX || stat(folder, &status) != 0) {
        return SNELL_OK;
    }
    const uint64_t identity[] = {(uint64_t)status.st_dev, status.st_ino};
    json_t *listing = json_object_getn(listings, (const char *)identity, sizeof identity);
    if (!listing) {
        listing = json_object();
        if (json_object_setn_new_nocheck(listings, (const char *)identity, sizeof identity,
                                         listing) != 0) {
            return SNL_REFUSE_MEMORY();
        }
        SNL_REQUIRE(list_folder(folder, listing));
    }
    folded_name folded;
    fold(name, length, &folded);
    *entry = json_object_getn(listing, (const char *)folded.letters, folded.size);
    return SNELL_OK;
}

static snell_status match_parts(json_t *listings, char path[PATH_MAX]) {
    char scratch[PATH_MAX];
    for (size_t start = strspn(path, "/"); path[start]; start += strspn(path + start, "/")) {
        size_t length = strcspn(path + start, "/");
        struct stat status;
        (void)snprintf(scratch, sizeof scratch, "%.*s", (int)(start + length), path);
        if (lstat(scratch, &status) != 0) {
            const json_t *entry = NULL;
            scratch[start] = 0;
            SNL_REQUIRE(find_entry(listings, start ? scratch : ".", path + start, length, &entry));
            if (json_is_null(entry)) {
                return SNL_REFUSE(SNELL_IO_FAILED,
                                  "%s: cannot read it: there is no \"%.*s\", and several names "
                                  "differ from that only in letter case",
                                  path, (int)length, path + start);
            }
            if (!entry || snprintf(scratch, sizeof scratch, "%.*s%s%s", (int)start, path,
                                   json_string_value(entry), path + start + length) >= PATH_MAX) {
                return SNELL_OK;
            }
            memcpy(path, scratch, strlen(scratch) + 1);
            length = json_string_length(entry);
        }
        start += length;
    }
    return SNELL_OK;
}

snell_status snl_match_letter_case(json_t **listings, char path[PATH_MAX]) {
    *listings = *listings ? *listings : json_object();
    if (!*listings) {
        return SNL_REFUSE_MEMORY();
    }
    /* Where the system lacks this locale, uselocale changes nothing, and ASCII still matches. */
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t callers = uselocale(unicode);
    const snell_status status = match_parts(*listings, path);
    if (unicode) {
        (void)uselocale(callers);
        freelocale(unicode);
    }
    return status;
}
