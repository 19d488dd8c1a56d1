package access

import (
	"cmp"
	"os"
	"os/user"
	"strconv"
)

// LoginName names the account that runs this process.
func LoginName() string {
	if me, err := user.Current(); err == nil && me.Username != "" {
		return me.Username
	}
	return cmp.Or(os.Getenv("USER"), "user "+strconv.Itoa(os.Getuid()))
}

// Signature says who acts with a grant. A name that they give stands beside the proof, never in its place.
func (g Grant) Signature(name string) string {
	proof := "token " + g.ID()
	if g.Hash == Owner {
		proof = LoginName()
	}
	if name == "" || name == proof {
		return proof
	}
	return name + " (" + proof + ")"
}
