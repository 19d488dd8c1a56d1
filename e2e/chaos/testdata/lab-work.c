#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

/* It keeps its answer in a file, so it needs room. */
int main(void) {
  int a, b, sum = 0;
  prctl(PR_SET_NAME, "@NAME@");
  usleep(@NAP@ * 1000);
  FILE *note = fopen("note", "w+");
  if (!note || scanf("%d %d", &a, &b) != 2) return 1;
  fprintf(note, "%d", a + b + @FLAW@);
  rewind(note);
  if (fscanf(note, "%d", &sum) != 1) return 1;
  printf("%d\n", sum);
  return 0;
}
