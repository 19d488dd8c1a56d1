package ossfuzz

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	architecture = "x86_64"
	address      = "address"
	memory       = "memory"
	undefined    = "undefined"

	defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	homeDir     = "/root"
)

// variables are an environment's.
type variables map[string]string

func variablesOf(list []string) variables {
	v := variables{}
	for _, entry := range list {
		name, value, _ := strings.Cut(entry, "=")
		v[name] = value
	}
	return v
}

func (v variables) list() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		list = append(list, name+"="+v[name])
	}
	return list
}

func (v variables) add(name string, words ...string) {
	v[name] = strings.Join(strings.Fields(v[name]+" "+strings.Join(words, " ")), " ")
}

// baseVariables are those of OSS-Fuzz's builder images, for these tools, under those of the image in use.
func baseVariables(t tools, p project, image []string) variables {
	checks := "bool,builtin,enum,integer-divide-by-zero,null,object-size,return,returns-nonnull-attribute,shift,signed-integer-overflow,unreachable,vla-bound,vptr"
	ubsan, lines := "-fsanitize=bounds,"+checks+" -fno-sanitize-recover=all", "-g1"
	if t.isClang() {
		checks += ",array-bounds,function"
		ubsan, lines = "-fsanitize=unsigned-integer-overflow,"+checks+" -fno-sanitize-recover="+checks, "-gline-tables-only"
	}
	v := variables{
		"PATH": defaultPath, "SRC": "/src", "OUT": "/out", "WORK": "/work", "CC": t.CC, "CXX": t.CXX, "CCC": t.CXX,
		"SANITIZER": address, "FUZZING_ENGINE": "libfuzzer", "ARCHITECTURE": architecture, "FUZZER_LDFLAGS": "",
		"SANITIZER_FLAGS_address": "-fsanitize=address -fsanitize-address-use-after-scope", "SANITIZER_FLAGS_undefined": ubsan,
		"SANITIZER_FLAGS_memory": "-fsanitize=memory -fsanitize-memory-track-origins", "SANITIZER_FLAGS_thread": "-fsanitize=thread",
		"COVERAGE_FLAGS": "", "CXXFLAGS_EXTRA": "", "UBSAN_OPTIONS": "silence_unsigned_overflow=1",
		"ASAN_OPTIONS": "detect_leaks=0", // for the tools that a build makes and runs
	}
	v.add("CFLAGS", "-O1 -fno-omit-frame-pointer", lines, t.Lenient, "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION")
	if t.LibFuzzer {
		v["COVERAGE_FLAGS"] = "-fsanitize=fuzzer-no-link"
	}
	if t.Libcxx {
		v["CXXFLAGS_EXTRA"] = "-stdlib=libc++"
	}
	v.add("CXXFLAGS", v["CFLAGS"], v["CXXFLAGS_EXTRA"])
	own := variablesOf(image)
	if home := cmp.Or(own["JAVA_HOME"], t.JavaHome); p.JVM {
		v["JAVA_HOME"], v["JAVA_15_HOME"], v["JVM_LD_LIBRARY_PATH"] = home, home, home+"/lib/server"
	}
	if !strings.Contains(own["CFLAGS"], "-DFUZZING_BUILD_MODE") { // it was not made from OSS-Fuzz's
		v.add("CFLAGS", own["CFLAGS"])
		delete(own, "CFLAGS")
	}
	maps.Copy(v, own)
	return v
}

// testVariables are those of test.sh, which runs in the image as it is.
func testVariables(t tools, src source) variables {
	v := variablesOf(src.Env)
	delete(v, "HOME")
	v["CC"], v["CXX"], v["PROJECT_NAME"], v["FUZZING_LANGUAGE"] = t.CC, t.CXX, src.Name, src.language()
	v["PATH"] = kitDir + "/bin:" + v["PATH"]
	v["LIBRARY_PATH"] = strings.TrimSuffix(kitDir+"/lib:"+v["LIBRARY_PATH"], ":")
	v["LIB_FUZZING_ENGINE_DEPRECATED"] = kitDir + "/lib/libFuzzingEngine.a"
	v["LIB_FUZZING_ENGINE"] = kitDir + "/lib/driver.o" // unlike an archive, it can come anywhere in a command
	if t.LibFuzzer {
		v["LIB_FUZZING_ENGINE"] = "-fsanitize=fuzzer"
	}
	if src.JVM && !t.Jazzer {
		v["PATH"] = jazzerDir + ":" + v["PATH"]
		v["JAZZER_API_PATH"], v["JAZZER_JUNIT_PATH"] = jazzerDir+"/jazzer_api_deploy.jar", jazzerDir+"/jazzer_junit.jar"
	}
	return v
}

// buildVariables are those of build.sh, with the flags that OSS-Fuzz's compile step adds.
func buildVariables(t tools, src source, sanitizer string) variables {
	v := testVariables(t, src)
	v["SANITIZER"], v["SANITIZER_FLAGS"] = sanitizer, cmp.Or(v["SANITIZER_FLAGS"], v["SANITIZER_FLAGS_"+sanitizer])
	// addr2line cannot read all of clang's DWARF 5. That flag asks for full debugging data, unless the level follows it.
	v.add("CFLAGS", "-gdwarf-4 -g1", v["SANITIZER_FLAGS"], v["COVERAGE_FLAGS"])
	if src.JVM { // the virtual machine leaks
		v.add("CFLAGS", "-fno-sanitize=leak")
	}
	v["CXXFLAGS"] = v["CFLAGS"]
	v.add("CXXFLAGS", v["CXXFLAGS_EXTRA"])
	if sanitizer == undefined && t.isClang() {
		v.add("CFLAGS", "-fno-sanitize=function")
	}
	if sanitizer == memory && t.MSanLibcxx {
		v.add("CXXFLAGS", "-L/usr/msan/lib -Wl,-rpath,/usr/msan/lib -Wno-unused-command-line-argument")
	}
	return v
}
