int store(int at) {
  volatile char cells[1] = {0};
  cells[at] = 1;
  return cells[0];
}
