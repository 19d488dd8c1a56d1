#!/bin/sh
# Installs the system packages that are lacking for each goal: demo, test or lint.
# With NO_INSTALL set it only names them. Outside CI the tests go on without them.
set -u

scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

has() { for tool; do command -v "$tool" || return 1; done; }

# A compiler may be there without its headers, or without the sanitizers' runtimes.
links() {
	printf '#include <%s>\n%s\n' "$1" "$2" >"$scratch/probe.c"
	shift 2
	"$@" "$scratch/probe.c" -o "$scratch/probe"
}
main='int main(void) { return 0; }'
sanitizes() { links stdlib.h "$main" "$1" -fsanitize=address,undefined; }
any_sanitizes() { sanitizes gcc || sanitizes clang; }
fuzzes() { links stdlib.h 'int LLVMFuzzerTestOneInput(const char *d, size_t n) { return 0; }' clang -fsanitize=address,fuzzer; }

# need APT_PACKAGES DNF_PACKAGES PROBE... notes the packages unless the probe works.
need() {
	packages=$1
	[ "$manager" = dnf ] && packages=$2
	shift 2
	"$@" >/dev/null 2>&1 </dev/null && return
	for package in $packages; do
		case "$missing " in *" $package "*) ;; *) missing="$missing $package" ;; esac
	done
}

needs_demo() {
	need bubblewrap bubblewrap bwrap --version
	need 'gcc libc6-dev' 'gcc glibc-devel libasan libubsan' any_sanitizes
	need binutils binutils addr2line --version
}

needs_test() {
	needs_demo
	need 'gcc libc6-dev' 'gcc glibc-devel libasan libubsan' sanitizes gcc
	need g++ gcc-c++ links vector "$main" g++
	need 'clang libclang-rt-dev' 'clang compiler-rt' fuzzes
	need default-jdk-headless java-devel javac -version
	need maven maven has mvn
	need junit4 junit test -f /usr/share/java/junit4.jar -o -f /usr/share/java/junit.jar
	need junit5 junit5 test -f /usr/share/java/junit-platform-console.jar -o -d /usr/share/java/junit5
	need make make has make
	need git git has git
	need diffutils diffutils has diff
	need patch patch has patch
	need valgrind valgrind has valgrind
	need gdb gdb has gdb
	need python3 python3 has python3
	# Jobs see the system's pytest, and not one in a home folder or a virtual environment.
	need python3-pytest python3-pytest env PATH=/usr/local/bin:/usr/bin pytest --version
	need php-cli php-cli has php
	need fp-compiler fpc has fpc
	need nodejs nodejs has node
	need rustc rust rustc --version
	need chromium chromium has chromium
	need kcat kcat has kcat
	need nginx nginx has /usr/sbin/nginx
	need buildah buildah has buildah
	need uidmap shadow-utils has newuidmap newgidmap
	need zip zip has zip
	need unzip unzip has unzip
}

needs_lint() {
	need npm npm has npm
	need git git has git
	need python3-venv python3 python3 -c 'import ensurepip, venv'
	need default-jdk-headless java-devel javac -version
	need 'gcc libc6-dev' 'gcc glibc-devel' links stdlib.h "$main" gcc
	need 'clang libclang-rt-dev' 'clang compiler-rt' links sanitizer/msan_interface.h "$main" clang
}

survey() {
	missing=
	for goal in $goals; do "needs_$goal"; done
}

# After a failure, tells a refused sudo from a package manager's own trouble.
privileged() { [ -z "$sudo" ] || sudo -n true 2>/dev/null; }

add() {
	if [ "$manager" = dnf ]; then
		$sudo dnf install -y -q "$@"
	else
		$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
	fi
}

# shellcheck disable=SC2086 # $missing is a list
install_missing() {
	echo "Installing with ${sudo:+sudo }$manager:$missing" >&2
	if [ "$manager" = apt-get ]; then
		$sudo apt-get update -qq || privileged || return
	fi
	add $missing && return
	privileged || return
	# One package that this distribution lacks must not hold back the rest.
	for package in $missing; do add "$package"; done
}

goals=$*
for goal in ${goals:-none}; do
	case $goal in demo | test | lint) ;; *) echo "Usage: $0 demo|test|lint..." >&2 && exit 2 ;; esac
done
manager=
for tool in dnf apt-get; do has "$tool" >/dev/null && manager=$tool; done
sudo=sudo
[ "$(id -u)" = 0 ] && sudo=

survey
if [ -n "$missing" ] && [ -n "$manager" ] && [ -z "${NO_INSTALL:-}" ] && has $sudo >/dev/null; then
	install_missing
	survey
fi
[ -z "$missing" ] && exit 0

if [ -n "$manager" ]; then
	echo "Some packages are lacking. As root, run: $manager install$missing" >&2
else
	echo "Some packages are lacking, and there is no apt-get or dnf. Install what Debian calls:$missing" >&2
fi
[ "$goals" = test ] && [ -z "${CI:-}" ] || exit 1
echo "The tests that need them will be skipped." >&2
