package similarity

import (
	"slices"
	"strings"
)

// withoutPadding drops what cannot matter: blocks under a false condition,
// statements that do nothing, and stores to variables that nothing else needs.
// It goes by names alone. A wrong guess costs little, as it is the same for a
// copy and its original.
func withoutPadding(all []statement) []statement {
	var statements []statement
	for i := 0; i < len(all); i++ {
		head := all[i]
		if !head.neverTrue() {
			statements = append(statements, head)
			continue
		}
		for i+1 < len(all) && all[i+1].depth > head.depth {
			i++
		}
	}

	var needed []int
	stores := map[int32][]int{}
	for i, s := range statements {
		if target, acts := s.effect(); acts {
			needed = append(needed, i)
		} else if target != 0 {
			stores[target] = append(stores[target], i)
		}
	}
	for i := 0; i < len(needed); i++ {
		for _, w := range statements[needed[i]].words {
			if w.name != 0 {
				needed = append(needed, stores[w.name]...)
				delete(stores, w.name)
			}
		}
	}
	slices.Sort(needed)
	for to, from := range needed {
		statements[to] = statements[from]
	}
	return statements[:len(needed)]
}

func (s statement) neverTrue() bool {
	if head := s.words[0].text; head != "if" && head != "while" || len(s.words) > 4 {
		return false
	}
	return !slices.ContainsFunc(s.words[1:], func(w word) bool {
		return w.text != "(" && w.text != ")" && !strings.EqualFold(w.text, "false")
	})
}

// effect returns the plain variable that s stores to, if any, and whether s may
// do more than that.
func (s statement) effect() (target int32, acts bool) {
	plain := true
	var previous word
	for _, w := range s.words {
		switch w.text {
		case "", "1", `""`, "true", "false", "True", "False", "None", "null", "nullptr":
		case "=", "+=", "-=", "*=", "/=", "//=", "%=", "**=", "&=", "|=", "^=", "<<=", ">>=", ">>>=", "++", "--":
			if !plain || previous.name == 0 {
				return 0, true
			}
			target, plain = previous.name, false
		case "*":
			plain = plain && (s.declares || previous.name != 0)
		default:
			call := w.text == "(" && previous.name != 0
			stream := target == 0 && (w.text == "<<" || w.text == ">>")
			keyword := 'a' <= w.text[0] && w.text[0] <= 'z'
			if plain = false; call || stream || keyword {
				return 0, true
			}
		}
		previous = w
	}
	return target, false
}
