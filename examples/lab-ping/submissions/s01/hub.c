#include <stdio.h>
#include <stdlib.h>

#include "wire.h"

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int queue = wire_open(argv[1]);
    for (char *text; (text = wire_receive(queue)) != NULL; free(text))
        printf("got %s", text);
    return 0;
}
