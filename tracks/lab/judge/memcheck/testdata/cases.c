#include <fcntl.h>
#include <mqueue.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CASE(name, verdict, strict) if (!strcmp(argv[1], #name))

static void *kept, *late;
static void *idle(void *arg) { return arg; }
__attribute__((destructor)) static void tidy(void) { free(late); }

int main(int argc, char **argv) {
    pthread_t thread;
    int fds[2];
    CASE(sound, pass, pass) { late = malloc(1); time_t t = 0; localtime(&t); getpwnam("root"); getchar(); pthread_create(&thread, 0, idle, 0); pthread_join(thread, 0); fclose(fopen("/dev/null", "r")); puts("x"); fputs("==1==ERROR: AddressSanitizer: heap-buffer-overflow\n", stderr); }
    CASE(lost, leak, leak) { chdir("/"); void **p = malloc(16); *p = malloc(8); }
    CASE(lost_in_libc, leak, leak) { char *text; asprintf(&text, "%d", argc); }
    CASE(reachable, pass, leak) { kept = malloc(8); }
    CASE(held_at_exit, pass, leak) { char *p = malloc(8); exit(0); }
    CASE(quick_end, leak, leak) { kept = malloc(8); kept = NULL; _exit(0); }
    CASE(child_leaks, leak, leak) { if (!fork()) { kept = malloc(8); kept = NULL; exit(0); } wait(NULL); }
    CASE(child_executes, pass, pass) { char *p = malloc(8); if (!fork()) execlp("true", "true", NULL); wait(NULL); free(p); }
    CASE(past_the_end, memory_error, memory_error) { int *p = malloc(4); p[1] = 0; free(p); }
    CASE(freed_twice, memory_error, memory_error) { char *p = malloc(4); free(p); free(p); }
    CASE(unclosed_file, pass, fd_leak) { fgetc(fopen("/dev/null", "r")); }
    CASE(unclosed_pipe, pass, fd_leak) { pipe(fds); close(fds[0]); }
    CASE(unjoined, pass, leak) { pthread_create(&thread, 0, idle, 0); while (({ struct stat s; stat("/proc/self/task", &s); s.st_nlink > 3; })) sched_yield(); }
    CASE(message_queue, pass, pass) { struct mq_attr a={.mq_maxmsg=2,.mq_msgsize=8}; mqd_t q=mq_open("/q",O_CREAT|O_RDWR,0600,&a); char b[8]; mq_send(q,"hi",3,0); mq_receive(q,b,8,0); if(b[0]) puts(b); mq_close(q); mq_unlink("/q"); }
    CASE(child_killed, pass, pass) { char*p=malloc(3); int c=fork(); if(!c) pause(); kill(c,SIGTERM); wait(0); free(p); }
    CASE(empty_block, memory_error, memory_error) { char*p=malloc(0); *p=0; free(p); }
    return 0;
}
