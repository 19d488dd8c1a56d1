#include <stdio.h>

#include "wire.h"

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int queue = wire_open(argv[1]);
    char line[128];
    while (fgets(line, sizeof line, stdin)) wire_send(queue, line);
    wire_send(queue, "");
    return 0;
}
