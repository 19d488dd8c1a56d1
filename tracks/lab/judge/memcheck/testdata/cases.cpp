#include <cstring>
#include <iostream>

#define CASE(name, verdict, strict) if (!std::strcmp(argv[1], #name))

static std::string global(100, 'x');

int main(int, char **argv) {
    CASE(sound, pass, pass) { std::ios::sync_with_stdio(false); try { throw 1; } catch (int) { std::cout << global; } }
    CASE(mismatched, memory_error, memory_error) { int *p = new int[2]; delete p; }
}
