package chdb

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

const defaultRegistry = "https://registry.npmjs.org/"

// registry is an http.RoundTripper that reaches the user's npm registry as npm would.
type registry struct {
	url       *url.URL
	config    npmConfig
	transport *http.Transport
}

func findRegistry() (*registry, error) {
	config, err := readNPMConfig()
	if err != nil {
		return nil, fmt.Errorf("read your npm settings: %w", err)
	}
	r := &registry{config: config}
	r.url, err = url.Parse(cmp.Or(config.get(scope+":registry"), config.get("registry"), defaultRegistry))
	if err != nil || r.url.Host == "" || r.url.Scheme != "http" && r.url.Scheme != "https" { // not quoted, as it may hold a password
		return nil, errors.New("your npm registry setting is not an http:// or https:// address, or names a ${VARIABLE} that is not set")
	}
	proxies := httpproxy.FromEnvironment()
	chosen := cmp.Or(config.get("https-proxy"), config.get("proxy"), proxies.HTTPSProxy, proxies.HTTPProxy)
	proxies.HTTPProxy, proxies.HTTPSProxy = chosen, chosen
	proxies.NoProxy = cmp.Or(strings.ReplaceAll(config.get("noproxy"), "\n", ","), proxies.NoProxy)
	proxy := proxies.ProxyFunc()
	security, err := r.security()
	r.transport = &http.Transport{
		Proxy:           func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		TLSClientConfig: security,
		// The digest is of the packed bytes, whatever a server calls their encoding.
		DisableCompression: true,
	}
	return r, err
}

func (r *registry) security() (*tls.Config, error) {
	security := &tls.Config{InsecureSkipVerify: r.config["strict-ssl"] == "false"} //nolint:gosec // the user's choice, and the digest is still checked
	if cert, key := r.scoped(r.url, "certfile"), r.scoped(r.url, "keyfile"); cert != "" && key != "" {
		pair, err := tls.LoadX509KeyPair(atHome(cert), atHome(key))
		if err != nil {
			return nil, fmt.Errorf("npm's certfile and keyfile: %w", err)
		}
		security.Certificates = []tls.Certificate{pair}
	}
	authorities := []byte(strings.ReplaceAll(r.config.get("ca"), `\n`, "\n"))
	if path := cmp.Or(r.scoped(r.url, "cafile"), r.config.get("cafile")); path != "" {
		var err error
		if authorities, err = os.ReadFile(atHome(path)); err != nil {
			return nil, fmt.Errorf("npm's cafile: %w", err)
		}
	}
	if len(authorities) > 0 {
		if security.RootCAs = x509.NewCertPool(); !security.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("npm's ca or cafile setting holds no PEM certificate")
		}
	} else if extra, err := os.ReadFile(os.Getenv("NODE_EXTRA_CA_CERTS")); err == nil {
		if security.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		security.RootCAs.AppendCertsFromPEM(extra)
	}
	return security, nil
}

// RoundTrip chooses credentials for each request, so that a redirect takes none elsewhere.
func (r *registry) RoundTrip(request *http.Request) (*http.Response, error) {
	credentials := r.credentials(request.URL)
	if request.URL.Host == r.url.Host && request.URL.Scheme == r.url.Scheme {
		credentials = cmp.Or(credentials, r.credentials(r.url))
	}
	if credentials != "" && (request.URL.Scheme == "https" || r.url.Scheme == "http") {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", credentials)
	}
	return r.transport.RoundTrip(request)
}

func (r *registry) credentials(to *url.URL) string {
	for _, prefix := range scopesOf(to) {
		password, _ := base64.StdEncoding.DecodeString(r.config[prefix+"_password"])
		switch token, basic, user := r.config[prefix+"_authToken"], r.config[prefix+"_auth"], r.config[prefix+"username"]; {
		case token != "":
			return "Bearer " + token
		case basic != "":
			return "Basic " + basic
		case user != "" && len(password) > 0:
			return "Basic " + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s:%s", user, password))
		}
	}
	return ""
}

// scoped returns the setting whose scope is the closest to an address.
func (r *registry) scoped(to *url.URL, key string) (value string) {
	for _, prefix := range scopesOf(to) {
		value = cmp.Or(value, r.config[prefix+key])
	}
	return value
}

// scopesOf lists the prefixes, like //host/path/:, of the settings that apply to an address, longest first.
func scopesOf(to *url.URL) (prefixes []string) {
	host := strings.TrimSuffix(strings.ToLower(to.Host), map[string]string{"http": ":80", "https": ":443"}[to.Scheme])
	for path := strings.TrimSuffix(to.Path, "/"); ; path = path[:max(strings.LastIndex(path, "/"), 0)] {
		if prefixes = append(prefixes, "//"+host+path+"/:", "//"+host+path+":"); path == "" {
			return prefixes
		}
	}
}
