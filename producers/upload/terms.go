package upload

import "context"

// Enquiry asks what handing in would mean. Entrant may be empty, for someone who has handed in nothing.
type Enquiry struct {
	Entrant, Split string
	// Now is in Unix milliseconds, like all times in Terms.
	Now int64
}

// Terms are what an entrant should know of a task before handing in to it. They hold nothing of any other entrant's.
type Terms struct {
	Task  string `json:"task"`
	Title string `json:"title,omitzero"`

	// Due is this entrant's deadline, and Extended says that it is not everyone's.
	Due      int64 `json:"due,omitzero"`
	Extended bool  `json:"extended,omitzero"`
	// Late says that the deadline and any grace have passed, and Closed that late work earns nothing.
	Late   bool `json:"late,omitzero"`
	Closed bool `json:"closed,omitzero"`
	// Penalty is the percentage of its grade that work would lose if it came now.
	Penalty float64 `json:"penalty,omitzero"`

	Quota *Quota `json:"quota,omitzero"`
	// Counts is CountsLatest or "best" where one submission gives the score.
	Counts string `json:"counts,omitzero"`
	// Replaceable names the files that a submission of the same name may be put in place of.
	Replaceable []string `json:"replaceable,omitempty"`
}

// CountsLatest means that a submission that is taken replaces the one before, even if it is worse.
const CountsLatest = "latest"

// Quota is how many submissions are taken.
type Quota struct {
	Limit int `json:"limit"`
	Left  int `json:"left"`
	// Renews is when it is whole again, if ever.
	Renews int64 `json:"renews,omitzero"`
}

// Enquire lists the tasks that take submissions, with their terms. Calls for one contest must not overlap.
func (t Taker) Enquire(ctx context.Context, to Target, e Enquiry) ([]Terms, error) {
	switch {
	case t.Take == nil:
		return nil, nil
	case t.Terms != nil:
		return t.Terms(ctx, to, e)
	}
	var all []Terms
	for _, task := range to.Contest.View.Tasks() {
		all = append(all, Terms{Task: task})
	}
	return all, nil
}
