package autoscan

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/setup"
)

const (
	// MaxBytes bounds a zip, and all of an assignment's files together.
	MaxBytes = 1 << 30
	maxFiles = 10_000

	// contestPrefix keeps these routes away from contests that were made another way.
	contestPrefix  = "autoscan-"
	dictionaryFile = "ai_dictionary.yaml"
)

// Service is safe for concurrent use.
type Service struct {
	Pipeline *deployment.Pipeline
	Host     host.Host
	Bucket   *blob.Keyed
	// Lock gives the caller a contest to publish to.
	Lock func(contest string) (unlock func())

	turns sync.Map
}

// takeTurn lets one run or setup of a contest go at a time, since work that is
// replaced before it has been graded never is.
func (s *Service) takeTurn(ctx context.Context, contest string) (done func(), err error) {
	held, _ := s.turns.LoadOrStore(contest, semaphore.NewWeighted(1))
	turn, _ := held.(*semaphore.Weighted)
	return func() { turn.Release(1) }, turn.Acquire(ctx, 1)
}

// Activation is the answer to a setup.
type Activation struct {
	Status     string   `json:"status"`
	Assignment string   `json:"assignment"`
	Files      int      `json:"files_downloaded"`
	Contest    string   `json:"contest"`
	Warnings   []string `json:"warnings"`
}

// Setup publishes an assignment of the bucket, and makes it the active one.
// After an error the one that was active still is.
func (s *Service) Setup(ctx context.Context, name string) (*Activation, error) {
	answer := &Activation{Status: "ok", Assignment: name, Contest: contestPrefix + name}
	if !blob.ValidKey(name) || strings.ContainsAny(name, `/\`) || schemas.CheckName(answer.Contest) != nil {
		return nil, publish.Refusef("%q cannot be an assignment's name", name)
	}
	temp, err := scratch.NewFolder("autoscan")
	if err != nil {
		return nil, err
	}
	defer temp.Discard()
	folder := path.Join("assignments", name)
	if answer.Files, err = s.fetchAssignment(ctx, folder, temp.Path); err != nil {
		return nil, err
	}
	var messages strings.Builder
	h := s.Host
	h.Config.Progress, h.PublishOnly = &messages, true
	in, err := setup.Input{Policy: filepath.Join(temp.Path, folder)}.Read(ctx, h)
	if err != nil {
		return nil, refuse(err, temp.Path)
	}
	defer in.Close() //nolint:errcheck // a lab keeps nothing open
	// With no contest given, the Input is named after the task.
	lab := Lab{Contest: answer.Contest, Task: in.Contest}
	in.Contest = lab.Contest
	if err := s.activate(ctx, lab, in); err != nil {
		return nil, err
	}
	for line := range strings.Lines(strings.ReplaceAll(messages.String(), temp.Path+"/", "")) {
		answer.Warnings = append(answer.Warnings, strings.TrimSpace(strings.TrimPrefix(line, "warning: ")))
	}
	return answer, nil
}

func (s *Service) activate(ctx context.Context, lab Lab, in *host.Batch) error {
	done, err := s.takeTurn(ctx, lab.Contest)
	if err != nil {
		return err
	}
	defer done()
	defer s.Lock(lab.Contest)()
	contest, err := s.Pipeline.Contest(ctx, lab.Contest, event.Track)
	if err != nil {
		return err
	}
	// autOScan shows nothing without the secret, so the board starts private.
	if _, chosen := contest.Current(schemas.KindSettings); !chosen {
		if err := contest.Set(ctx, schemas.KindSettings, schemas.Settings{Private: true}); err != nil {
			return err
		}
	}
	if err := in.Publish(ctx, s.Pipeline.Topics); err != nil {
		return err
	}
	return note{Lab: lab}.write(ctx, s.Pipeline, activeKey, rand.Text())
}

// refuse blames the input, and names files as the caller knows them.
func refuse(err error, dir string) error {
	return publish.Refusef("%s", strings.ReplaceAll(err.Error(), dir+"/", ""))
}

// fetchAssignment lays the files out in dir as they are in the bucket, and counts them.
func (s *Service) fetchAssignment(ctx context.Context, folder, dir string) (files int, err error) {
	room := int64(MaxBytes)
	take := func(key string) error {
		size, err := s.fetch(ctx, key, filepath.Join(dir, key), room)
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		if files, room = files+1, room-size; files > maxFiles {
			return publish.Refusef("%s is past the limit of %d files", folder, maxFiles)
		}
		return err
	}
	if err := s.Bucket.Walk(ctx, folder, take); err != nil {
		return 0, err
	} else if files == 0 {
		return 0, fmt.Errorf("%s/ was %w in the bucket", folder, ErrNotFound)
	}
	err = errors.Join(take("banned.yaml"), take(dictionaryFile))
	return files, err
}

func (s *Service) fetch(ctx context.Context, key, target string, room int64) (int64, error) {
	content, err := s.Bucket.Open(ctx, key)
	if errors.Is(err, blob.ErrMissing) {
		return 0, fmt.Errorf("%q was %w in the bucket", key, ErrNotFound)
	} else if err != nil {
		return 0, err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, io.LimitReader(content, room+1))
	if size > room {
		err = publish.Refusef("%s goes past the limit of %d GiB", key, MaxBytes>>30)
	}
	return size, errors.Join(err, file.Close())
}

// WithZip copies a key's file to a folder that lasts as long as use does.
func (s *Service) WithZip(ctx context.Context, key string, use func(zip string) error) error {
	if !blob.ValidKey(key) {
		return publish.Refusef("r2_key must be a path inside the bucket, such as uploads/class.zip, not %q", key)
	}
	temp, err := scratch.NewFolder("autoscan")
	if err != nil {
		return err
	}
	defer temp.Discard()
	// The name is kept, since a folder of that name in the zip holds the class.
	name := path.Base(key)
	zip := filepath.Join(temp.Path, name[max(0, len(name)-200):])
	if _, err := s.fetch(ctx, key, zip, MaxBytes); err != nil {
		return err
	}
	return use(zip)
}
