package cli

import (
	"context"
	"os"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/server/api"
)

// autoscanSecretVariable holds the secret that a faculty's autOScan clients already send.
const autoscanSecretVariable = "SCORELINE_AUTOSCAN_SECRET" //nolint:gosec // it is only the variable's name

func (s *serving) settleAutOScan(ctx context.Context) (err error) {
	s.autoscan = api.AutOScan{Secret: strings.TrimSpace(os.Getenv(autoscanSecretVariable))}
	if s.config.AutOScan == "" {
		return nil
	}
	if s.autoscan.Bucket, err = blob.OpenKeyed(ctx, s.config.AutOScan); err != nil {
		return usagef("--autoscan: %w", err)
	}
	return nil
}
