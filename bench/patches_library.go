package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const decodersPerModule = 16

const (
	fieldHead = "int field%d(const uint8_t *data, size_t size) {\n"
	fieldCopy = "  uint8_t field[16];\n"
)

const decoder = `int decode%d(const uint8_t *data, size_t size, uint32_t state) {
  uint8_t window[%d] = {0};
  size_t filled = 0;
  for (size_t i = 0; i + 1 < size; i++) {
    switch (data[i] %% %d) {
    case 0:
      state = state * %du + data[++i];
      break;
    case 1:
      if (filled < sizeof window) window[filled++] = data[i + 1] ^ %d;
      break;
    default:
      state ^= state >> %d;
    }
  }
  while (filled) state += window[--filled];
  return %s;
}

`

// generatedLibrary also returns its count of lines.
func generatedLibrary(modules int) (_ subject, lines int) {
	files := map[string]string{}
	random := rand.New(rand.NewPCG(1, 2))
	header := "#include <stddef.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n"
	const include = "#include \"library.h\"\n"
	for n := range modules * decodersPerModule {
		next := fmt.Sprintf("state %% 4 ? (int)state : decode%d(data, size / 2, state)", n+1)
		if n+1 == modules*decodersPerModule {
			next = "state"
		}
		name := fmt.Sprintf("repo/module%d.c", n/decodersPerModule)
		if n%decodersPerModule == 0 {
			files[name] = include
		}
		header += fmt.Sprintf("int decode%d(const uint8_t *data, size_t size, uint32_t state);\n", n)
		files[name] += fmt.Sprintf(decoder, n, 8+random.IntN(56), 3+random.IntN(6), random.Uint32(), random.IntN(256), 1+random.IntN(15), next)
	}
	fields, harness := include, include+"int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n"
	for bug := range plantedBugs {
		header += strings.Replace(fmt.Sprintf(fieldHead, bug), " {", ";", 1)
		fields += fmt.Sprintf(fieldHead, bug) + fieldCopy + "  memcpy(field, data, size);\n  return decode0(field, size, 1);\n}\n"
		harness += fmt.Sprintf("  if (size && data[0] == '%d') field%[1]d(data + 1, size - 1);\n", bug)
	}
	files["repo/library.h"], files["repo/fields.c"], files["repo/fuzzer.c"] = header, fields, harness+"  return 0;\n}\n"
	for _, text := range files {
		lines += strings.Count(text, "\n")
	}
	files["tooling/projects/library/build.sh"] = "$CC $CFLAGS *.c $LIB_FUZZING_ENGINE -o $OUT/fuzzer\n"
	return subject{files: files, pov: libraryPoV, patch: libraryPatch}, lines
}

func libraryPoV(bug, size, serial int) string { return fmt.Sprintf("%d%0*d", bug, size, serial) }

func libraryPatch(bug, bound, serial int) string {
	return fmt.Sprintf("--- a/fields.c\n+++ b/fields.c\n@@ -%d,2 +%[1]d,3 @@\n %s+  if (size > %d) return -%d;\n %s",
		2+5*bug, fmt.Sprintf(fieldHead, bug), bound, serial+1, fieldCopy)
}
