package console

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
)

// DeclareEnvironment declares the flags that say where jobs run.
func DeclareEnvironment(flags *pflag.FlagSet, e *host.Environment) {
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

// Operands insists on the arguments that a command's usage line names.
func Operands(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	required := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, "[") })
	switch {
	case len(args) < len(required):
		return publish.Usagef("%s is missing: %s", required[len(args)], cmd.UseLine())
	case len(args) > len(names) && !strings.Contains(cmd.Use, "..."):
		return publish.Usagef("%q is one argument too many: %s", args[len(names)], cmd.UseLine())
	}
	return nil
}

// DeclareSelection declares some of --run, --split, --task and --entrant.
func DeclareSelection(cmd *cobra.Command, s *lookup.Selection, names ...string) {
	targets := map[string]*string{"run": &s.Run, "split": &s.Split, "task": &s.Task, "entrant": &s.Entrant}
	for _, name := range names {
		cmd.Flags().StringVar(targets[name], name, "", "show only this "+name)
	}
}

// Choice declares a flag that takes one of a few words, in any letter case.
func Choice(flags *pflag.FlagSet, target *string, name, usage string, words ...string) {
	flags.Func(name, usage, func(text string) error {
		if *target = strings.ToLower(text); !slices.Contains(words, *target) {
			return fmt.Errorf("choose from %s", strings.Join(words, ", "))
		}
		return nil
	})
}

// Pairs reads KEY=VALUE words. Keys are the same with - or _, in any letter case.
func Pairs(words []string) (map[string]string, error) {
	set := map[string]string{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		if !ok {
			return nil, publish.Usagef("%s must look like KEY=VALUE", word)
		}
		set[strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-")] = strings.TrimSpace(value)
	}
	return set, nil
}

// DeclareFields declares a flag for each field of a submission.
func DeclareFields(flags *pflag.FlagSet, fields []upload.Field, values map[string]string) {
	for _, field := range fields {
		declare := flags.Func
		if field.Switch {
			declare = flags.BoolFunc
		}
		declare(field.Name, field.Usage, func(text string) (err error) {
			values[field.Name], err = field.Parse(text)
			return err
		})
	}
}
