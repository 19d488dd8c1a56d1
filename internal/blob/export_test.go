package blob

import (
	"context"
	"os"
)

// Damage puts the local copy of a blob in the place of the remote one.
func (s *Store) Damage(ctx context.Context, hash string) error {
	if s.remote == nil {
		return nil
	}
	file, err := os.Open(s.local.path(hash))
	if err != nil {
		return err
	}
	defer file.Close()
	return s.remote.Put(ctx, hash, file)
}
