/* Each process keeps a journal, $SCORELINE_JOURNAL.PID, which shows that it was
   watched. The file is open only while a line is written. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char journal[4096], program[4096];

static void note(const char *format, ...) {
    char path[4200], line[4400];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    snprintf(path, sizeof path, "%s.%ld", journal, syscall(SYS_getpid));
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    syscall(SYS_write, fd, line, strlen(line));
    syscall(SYS_close, fd);
}

/* Returns 0 in a program that the one under test has executed. */
static int open_journal(void) {
    const char *name = getenv("SCORELINE_JOURNAL");
    if (!name)
        return 0;
    snprintf(journal, sizeof journal, "%s", name);
    unsetenv("SCORELINE_JOURNAL");
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    note("start %s\n", program);
    return 1;
}
