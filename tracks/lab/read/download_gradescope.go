package read

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/internal/format/yamlfile"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	gradescopeMetadata = "submission_metadata.yml"
	maxMetadataBytes   = 256 << 20
)

// gradescopeEntry describes the submission that counts. Earlier ones are listed too, but their files are not exported.
type gradescopeEntry struct {
	Submitters []struct {
		Name  string `yaml:":name"`
		SID   string `yaml:":sid"`
		Email string `yaml:":email"`
	} `yaml:":submitters"`
	CreatedAt string `yaml:":created_at"`
}

func (e gradescopeEntry) stamp() (event.Stamp, bool) {
	for _, layout := range []string{time.DateTime + " Z07:00", time.DateTime + " -0700", time.DateTime + " UTC", time.RFC3339, time.DateTime} {
		if at, err := time.Parse(layout, e.CreatedAt); err == nil {
			return event.Stamp{Attempt: at.UnixMilli(), At: at.UnixMilli()}, true
		}
	}
	return event.Stamp{}, e.CreatedAt == ""
}

// metadataKey begins a submission, or one of its fields.
var metadataKey = regexp.MustCompile(`^(  :\w+:|\w.*:\s*$)`)

// readMetadata blanks the autograder's output, which for a large class is past what the YAML reader takes.
func readMetadata(file entry) (metadata map[string]gradescopeEntry, err error) {
	content, err := file.read(maxMetadataBytes + 1)
	if err != nil {
		return nil, err
	} else if len(content) > maxMetadataBytes {
		return nil, fmt.Errorf("it is past the limit of %d MiB", maxMetadataBytes>>20)
	}
	if content, err = text.Decode(content); err != nil {
		return nil, err
	}
	var kept []byte
	skipping := false
	for line := range bytes.Lines(content) {
		if key := string(metadataKey.Find(line)); key != "" {
			skipping = key == "  :results:" || key == "  :history:"
		}
		if skipping {
			line = []byte{'\n'}
		}
		kept = append(kept, line...)
	}
	root, err := yamlfile.Parse(kept)
	if root != nil {
		err = root.Decode(&metadata)
	}
	return metadata, err
}

func (d *download) readGradescope() error {
	names := d.names()
	if !d.items[gradescopeMetadata].lone || !slices.ContainsFunc(names, func(name string) bool {
		return name != gradescopeMetadata && strings.HasPrefix(name, "submission_")
	}) {
		return nil
	}
	metadata, err := readMetadata(d.take(gradescopeMetadata, ""))
	if err != nil {
		return fmt.Errorf("%s: %w", gradescopeMetadata, err)
	}
	places := map[string]int{}
	for _, item := range slices.Sorted(maps.Keys(metadata)) {
		work, present := d.items[item]
		if !present {
			d.note("%s lists %s, which is not in the download", gradescopeMetadata, item)
		}
		if !slices.Contains(names, item) {
			continue
		}
		stamp, ok := metadata[item].stamp()
		if !ok {
			return fmt.Errorf("%s: %s: %q is not a time", gradescopeMetadata, item, metadata[item].CreatedAt)
		}
		for _, s := range metadata[item].Submitters {
			name := cmp.Or(s.Email, s.SID, s.Name+strings.TrimPrefix(item, "submission"))
			if _, seen := places[name]; !seen {
				places[name] = len(d.parcels)
				d.parcels = append(d.parcels, parcel{owner: event.Owner{LMS: event.Gradescope, Name: s.Name, SISID: s.SID, Email: s.Email}, name: name})
			}
			p := &d.parcels[places[name]]
			p.attempts = append(p.attempts, attempt{work, stamp})
			slices.SortStableFunc(p.attempts, func(a, b attempt) int { return cmp.Compare(a.stamp.At, b.stamp.At) })
			delete(d.items, item)
		}
	}
	return nil
}
