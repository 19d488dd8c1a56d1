package read

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	separators = ",;|"
	spaces     = " \t"
	// maxCells is where appendCells gives up on a line.
	maxCells = 1000
)

// indexName matches what pandas and R call a column of row numbers.
var indexName = regexp.MustCompile(`^(|index|level_0|Unnamed: \d+(\.\d+)?|__index_level_\d+__)$`)

func named(name string) func(string) bool {
	return func(cell string) bool { return strings.EqualFold(cell, name) }
}

// pickColumns finds the id and the value among the columns of a prediction file. It passes over row numbers.
func pickColumns(names []string) (id, value int, err error) {
	var kept []int
	for i, spare := 0, len(names)-2; i < len(names); i++ {
		if spare > 0 && indexName.MatchString(names[i]) {
			spare--
		} else {
			kept = append(kept, i)
		}
	}
	if len(kept) != 2 {
		return 0, 0, fmt.Errorf("it must have a column of ids and one of values, but has %.30q", names[:min(len(names), mostFaults)])
	}
	id, value = kept[0], kept[1]
	if isID := named("id"); !isID(names[id]) && (isID(names[value]) || names[value] == "") {
		return value, id, nil
	}
	return id, value, nil
}

// uncomment drops the mark that NumPy puts before a header.
func uncomment(line string) string { return strings.TrimLeft(strings.TrimPrefix(line, "#"), " ") }

// separatorOf returns what parts the cells of a line: a space, if nothing else does.
func separatorOf(line string) byte {
	for _, separator := range []byte("\t;,|") {
		if strings.IndexByte(line, separator) >= 0 {
			return separator
		}
	}
	return ' '
}

// appendCells cuts a line at each separator that is outside quotes.
func appendCells(cells []string, line string, separator byte) []string {
	start, quoted := 0, false
	for i := range len(line) {
		switch {
		case line[i] == '"':
			quoted = !quoted
		case line[i] != separator || quoted:
		case separator == ' ' && i == start:
			start++
		case len(cells) == maxCells:
			return cells
		default:
			cells, start = append(cells, unquote(line[start:i])), i+1
		}
	}
	return append(cells, unquote(line[start:]))
}

func unquote(cell string) string {
	cell = strings.TrimSpace(cell)
	if len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		return strings.TrimSpace(strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`))
	}
	return cell
}

func decimalPoint(value string) string { return strings.Replace(value, ",", ".", 1) }

// split cuts a line at its first separator. A comma that cannot be one is a decimal comma.
func split(line string) (first, second string) {
	at := strings.IndexAny(line, spaces+separators)
	if at < 0 {
		return strings.Trim(line, `"`), ""
	}
	first, second = line[:at], strings.TrimLeft(line[at:], spaces)
	commas := second != "" && second[0] == ','
	if second != "" && strings.IndexByte(separators, second[0]) >= 0 {
		second = strings.TrimLeft(second[1:], spaces)
	}
	if bare := strings.Trim(second, `"`); !commas || bare != second {
		second = decimalPoint(bare)
	}
	return strings.Trim(first, `"`), second
}

// splitLast cuts a line at its last separator before some place, since an id that is text may hold others.
func splitLast(line string, before int) (first, second string, at int) {
	if at = strings.LastIndexAny(line[:before], spaces+separators); at < 0 {
		return unquote(line), "", at
	}
	first = strings.TrimRight(line[:at+1], spaces)
	if last := len(first) - 1; last >= 0 && strings.IndexByte(separators, first[last]) >= 0 {
		first = first[:last]
	}
	return unquote(first), decimalPoint(unquote(line[at+1:])), at
}
