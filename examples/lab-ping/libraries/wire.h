#ifndef WIRE_H
#define WIRE_H

/* Both ends share the System V message queue with this key. */
int wire_open(const char *key);
/* An empty text tells the other end that there is no more. */
void wire_send(int queue, const char *text);
/* Returns the next text, which the caller frees, or NULL at the end. */
char *wire_receive(int queue);

#endif
