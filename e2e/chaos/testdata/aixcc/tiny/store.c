int store(int at) {
  volatile char cells[8] = {0};
  cells[at * 8] = 1;
  return cells[0];
}
