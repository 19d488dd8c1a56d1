package chdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	libraryVariable = "CHDB_LIB_PATH"
	scope           = "@chdb"
	libraryFile     = "libchdb.so"
	libraryVersion  = "26.7.3-stable.1"
	thisPlatform    = runtime.GOOS + "/" + runtime.GOARCH
)

// build is chDB for one platform, as its makers publish it on npm.
type build struct {
	name        string
	integrity   string // of the packed file, as `npm view NAME@VERSION dist.integrity` prints it
	packedSize  int64
	librarySize int64
}

func (b build) spec() string { return scope + "/" + b.name + "@" + libraryVersion }

// builds lists the platforms with a known digest. Nothing is fetched unchecked,
// so the others need CHDB_LIB_PATH.
var builds = map[string]build{
	"linux/amd64": {
		name:        "lib-linux-x64-gnu",
		integrity:   "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw==",
		packedSize:  177_817_999,
		librarySize: 566_330_096,
	},
}

// ErrNotFetched is the one lack that Install can mend.
var ErrNotFetched = errors.New("the ClickHouse engine has not been fetched yet")

// Installed returns the absolute path of the chDB library: the file that
// CHDB_LIB_PATH names, or else the copy in the user's cache folder. Its error
// says what is missing and how to get it. It fetches and writes nothing.
func Installed() (path string, err error) {
	if named := os.Getenv(libraryVariable); named != "" {
		return namedLibrary(named)
	}
	b, path, err := cachedLibrary()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err == nil && info.Size() == b.librarySize {
		return path, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("look for the ClickHouse engine: %w\n%s", err, waysOut("make the cache folder usable"))
	}
	return "", fmt.Errorf("%w: the first command that needs it downloads %d MB into %s",
		ErrNotFetched, b.packedSize/megabyte, filepath.Dir(path))
}

// Install is Installed, except that it fetches a library that is missing from
// the cache, and shows progress on w, which may be nil. Processes that call it
// together share one download, and a killed one leaves no partial library.
func Install(ctx context.Context, w io.Writer) (path string, err error) {
	if path, err = Installed(); !errors.Is(err, ErrNotFetched) {
		return path, err
	}
	b, path, err := cachedLibrary()
	if err != nil {
		return "", err
	}
	if w == nil {
		w = io.Discard
	}
	switch err := fetch(ctx, b, path, w); {
	case err == nil:
		return path, nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("fetch the ClickHouse engine: %w", ctx.Err())
	case mentions(err, noSpace, quotaReached):
		need := fmt.Sprintf("free %d MB for %s", (b.packedSize+b.librarySize)/megabyte+1, filepath.Dir(path))
		return "", fmt.Errorf("fetch the ClickHouse engine: the disk is full: %w\n%s", err, waysOut(need))
	default:
		return "", fmt.Errorf("fetch the ClickHouse engine: %w\n%s", err,
			waysOut("run the command again, with npm_config_registry set to a registry that has "+b.spec()+" if this one cannot be reached"))
	}
}

func namedLibrary(named string) (string, error) {
	info, err := os.Stat(named)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a file", named)
	}
	if err != nil {
		return "", fmt.Errorf("%s does not name the chDB library: %w\n%s", libraryVariable, err, waysOut(replaceLibrary()))
	}
	return filepath.Abs(named)
}

// cachedLibrary says which build this platform takes, and where it is kept.
func cachedLibrary() (build, string, error) {
	b, ok := builds[thisPlatform]
	if !ok {
		return build{}, "", fmt.Errorf("the ClickHouse engine cannot be fetched for %s\n%s", thisPlatform, waysOut())
	}
	cache, err := os.UserCacheDir()
	if err == nil {
		cache, err = filepath.Abs(cache)
	}
	if err != nil {
		return build{}, "", fmt.Errorf("find a cache folder for the ClickHouse engine: %w\n%s", err, waysOut("set HOME"))
	}
	return b, filepath.Join(cache, "scoreline", "chdb", b.name+"-"+libraryVersion, libraryFile), nil
}

// replaceLibrary advises on a library that is of no use.
func replaceLibrary() string {
	if os.Getenv(libraryVariable) != "" {
		return "unset " + libraryVariable + ", to have the library fetched"
	}
	return "delete the library, to have it fetched again (it needs glibc)"
}

// waysOut lists the given remedies, and then the two that always apply.
func waysOut(remedies ...string) string {
	remedies = append(remedies,
		"set "+libraryVariable+" to a copy of "+libraryFile+" from chDB "+libraryVersion,
		"pass --clickhouse to use a ClickHouse server")
	return "Do one of these:\n  - " + strings.Join(remedies, "\n  - ")
}

const megabyte = 1_000_000
