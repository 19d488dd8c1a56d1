# Finds the compiler and the JDK, and prints what it found as NAME=VALUE lines.
# The arguments are the compilers to try; with none, the newest clang and then gcc.
cd "$(mktemp -d)" || exit
echo 'int LLVMFuzzerTestOneInput(const char *d, unsigned long n) { return 0; }' >fuzzer.c
echo 'int main(void) { return 0; }' >plain.c

if (($# == 0)); then
	plain=$(clang -dumpversion 2>/dev/null)
	plain=${plain%%.*}
	newer=() older=()
	for ((major = 60; major > 9; major--)); do
		command -v "clang-$major" >/dev/null || continue
		if ((major > ${plain:-0})); then newer+=("clang-$major"); else older+=("clang-$major"); fi
	done
	set -- ${CC:+"$CC"} "${newer[@]}" clang "${older[@]}" gcc cc
fi
for cc; do
	version=$($cc --version 2>/dev/null) || continue
	if $cc -fsanitize=address,fuzzer fuzzer.c -o fuzzer 2>/dev/null; then
		echo libfuzzer=yes
	elif ! $cc -fsanitize=address plain.c -o plain 2>/dev/null; then
		continue
	fi
	echo "cc=$cc"
	echo "version=${version%%$'\n'*}"
	break
done

# This is answered without starting a virtual machine.
if java=$("${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-fullversion 2>&1); then echo "java=$java"; fi
