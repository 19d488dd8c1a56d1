# Runs a task's build.sh as OSS-Fuzz's images do, or its test.sh.
# $1 is the kit's folder, and $2 is "tests", "image" or "host".

# Dockerfiles download their Maven, which only a builder can do.
if [ "$FUZZING_LANGUAGE" = jvm ] && ! command -v "${MVN%% *}" >/dev/null && command -v mvn >/dev/null; then
	export MVN=mvn
fi
if [ "$2" = tests ]; then exec "$SRC/test.sh"; fi

if [ "$FUZZING_LANGUAGE" = jvm ]; then
	IFS=: read -ra folders <<<"$PATH"
	for name in jazzer_driver jazzer_agent_deploy.jar jazzer_api_deploy.jar jazzer_junit.jar; do
		for folder in "${folders[@]}"; do
			if [ -f "$folder/$name" ]; then cp "$folder/$name" "$OUT/" && break; fi
		done
	done
	case $SANITIZER in
	address) native=--asan ;;
	undefined) native=--ubsan ;;
	esac
	printf '#!/bin/bash\nexec "$(dirname "$0")/jazzer_driver" %s "$@"\n' "$native" >"$OUT/jazzer_driver_with_sanitizer"
	chmod +x "$OUT/jazzer_driver_with_sanitizer"
elif [ "$2" = image ] && [ -w /usr/lib ]; then
	cp "$1/lib/libFuzzingEngine.a" /usr/lib/
fi
exec bash -eux "$SRC/build.sh"
