package api

import (
	"cmp"
	"strconv"

	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
)

const maxListed = 1000

// stretch reads the parameters that pick a part of a long list.
func stretch(c *route.Call) (offset, limit int, err error) {
	offset, err = strconv.Atoi(cmp.Or(c.Query("offset"), "0"))
	if err != nil || offset < 0 {
		return 0, 0, publish.Refusef("offset must be a whole number, not %q", c.Query("offset"))
	}
	limit, err = strconv.Atoi(cmp.Or(c.Query("limit"), "100"))
	if err != nil || limit < 1 || limit > maxListed {
		return 0, 0, publish.Refusef("limit must be from 1 to %d, not %q", maxListed, c.Query("limit"))
	}
	return offset, limit, nil
}
