#include "wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/msg.h>

struct message {
    long type;
    char text[128];
};

int wire_open(const char *key) { return msgget(atoi(key), IPC_CREAT | 0600); }

void wire_send(int queue, const char *text) {
    struct message m = {.type = 1};
    snprintf(m.text, sizeof m.text, "%s", text);
    msgsnd(queue, &m, sizeof m.text, 0);
}

char *wire_receive(int queue) {
    struct message m = {0};
    if (msgrcv(queue, &m, sizeof m.text, 0, 0) < 0 || m.text[0] == '\0') {
        msgctl(queue, IPC_RMID, NULL);
        return NULL;
    }
    return strdup(m.text);
}
