/* Does the one thing that its first argument names. Everything is bounded. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <mqueue.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[1], name) == 0)

static void spin(double seconds) {
	while (clock() < seconds * CLOCKS_PER_SEC)
		;
}

int main(int argc, char **argv) {
	int n = argc > 2 ? atoi(argv[2]) : 0;
	struct sockaddr_in address = {AF_INET, htons(n), {htonl(INADDR_LOOPBACK)}};
	if (IS("return"))
		return n;
	if (IS("crash"))
		*(volatile int *)0 = 1;
	if (IS("fds"))
		for (int fd = 0; fd < 1024; fd++)
			if (fcntl(fd, F_GETFD) >= 0)
				printf("%d ", fd);
	if (IS("spin-unwaited")) {
		signal(SIGCHLD, SIG_IGN);
		for (int i = 0; i < 30; i++) {
			int done[2];
			if (pipe(done) || !fork())
				return spin(0.1), 0;
			close(done[1]);
			read(done[0], &n, 1);
		}
	}
	if (IS("crowd")) {
		cpu_set_t one;
		CPU_ZERO(&one);
		CPU_SET(sched_getcpu(), &one);
		sched_setaffinity(0, sizeof one, &one);
		fork();
		spin(3);
	}
	if (IS("allocate")) {
		volatile char *p = malloc((size_t)n << 20);
		for (size_t i = 0; i < (size_t)n << 20; i += 4096)
			p[i] = 1;
	}
	if (IS("fork") || IS("fork-and-stay")) {
		int made = 0;
		for (pid_t pid; made < n && (pid = fork()) >= 0; made++)
			if (!pid)
				return sleep(20);
		printf("%d\n", made);
		fflush(stdout);
		IS("fork") ? getchar() : sleep(20);
	}
	if (IS("connect"))
		return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address) != 0;
	if (IS("queue")) {
		char text[8192] = "";
		mqd_t q = mq_open("/probe", O_CREAT | O_RDWR, 0600, NULL);
		return n ? mq_send(q, "hi", 2, 0) != 0 : mq_receive(q, text, sizeof text, NULL) != 2;
	}
	if (IS("loopback")) {
		int s = socket(AF_INET, SOCK_STREAM, 0);
		return bind(s, (void *)&address, sizeof address) || listen(s, 1) ||
		       connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address);
	}
	return 0;
}
