// Package buildservice translates the client actions of buildservice's push.php
// to events of the lab track, and its results back. docs/migration.md describes it.
package buildservice

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/track/host"
)

// Service answers for any number of contests. It is safe for concurrent use.
type Service struct {
	Pipeline *deployment.Pipeline
	Hub      *live.Hub
	Host     host.Host
	// Lock keeps other publishers from a contest.
	Lock func(contest string) (unlock func())

	// ledgers has each contest's as it was last read.
	ledgers sync.Map
}

// Request is one call by an organiser.
type Request struct {
	Contest string
	// Param gives a parameter, or "".
	Param func(name string) string
	// Zip is the path of an uploaded program, if there is one. It ends in .zip.
	Zip string
}

// Reply is the envelope of a success.
type Reply struct {
	Success string `json:"success"`
	Message string `json:"message"`
	Data    any    `json:"data"`
	// Status is set by getProgramStatus alone.
	Status *programResult `json:"status,omitzero"`
}

// empty is how PHP writes an object with no keys.
var empty = []any{}

func succeed(data any, message string) *Reply {
	return &Reply{Success: "true", Message: message, Data: data}
}

type identified struct {
	ID int64 `json:"id"`
}

type named struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// The codes of an Error.
const (
	NotAllowed = "ERR001"
	NotFound   = "ERR002"
	// Unusable is buildservice's "not configured". It has no code for a bad request.
	Unusable = "ERR004"
	// Unavailable is a fault of ours, so the request is worth repeating.
	Unavailable = "ERR100"
)

// Error is the envelope of a failure.
type Error struct {
	Success string `json:"success"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Fail returns an Error.
func Fail(code, format string, args ...any) *Error {
	return &Error{"false", code, fmt.Sprintf(format, args...)}
}

var workerActions = []string{
	"getCurrent", "nextTask", "getTaskData", "assignProgram", "getProgramData", "getFile",
	"setCompileResult", "setExecuteResult", "setDebugResult", "setProfileResult", "setTestResult", "setProgramStatus",
}

// Do carries out the action that a request names. As in buildservice, the Reply to deleteProgram is nil.
func (s *Service) Do(ctx context.Context, r Request) (*Reply, error) {
	action := r.Param("action")
	switch action {
	case "setTask":
		return s.setTask(ctx, r)
	case "addProgram":
		return s.addProgram(ctx, r)
	case "getProgramStatus":
		return s.programStatus(ctx, r)
	case "deleteProgram":
		return nil, s.deleteProgram(ctx, r)
	case "getTaskList":
		return s.taskList(ctx, r)
	case "listPrograms":
		return s.listPrograms(ctx, r)
	}
	if slices.Contains(workerActions, action) {
		return nil, Fail(NotAllowed, "%s is for buildservice's own workers; run `scoreline worker --server URL` in their place", action)
	}
	return nil, Fail(NotFound, "there is no action %.40q; choose from setTask, addProgram, getProgramStatus, deleteProgram, getTaskList, listPrograms", action)
}

// parseID reads an id that a PHP integer holds on any machine. A missing one is 0.
func parseID(what, text string) (int64, error) {
	id, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(text), "0"), 10, 32)
	if err != nil || id < 0 {
		return 0, Fail(Unusable, "the %s's id must be a whole number below 2^31, not %.40q", what, text)
	}
	return id, nil
}

// labOf is the name of a task's lab. It is the id, since a task's name may change or be shared.
func labOf(task int64) string { return strconv.FormatInt(task, 10) }
