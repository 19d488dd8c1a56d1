package scantron

import (
	"strings"
	"testing"
	"time"
)

// environment lets later entries win.
func environment(entries ...string) func(string) string {
	values := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func settingsWith(entries string) (settings, error) {
	all := strings.Split("FQDN=host.invalid,USER=u,TOKEN=t,"+entries, ",")
	for i := range all {
		all[i] = "SCANTRON_" + all[i]
	}
	return readSettings(environment(all...))
}

func TestSettings(t *testing.T) {
	for entries, server := range map[string]string{
		"":                                 "https://host.invalid",
		"PORT=1323 ,SCHEME=HTTP":           "http://host.invalid:1323",
		"FQDN=http://host.invalid:1323/":   "http://host.invalid:1323",
		"FQDN=host.invalid:8443,PORT=8443": "https://host.invalid:8443",
		"FQDN=[2001:db8::1],PORT=8443":     "https://[2001:db8::1]:8443",
		"TIMEOUT=60s,TOKEN=t\r\n":          "https://host.invalid",
	} {
		want := settings{server: server, user: "u", token: "t", timeout: time.Minute, jobTimeout: 48 * time.Hour}
		if got, err := settingsWith(entries); got != want || err != nil {
			t.Errorf("%q gives %+v, %v", entries, got, err)
		}
	}
	for entries, phrase := range map[string]string{
		"FQDN=": "SCANTRON_FQDN", "FQDN=u:secret@host.invalid": "no credentials", "FQDN=host.invalid/secret": "host name",
		"FQDN=host.invalid:1,PORT=2": "different ports", "FQDN=https://host.invalid,SCHEME=http": "different schemes",
		"PORT=secret": "SCANTRON_PORT", "PORT=65536": "SCANTRON_PORT", "SCHEME=ftp": "SCANTRON_SCHEME",
		"USER=u:secret": "SCANTRON_USER", "USER=,TOKEN=": "permission; SCANTRON_TOKEN",
		"TIMEOUT=0": "seconds", "TIMEOUT=1m": "seconds", "TIMEOUT=NaN": "seconds", "PRERUN_TIMEOUT_HOURS=-1": "hours",
	} {
		if _, err := settingsWith(entries); err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v, want %q", entries, err, phrase)
		}
	}
}

func FuzzServerURL(f *testing.F) {
	f.Add("host.invalid", "", "80")
	f.Add("http://[2001:db8::1]:80/", "http", "")
	f.Fuzz(func(t *testing.T, name, scheme, port string) {
		server, err := serverURL(name, scheme, port)
		if err == nil && (!strings.HasPrefix(server, "http") || strings.ContainsAny(server, "@?#") || strings.Count(server, "/") != 2) {
			t.Errorf("%q is more than a scheme, host and port", server)
		}
	})
}
