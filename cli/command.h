/* The snell command's parts. Each subcommand gets the words after its name, with its own name
 * first, and returns the exit status. */
#ifndef SNELL_CLI_COMMAND_H
#define SNELL_CLI_COMMAND_H

#include <snell/render.h>

/* Steps that can only fail or succeed are chained with ||. */
enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_WRONG_CALL = 2, EXIT_INTERRUPTED = 130 };

int run_render(int count, char **words);
int run_info(int count, char **words);
int run_cast(int count, char **words);
int run_compare(int count, char **words);
int run_view(int count, char **words);
int run_example(int count, char **words);
int run_devices(int count, char **words);

/* Prints one line to standard error, and returns the status. */
__attribute__((format(printf, 2, 3))) int complain(int status, const char *format, ...);

/* Prints the library's last error, after the file's name unless that is NULL. */
int report_failure(const char *file);

int lack_memory(void);

/* Says so and exits if the memory is NULL. */
void *must_have(void *memory);

/* While complaints are held, they are not printed, and the last is kept. */
enum { COMPLAINT_SIZE = 1024 };
void hold_complaints(bool hold);
const char *held_complaint(void);

/* Loads a world and prints its warnings. */
int load_world(const char *path, snell_world **world);

/* The same, without the textures. */
int load_shapes(const char *path, snell_world **world);

/* Loads a file's shapes, and builds them in its own coordinates, as doubles. */
int load_scene(const char *path, const snell_build_options *options, snell_scene **scene);

/* Fails if anything that was printed did not get out. */
int finish_output(void);

/* A monotonic clock. */
double seconds_now(void);

/* Whether two paths are the same, or lead to one file. */
bool names_same_file(const char *first, const char *second);

/* A number with as few digits as read back to the same bits. */
typedef struct number_text {
    char text[32];
} number_text;

number_text exact_text(double number);

#endif
