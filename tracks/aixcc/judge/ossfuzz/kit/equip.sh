# Adds to the kit's folder, $1, what OSS-Fuzz's images have and this environment may lack.
# It prints what it found as NAME=VALUE lines. $2 is "libfuzzer" if $CC has that.
cd "$1" || exit
mkdir -p bin lib

if [ -n "$CC" ]; then
	for flag in enum-constexpr-conversion incompatible-function-pointer-types int-conversion deprecated-declarations \
		implicit-function-declaration implicit-int vla-cxx-extension; do
		if $CC -Werror "-Wno-error=$flag" -fsyntax-only -x c /dev/null 2>/dev/null; then lenient+=" -Wno-error=$flag"; fi
	done
	echo "lenient=$lenient"

	if [ "$2" = libfuzzer ]; then
		for name in libclang_rt.fuzzer.a libclang_rt.fuzzer-x86_64.a; do
			for archive in "$($CC -print-file-name=$name)" "$($CC -print-resource-dir)"/lib/*/$name; do
				if [ -f "$archive" ] && [[ $archive != *i386* ]]; then cp "$archive" lib/libFuzzingEngine.a; fi
			done
		done
		if $CXX -stdlib=libc++ -fsanitize=fuzzer -x c++ - -o "$(mktemp)" 2>/dev/null <<-'END'; then echo libcxx=yes; fi
			#include <string>
			extern "C" int LLVMFuzzerTestOneInput(const char *d, size_t n) { return std::string(d, n).empty(); }
		END
	else
		$CC -c driver.c -o lib/driver.o && ar rc lib/libFuzzingEngine.a lib/driver.o || exit
	fi

	# Scripts call the compiler by its plain name too.
	if [[ $CC == *clang-[0-9]* ]]; then
		ln -s "$(command -v "$CC")" bin/clang
		ln -s "$(command -v "$CXX")" bin/clang++
	fi
fi

if [ -d /usr/msan/lib ]; then echo msan_libcxx=yes; fi
if command -v jazzer_driver >/dev/null; then echo jazzer=yes; fi
if javac=$(command -v javac); then
	javac=$(readlink -f "$javac")
	echo "java_home=${javac%/bin/javac}"
fi
