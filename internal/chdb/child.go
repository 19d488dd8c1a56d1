package chdb

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/ebitengine/purego"
)

const (
	// childCommand is the first argument of the engine's process. The library
	// and the port follow it, and then any port for the native protocol.
	childCommand = "embedded-clickhouse"

	// childMarker is a variable that only Start sets. Arguments alone may come from any user of a program that imports us.
	childMarker = "SCORELINE_INTERNAL_ENGINE"

	// lifelineFD is a pipe that only the parent can write to, so it ends when
	// the parent does, however that comes about.
	lifelineFD = 3

	// serveQuery never finishes, because the listener lasts only as long as
	// the session that started it.
	serveQuery = "SYSTEM START LISTEN HTTP; SELECT count() FROM numbers() WHERE sleep(1) SETTINGS max_block_size=1"
)

// mainCalled shows that re-executing this binary yields an engine, and not a
// second copy of the program that would start children of its own.
var mainCalled atomic.Bool

// Main must be the first call in main and in TestMain. In a process that Start
// created it runs the engine and exits; in any other it returns at once.
func Main() {
	mainCalled.Store(true)
	if os.Getenv(childMarker) == "" || len(os.Args) < 4 || len(os.Args) > 5 || os.Args[1] != childCommand {
		return
	}
	// A client that hangs up must not end the engine. The library blocks the signal
	// only on the thread that loads it, which need not be the one that runs it.
	signal.Ignore(syscall.SIGPIPE)
	go dieWithParent()
	fmt.Fprintln(os.Stderr, serve(os.Args[2], os.Args[3], os.Args[4:]))
	die()
}

func dieWithParent() {
	_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
	die()
}

// die skips the library's exit handlers, which wait for the query that never
// finishes. Nothing is lost: an insert is on disk before it is acknowledged.
func die() {
	syscall.Exit(1)
}

// serve runs the engine in the working directory, and returns why it stopped.
func serve(library, port string, nativePort []string) error {
	handle, err := purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err == nil {
		err = guardWrites(library, handle)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", loadFailure, err)
	}
	var (
		setSignalHandlers func(enabled int32)
		run               func(argc int32, argv **byte) uintptr
		resultError       func(result uintptr) string
	)
	for name, function := range map[string]any{
		"chdb_set_signal_handlers_enabled": &setSignalHandlers,
		"chdb_query_cmdline":               &run,
		"chdb_result_error":                &resultError,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return fmt.Errorf("%s: %w", loadFailure, err)
		}
		purego.RegisterFunc(function, address)
	}

	// With a relative store the engine cannot find the folders it must sync.
	store, err := filepath.Abs(storeDir)
	if err != nil {
		return err
	}
	args := []string{
		"clickhouse",
		"--config-file=" + configFile,
		"--path=" + store + "/",
		"--listen_host=" + loopback,
		"--http_port=" + port,
		"--logger.console=1",
		"--log-level=error", // without this it traces every query
	}
	query := serveQuery
	for _, port := range nativePort {
		// First, so that it is open by the time that HTTP answers.
		args, query = append(args, "--tcp_port="+port), "SYSTEM START LISTEN TCP; "+query
	}
	args = append(args, "--query="+query)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	argv := make([]*byte, len(args)+1)
	for i, arg := range args {
		argv[i] = &[]byte(arg + "\x00")[0]
		pinner.Pin(argv[i])
	}

	setSignalHandlers(0) // the library's handlers would displace the Go runtime's
	if message := resultError(run(int32(len(args)), &argv[0])); message != "" {
		return errors.New(message)
	}
	return errors.New("the query that keeps the engine alive was ended")
}
