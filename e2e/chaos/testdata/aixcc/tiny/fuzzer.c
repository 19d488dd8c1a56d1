#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int store(int at);

/* An input is a name for the process, a nap in milliseconds, and where to store. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static int napped;
  char text[64] = "", name[16];
  int nap, at;
  if (size >= sizeof text) return 0;
  memcpy(text, data, size);
  if (sscanf(text, "%15s %d %d", name, &nap, &at) != 3) return 0;
  if (!napped++) {
    prctl(PR_SET_NAME, name);
    usleep(nap * 1000);
  }
  store(at);
  return 0;
}
