// Package when reads dates and times as people write them, and refuses those
// that could mean two things.
package when

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zone names mean the same on every machine
)

var (
	unixPattern  = regexp.MustCompile(`^(\d{9,10})(?:\.(\d{1,9}))?$|^\d{12,13}$`)
	clockPattern = regexp.MustCompile(`^(.*?)(?:t|,? at |,? |, ?)(\d{1,2})(?:[:.h](\d\d)(?:[:.](\d\d)(?:[.,](\d{1,9}))?)?)? ?([ap]\.?m\.?)?` +
		` ?(z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)?$`)
	weekdayPattern = regexp.MustCompile(`^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? `)
	datePattern    = regexp.MustCompile(`^(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?: of |[-/., ]+)(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,4})\.?$`)
	packedPattern  = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:t(\d\d)(\d\d)(\d\d)(.*))?$`)
	dottedPattern  = regexp.MustCompile(`^\d+\. ?\d+\.`)
	offsetPattern  = regexp.MustCompile(`([+-])(\d\d?):?(\d\d)?$`)

	errForm = errors.New("is not a date; write it like 2026-03-15 23:59, with an offset such as +01:00 if need be")
)

// Parse reads a date with or without a time. Unless the text has an offset it is
// in zone, or in UTC if that is nil. A bare date means the last millisecond of
// that day. Numbers with dots are day first; with slashes or dashes, whichever
// order is possible.
func Parse(text string, zone *time.Location) (time.Time, error) {
	return parseIn(text, zone, unsettled)
}

func parseIn(text string, zone *time.Location, first order) (time.Time, error) {
	if zone == nil {
		zone = time.UTC
	}
	moment, err := parse(strings.ToLower(strings.Join(strings.Fields(text), " ")), zone, first)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q %w", text, err)
	}
	return moment, nil
}

func parse(text string, zone *time.Location, first order) (time.Time, error) {
	if m := unixPattern.FindStringSubmatch(text); m != nil {
		if m[1] == "" {
			return time.UnixMilli(int64(number(text))).In(zone), nil
		}
		return time.Unix(int64(number(m[1])), int64(nanoseconds(m[2]))).In(zone), nil
	}
	text = weekdayPattern.ReplaceAllString(text, "")
	if m := packedPattern.FindStringSubmatch(text); m != nil {
		text = strings.TrimSuffix(packedPattern.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6$7"), " ::")
	}
	if datePattern.MatchString(text) {
		day, err := date(text, first)
		return time.Date(day.Year(), day.Month(), day.Day(), 23, 59, 59, 999e6, zone), err
	}
	m := clockPattern.FindStringSubmatch(text)
	if m == nil || m[3]+m[6] == "" {
		return time.Time{}, errForm
	}
	day, err := date(m[1], first)
	if err != nil {
		return time.Time{}, err
	}
	hour, minute, second := number(m[2]), number(m[3]), number(m[4])
	if hour > 24 || minute > 59 || second > 59 || hour == 24 && minute+second > 0 || m[6] != "" && (hour == 0 || hour > 12) {
		return time.Time{}, errors.New("has no such time of day")
	}
	if m[6] != "" {
		hour %= 12
		if m[6][0] == 'p' {
			hour += 12
		}
	}
	if m[7] != "" {
		if zone, err = offset(m[7]); err != nil {
			return time.Time{}, err
		}
	}
	return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, nanoseconds(m[5]), zone), nil
}

func offset(text string) (*time.Location, error) {
	m := offsetPattern.FindStringSubmatch(text)
	if m == nil {
		return time.UTC, nil
	}
	if number(m[2]) > 14 || number(m[3]) > 59 {
		return nil, errors.New("has no such offset")
	}
	return time.FixedZone("", number(m[1]+"1")*(number(m[2])*3600+number(m[3])*60)), nil
}

// date gives the start of the day, in UTC.
func date(text string, first order) (time.Time, error) {
	m := datePattern.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, errForm
	}
	var year, month, day string
	switch a, b, c := m[1], m[2], m[3]; {
	case len(a) == 4 && number(a) > 0:
		year, month, day = a, b, c
	case len(c) != 4:
		return time.Time{}, errors.New("is ambiguous: write the year with four digits, like 2026-03-15")
	case number(a) == 0:
		year, month, day = c, a, b
	case number(b) == 0, dottedPattern.MatchString(text), first == dayFirst:
		year, month, day = c, b, a
	case first == monthFirst, number(b) > 12:
		year, month, day = c, a, b
	case number(a) > 12, number(a) == number(b):
		year, month, day = c, b, a
	default:
		return time.Time{}, fmt.Errorf("%[4]w: write %[1]s-%02[2]d-%02[3]d or %[1]s-%02[3]d-%02[2]d", c, number(b), number(a), errAmbiguous)
	}
	start := time.Date(number(year), monthOf(month), number(day), 0, 0, 0, 0, time.UTC)
	if start.Month() != monthOf(month) || start.Day() != number(day) {
		return time.Time{}, errors.New("is not a day in the calendar")
	}
	return start, nil
}

func monthOf(text string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), text) {
			return month
		}
	}
	return time.Month(number(text))
}

// number is 0 for a word, or for a part that is absent.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }
