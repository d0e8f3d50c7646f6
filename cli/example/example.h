/* The example scene, which is built into the command. */
#ifndef SNELL_CLI_EXAMPLE_H
#define SNELL_CLI_EXAMPLE_H

#include "../command.h"

#include <stdio.h>

enum { GOBLET, WINE, TUMBLER, WATER, KNOT, EXAMPLE_SCENE, EXAMPLE_FILES };

void write_example_meshes(FILE *const files[EXAMPLE_FILES]);

int load_example(snell_world **world);

#endif
