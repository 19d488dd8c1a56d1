package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
)

// rankAllPairs ranks by the Jaccard index of each two programs' windows.
func rankAllPairs(w io.Writer, class [][]byte) error {
	type pair struct {
		a, b  int
		score float64
	}
	var pairs []pair
	sets := make([]map[string]bool, len(class))
	for b, text := range class {
		sets[b] = windows(string(text))
		for a := range b {
			shared := 0
			for window := range sets[a] {
				if sets[b][window] {
					shared++
				}
			}
			pairs = append(pairs, pair{a, b, float64(shared) / float64(len(sets[a])+len(sets[b])-shared)})
		}
	}
	slices.SortFunc(pairs, func(p, q pair) int { return cmp.Compare(q.score, p.score) })
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "task,entrant_a,entrant_b,similarity")
	for _, p := range pairs {
		fmt.Fprintf(out, "lab,%d,%d,%f\n", p.a, p.b, p.score)
	}
	return out.Flush()
}

// windows returns each run of five tokens in a function, with names numbered by
// first use and without punctuation. Unlike autOScan, it keeps operators apart.
func windows(text string) map[string]bool {
	const length = 5
	set, names := map[string]bool{}, map[string]int{}
	var run []string
	depth := 0
	for token := range lexer.Tokens(lexer.C, text) {
		switch {
		case token.Text == "{":
			depth++
		case token.Text == "}":
			if depth--; depth == 0 {
				run, names = nil, map[string]int{}
			}
		case token.InDirective || token.Kind == lexer.Comment || token.Kind == lexer.Operator && strings.ContainsAny(token.Text, "()[];,."):
		case token.Kind == lexer.Identifier:
			names[token.Text] = cmp.Or(names[token.Text], len(names)+1)
			run = append(run, strconv.Itoa(names[token.Text]))
		case token.Kind == lexer.Number:
			run = append(run, "@NUM")
		default:
			run = append(run, token.Text)
		}
		if len(run) == length {
			set[strings.Join(run, " ")], run = true, run[1:]
		}
	}
	return set
}
