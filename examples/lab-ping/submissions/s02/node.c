#include <stdio.h>

#include "wire.h"

/* Sends only the first line, so it fails "two messages". */
int main(int argc, char **argv) {
    char first[128];
    int hub = wire_open(argv[argc - 1]);
    if (fgets(first, sizeof first, stdin) != NULL) wire_send(hub, first);
    wire_send(hub, "");
}
