// Package dedup is the stage that turns raw inputs into facts: it validates and
// normalises them, keys them by contest and drops repeats.
package dedup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Stage reads the audit and submissions topics and writes facts. It consults
// history to learn which facts a contest already has. It also reports the junk
// in the topics that the API reads, which the API passes over.
func Stage(history stream.Scanner, registry grading.Registry) stream.Stage {
	return stream.Stage{
		Name:       "dedup",
		Group:      "dedup",
		Topics:     []string{schemas.TopicAudit, schemas.TopicSubmissions, schemas.TopicTokens, schemas.TopicRequests},
		FlushBytes: 2 << 20,
		Open: func() stream.Processor {
			return &processor{registry: registry, seen: newSeen(history, generationSize)}
		},
	}
}

type processor struct {
	registry grading.Registry
	seen     *seen
}

func (p *processor) Take(ctx context.Context, record stream.Record, out *stream.Output) error {
	if record.Topic == schemas.TopicTokens || record.Topic == schemas.TopicRequests {
		if err := checkNote(record); err != nil {
			record.Value = nil // it may be a token itself
			out.Reject(record, "", err)
		}
		return nil
	}
	fact, err := Read(record, p.registry)
	if errors.Is(err, grading.ErrForeign) {
		return nil
	}
	if errors.Is(err, schemas.ErrNewerFormat) { // the grader holds its contest back
		out.Emit(stream.Record{Topic: schemas.TopicFacts, Key: schemas.ContestOf(record.Value), Value: record.Value})
		return nil
	}
	if err != nil {
		out.Reject(record, fact.Contest, err)
		return nil
	}
	if repeat, err := p.seen.add(ctx, fact.Contest, fact.ID); err != nil || repeat {
		return err
	}
	event, err := stream.Event(schemas.TopicFacts, fact.Contest, fact.ID, &fact)
	if err != nil {
		out.Reject(record, fact.Contest, err)
		return nil
	}
	if utf8.ValidString(fact.Source) && utf8.ValidString(fact.Slot) { // or else encoding has changed them
		event.Decoded = &fact
	}
	out.Emit(event)
	return nil
}

func (*processor) Flush(context.Context, *stream.Output) error { return nil }

func checkNote(record stream.Record) error {
	var note struct {
		Hash string `json:"hash"`
	}
	err := schemas.DecodeNote(record.Value, &note)
	if err == nil && record.Topic == schemas.TopicTokens && note.Hash == "" {
		return errors.New("it is not a token's grant")
	}
	return err
}

// Read turns a record of the audit or submissions topic into a sealed fact. With
// an error, the fact still has its contest if the record names one.
func Read(record stream.Record, registry grading.Registry) (fact schemas.Fact, err error) {
	if record.Topic == schemas.TopicAudit {
		fact, err = readAuditLine(record, registry)
	} else {
		fact, err = readSubmission(record, registry)
	}
	if err == nil {
		err = fact.Seal()
	}
	return fact, err
}

func readAuditLine(record stream.Record, registry grading.Registry) (schemas.Fact, error) {
	at := slices.IndexFunc(registry, func(track grading.Spec) bool { return track.ReadLine != nil })
	if at < 0 {
		return schemas.Fact{}, errors.New("no track reads audit lines")
	}
	fact, err := registry[at].ReadLine(bytes.TrimSpace(record.Value))
	fact.Contest = cmp.Or(record.Header(schemas.HeaderContest), fact.Contest)
	fact.Source = record.Header(schemas.HeaderSource)
	if fact.Received, _ = strconv.ParseInt(record.Header(schemas.HeaderReceived), 10, 64); fact.Received <= 0 {
		fact.Received = time.Now().UnixMilli()
	}
	return fact, err
}

func readSubmission(record stream.Record, registry grading.Registry) (schemas.Fact, error) {
	fact, err := schemas.DecodeFact(record.Value)
	if err != nil {
		return fact, fmt.Errorf("not a fact: %w", err)
	}
	return fact, registry.Check(fact)
}
