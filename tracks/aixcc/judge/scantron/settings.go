package scantron

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// settings are the SCANTRON_* variables.
type settings struct {
	// server is a scheme, a host and perhaps a port.
	server      string
	user, token string
	// timeout bounds one request, and how long failing ones are repeated.
	timeout time.Duration
	// jobTimeout bounds the wait for one job.
	jobTimeout time.Duration
	// objects, if set, serves the archived files to the server, each under its hash.
	objects *url.URL
}

// readSettings reports every problem at once. It quotes no value, since a secret
// may have been pasted into the wrong variable.
func readSettings(getenv func(string) string) (settings, error) {
	get := func(name string) string { return strings.TrimSpace(getenv("SCANTRON_" + name)) }
	var problems []string
	note := func(err error) {
		if err != nil {
			problems = append(problems, err.Error())
		}
	}
	s := settings{user: get("USER"), token: get("TOKEN")}
	var err error
	s.server, err = serverURL(get("FQDN"), strings.ToLower(get("SCHEME")), get("PORT"))
	note(err)
	if s.user == "" || strings.Contains(s.user, ":") {
		note(errors.New("SCANTRON_USER must be the id of an API key with the job_runner permission"))
	}
	if s.token == "" {
		note(errors.New("SCANTRON_TOKEN must be that key's token"))
	}
	if s.timeout = duration(cmp.Or(get("TIMEOUT"), "60"), "s"); s.timeout <= 0 {
		note(errors.New("SCANTRON_TIMEOUT must be a number of seconds above 0"))
	}
	if s.jobTimeout = duration(cmp.Or(get("PRERUN_TIMEOUT_HOURS"), "48"), "h"); s.jobTimeout <= 0 {
		note(errors.New("SCANTRON_PRERUN_TIMEOUT_HOURS must be a number of hours above 0"))
	}
	if address := get("OBJECTS_URL"); address != "" {
		if s.objects, err = url.Parse(address); err != nil || s.objects.Host == "" || s.objects.Scheme != "https" && s.objects.Scheme != "http" {
			note(errors.New("SCANTRON_OBJECTS_URL must be an http or https address, such as https://files.example.org/objects"))
		}
	}
	if problems != nil {
		return settings{}, fmt.Errorf("the scantron evaluator is not set up: %s", strings.Join(problems, "; "))
	}
	return s, nil
}

// duration reads a number with or without its unit, and gives 0 for anything else.
func duration(text, unit string) time.Duration {
	text = strings.TrimSuffix(text, unit)
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		return 0
	}
	d, _ := time.ParseDuration(text + unit)
	return d
}

// serverURL takes the scheme and port from their variables, or from the name.
func serverURL(name, scheme, port string) (string, error) {
	if !strings.Contains(name, "://") {
		name = "//" + name
	}
	u, err := url.Parse(name)
	switch {
	case strings.Contains(name, "@"):
		return "", errors.New("SCANTRON_FQDN must hold no credentials, which go in SCANTRON_USER and SCANTRON_TOKEN")
	case err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "":
		return "", errors.New("SCANTRON_FQDN must be the server's host name, such as scantron.example.org")
	case scheme != "" && u.Scheme != "" && scheme != u.Scheme:
		return "", errors.New("SCANTRON_FQDN and SCANTRON_SCHEME name different schemes")
	case port != "" && u.Port() != "" && port != u.Port():
		return "", errors.New("SCANTRON_FQDN and SCANTRON_PORT name different ports")
	}
	server := url.URL{Scheme: cmp.Or(scheme, u.Scheme, "https"), Host: u.Host}
	if server.Scheme != "https" && server.Scheme != "http" {
		return "", errors.New("SCANTRON_SCHEME must be https or http")
	}
	if port = cmp.Or(port, u.Port()); port != "" {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return "", errors.New("SCANTRON_PORT must be a number from 1 to 65535")
		}
		server.Host = net.JoinHostPort(u.Hostname(), port)
	}
	return server.String(), nil
}
