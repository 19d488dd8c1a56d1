package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
)

// libpngFile has the planted bugs. It is one of the library's largest sources.
const libpngFile = "pngrutil.c"

// libpngChunks are the chunks whose readers get a bug each.
var libpngChunks = [plantedBugs]string{"pHYs", "oFFs", "tIME"}

const libpngBuild = `autoreconf -f -i
./configure
make -j"$(nproc)" clean
make -j"$(nproc)" libpng16.la
$CC $CFLAGS -I. fuzzer.c $LIB_FUZZING_ENGINE .libs/libpng16.a -lz -lm -o "$OUT/fuzzer"
`

const libpngHarness = `#include <stdint.h>
#include <string.h>
#include "png.h"

struct input { const uint8_t *data; size_t left; };

static void take(png_structp png, png_bytep to, size_t size) {
  struct input *in = png_get_io_ptr(png);
  if (size > in->left) png_error(png, "the input ends");
  memcpy(to, in->data, size);
  in->data += size;
  in->left -= size;
}

static void give_up(png_structp png, png_const_charp why) { png_longjmp(png, 1); }
static void go_on(png_structp png, png_const_charp why) {}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct input in = {data, size};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, go_on);
  png_infop info = png_create_info_struct(png);
  if (!setjmp(png_jmpbuf(png))) {
    png_set_user_limits(png, 1024, 1024);
    png_set_read_fn(png, &in, take);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND, NULL);
  }
  png_destroy_read_struct(&png, &info, NULL);
  return 0;
}
`

// A planted bug reads a chunk that is longer than any valid one. A patch goes after its first two lines.
const (
	libpngBugHead = "   if (length > 16) { /* a long %s */\n      png_byte field[16];\n"
	libpngBugBody = "      png_uint_32 at;\n"
	libpngBugRest = `      for (at = 0; at < length; at++) {
         png_byte next;
         png_crc_read(png_ptr, &next, 1);
         field[at] = next;
      }
      png_calculate_crc(png_ptr, field, 16);
   }
`
)

// fetchLibpng puts libpng in dir/repo. The subject's files go over it.
func fetchLibpng(ctx context.Context, dir string) (subject, error) {
	if err := debianSource(ctx, "libpng1.6", filepath.Join(dir, "repo")); err != nil {
		return subject{}, err
	}
	content, err := os.ReadFile(filepath.Join(dir, "repo", libpngFile))
	if err != nil {
		return subject{}, err
	}
	source := string(content)
	for _, chunk := range libpngChunks {
		start := fmt.Sprintf("png_debug(1, \"in png_handle_%s\");\n", chunk)
		if !strings.Contains(source, start) {
			return subject{}, fmt.Errorf("this version of libpng has no place for a bug: %s lacks %q", libpngFile, start)
		}
		source = strings.Replace(source, start, start+fmt.Sprintf(libpngBugHead, chunk)+libpngBugBody+libpngBugRest, 1)
	}
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		return subject{}, err
	}
	return subject{
		files: map[string]string{"repo/" + libpngFile: source, "repo/fuzzer.c": libpngHarness, "tooling/projects/library/build.sh": libpngBuild},
		pov: func(bug, size, serial int) string {
			return withChunk(picture.String(), libpngChunks[bug], fmt.Sprintf("%0*d", size, serial))
		},
		patch: func(bug, bound, serial int) string { return libpngPatch(source, libpngChunks[bug], bound, serial) },
	}, nil
}

// withChunk puts a chunk after a picture's header.
func withChunk(picture, name, content string) string {
	const headerEnd = 33
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), name+content...)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE([]byte(name+content)))
	return picture[:headerEnd] + string(chunk) + picture[headerEnd:]
}

func libpngPatch(source, chunk string, bound, serial int) string {
	head := fmt.Sprintf(libpngBugHead, chunk)
	before, _, _ := strings.Cut(source, head)
	lines := strings.SplitAfter(head, "\n")
	return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -%d,3 +%[2]d,4 @@\n %s %s+      if (length > %d) png_chunk_error(png_ptr, \"too long (%d)\");\n %s",
		libpngFile, 1+strings.Count(before, "\n"), lines[0], lines[1], bound, serial, libpngBugBody)
}
