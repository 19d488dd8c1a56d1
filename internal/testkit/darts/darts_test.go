package darts

import (
	"testing"

	"github.com/scoreline/scoreline/internal/track/tracktest"
)

func TestTheSuite(t *testing.T) {
	tracktest.Run(t, New(), Input{Target: 50, Throws: map[string]string{"ann": "40", "bob": "wide"}}, Input{Target: 50, Throws: map[string]string{"bob": "51"}})
}
