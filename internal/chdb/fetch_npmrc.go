package chdb

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/ini.v1"
)

// npmConfig holds the user's npm settings, by the names that an .npmrc gives them.
type npmConfig map[string]string

// readNPMConfig takes each setting from the first to have it of the environment and
// the user's, the global and npm's own file, as npm does. It reads none in the working
// folder, which may be an entrant's, and could have a secret sent to a registry of theirs.
func readNPMConfig() (npmConfig, error) {
	config, builtin := npmConfig{}, npmConfig{}
	for _, entry := range os.Environ() {
		const prefix = "npm_config_"
		name, value, _ := strings.Cut(entry, "=")
		if len(name) <= len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) || value == "" {
			continue
		}
		key := name[len(prefix):]
		if !strings.HasPrefix(key, "//") {
			key = strings.ToLower(key[:1] + strings.ReplaceAll(key[1:], "_", "-"))
		}
		config[key] = expand(strings.TrimSpace(value))
	}
	// Each file may say where the next is.
	own := beside("npm", "npmrc")
	err := builtin.add(own)
	err = errors.Join(err, config.add(cmp.Or(config["userconfig"], builtin["userconfig"], "~/.npmrc")))
	global := cmp.Or(config["globalconfig"], builtin["globalconfig"])
	if prefix := cmp.Or(config["prefix"], builtin["prefix"], os.Getenv("PREFIX"), beside("node", ".")); global == "" && prefix != "" {
		global = filepath.Join(prefix, "etc", "npmrc")
	}
	return config, errors.Join(err, config.add(global), config.add(own))
}

// add takes from a file, if there is one, the settings that are not yet made.
func (c npmConfig) add(path string) error {
	text, err := os.ReadFile(atHome(path))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		KeyValueDelimiters: "=", AllowShadows: true, AllowDuplicateShadowValues: true,
		SkipUnrecognizableLines: true, IgnoreContinuation: true, UnescapeValueDoubleQuotes: true,
	}, text)
	if err != nil { // which may quote a token
		return fmt.Errorf("%s must have lines like `key = value`", path)
	}
	for _, key := range file.Section("").Keys() {
		name, isList := strings.CutSuffix(expand(key.Name()), "[]")
		values := key.ValueWithShadows()
		if !isList {
			values = values[max(len(values)-1, 0):]
		}
		if _, made := c[name]; !made {
			c[name] = expand(strings.Join(values, "\n"))
		}
	}
	return nil
}

// get returns "" for a setting that is not made, or is turned off.
func (c npmConfig) get(key string) string {
	if value := c[key]; value != "null" && value != "false" {
		return value
	}
	return ""
}

var npmVariable = regexp.MustCompile(`\$\{([^${}?]+)(\??)\}`)

// expand leaves ${NAME} as it is if the variable is not set, and drops ${NAME?}.
func expand(text string) string {
	return npmVariable.ReplaceAllStringFunc(text, func(match string) string {
		parts := npmVariable.FindStringSubmatch(match)
		if value, set := os.LookupEnv(parts[1]); set || parts[2] != "" {
			return value
		}
		return match
	})
}

func atHome(path string) string {
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), below)
	}
	return path
}

// beside names a file next to the bin folder of a program, or is "" if that is not installed.
func beside(program, name string) string {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	return filepath.Join(path, "..", "..", name)
}
