// Writes to its working folder, or makes system calls, as its first argument says.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void say(const char *name, long result) { printf("%s %s\n", name, result < 0 ? strerrorname_np(errno) : "ok"); }

static void *idle(void *unused) { return unused; }

int main(int argc, char **argv) {
	static char block[1 << 20];
	int count = argc > 2 ? atoi(argv[2]) : 0;
	for (int i = 0; i < count; i++) {
		char name[20];
		sprintf(name, "%d", i);
		if (!strcmp(argv[1], "nest")) {
			const char *deeper = "a-name-so-long-that-eighty-of-them-make-more-than-PATH_MAX";
			if (mkdir(deeper, 0700) || chdir(deeper)) return 1;
			continue;
		}
		int fd = creat(name, 0600);
		if (!strcmp(argv[1], "write")) write(fd, block, sizeof block);
		if (!strcmp(argv[1], "allocate")) posix_fallocate(fd, 0, sizeof block);
		if (!strcmp(argv[1], "hollow")) ftruncate(fd, sizeof block);
		close(fd);
	}
	if (argc > 3) execv(argv[0], argv + 2);
	if (!strcmp(argv[1], "calls")) {
		pthread_t thread;
		say("unshare", unshare(CLONE_NEWUSER));
		say("clone3", syscall(SYS_clone3, NULL, 0));
		say("io_uring", syscall(SYS_io_uring_setup, 0, NULL));
		say("thread", -pthread_create(&thread, NULL, idle, NULL));
		say("socket", socket(AF_UNIX, SOCK_STREAM, 0));
		say("fixed addresses", personality(0xffffffff) == ADDR_NO_RANDOMIZE ? 0 : -1);
		say("other personality", personality(READ_IMPLIES_EXEC));
		say("fallocate", fallocate(creat("file", 0600), 0, 0, 1));
	}
	return 0;
}
