package deployment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/scoreline/scoreline/schemas"
)

// folderFormat is the version of a data folder's layout.
const folderFormat = 1

// lockInterval is how often a command that queues tries the folder's lock.
const lockInterval = 25 * time.Millisecond

// ErrNoFolder is returned when asked about a data folder that holds nothing.
var ErrNoFolder = errors.New("nothing has been scored in this data folder")

// CheckExists returns ErrNoFolder for a deployment on one machine that holds nothing.
func (c Config) CheckExists() error {
	if c.localLog() && c.localEngine() {
		return c.checkFolder()
	}
	return nil
}

// lacksTopics reports that no brokers are named, and the data folder has no topics either.
func (c Config) lacksTopics() bool {
	_, err := os.Stat(c.topicsFile())
	return err != nil && c.localLog()
}

func (c Config) checkFolder() error {
	content, err := os.ReadFile(c.formatFile())
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w; name another with --data", c.Data, ErrNoFolder)
	} else if err != nil {
		return fmt.Errorf("data folder: %w", err)
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(content)))
	switch {
	case err != nil:
		return fmt.Errorf("%s does not hold a format version, so %s is not a data folder", c.formatFile(), c.Data)
	case format > folderFormat:
		return fmt.Errorf("the data folder %s has format %d, %w", c.Data, format, schemas.ErrNewerFormat)
	}
	return nil
}

// makeFolder creates the data folder, for its owner's eyes only, if need be.
func (c Config) makeFolder() error {
	if err := c.checkFolder(); !errors.Is(err, ErrNoFolder) {
		return err
	}
	err := os.MkdirAll(c.Data, 0o700)
	if err == nil {
		err = renameio.WriteFile(c.formatFile(), fmt.Appendln(nil, folderFormat), 0o600, renameio.WithTempDir(c.Data))
	}
	if err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	return nil
}

// lockFolder takes the right to run the folder's engine and stages. While
// another process has it, it asks borrow whether that process's services will
// do, and returns false if so.
func (p *Pipeline) lockFolder(ctx context.Context, borrow func() (bool, error)) (bool, error) {
	if err := p.config.makeFolder(); err != nil {
		return false, err
	}
	lock := flock.New(p.config.lockFile())
	ticker := time.NewTicker(lockInterval)
	defer ticker.Stop()
	for tries := 0; ; tries++ {
		locked, err := lock.TryLock()
		if err != nil {
			return false, fmt.Errorf("lock the data folder: %w", err)
		}
		if locked {
			p.onClose(lock.Close)
			return true, nil
		}
		if borrowed, err := borrow(); borrowed || err != nil {
			return false, err
		}
		if tries == int(time.Second/lockInterval) {
			fmt.Fprintf(p.config.Progress, "Waiting for another command that is using %s\n", p.config.Data)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}
