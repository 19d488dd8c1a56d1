package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/track/host"
)

// declareEnvironment declares the flags that say where jobs run.
func declareEnvironment(flags *pflag.FlagSet, e *host.Environment) {
	// Whichever comes second finds the contradiction; scoring finds all others.
	h := false
	checkHost := func() error {
		if h && e.Image+e.RootFS != "" {
			return errors.New("--environment host cannot go with --image or --rootfs")
		}
		return nil
	}
	naming := func(value *string) func(string) error {
		return func(text string) error {
			*value = text
			return checkHost()
		}
	}
	flags.Func("image", "run every job in the image `REF`: a name in a registry, oci:DIR[:TAG] or docker-archive:FILE", naming(&e.Image))
	flags.Func("rootfs", "run every job in an image made of this unpacked file system `folder`", naming(&e.RootFS))
	flags.Func("environment", "`host|own`: use the host's tools, or each task's own Dockerfile (default: host)", func(text string) error {
		if h, e.Own = text == "host", text == "own"; !h && !e.Own {
			return errors.New("choose host or own")
		}
		return checkHost()
	})
	flags.StringArrayVar(&e.Bases, "base", nil, "`NAME=REF` makes the image REF stand in for the image NAME; repeatable")
	flags.BoolVar(&e.Offline, "offline", false, "contact no registry: use only the images that are here")
}
