package chdb

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func install(t *testing.T) {
	t.Helper()
	_, err := Install(t.Context(), nil)
	check(t, err)
}

func TestRegistryIsChosenAsNPMChoosesIt(t *testing.T) {
	home, _ := emptyCache(t, nil)
	t.Setenv("npm_config_registry", "")
	put(t, home, "project/below/.npmrc", "registry=http://unread.test")
	t.Chdir(home + "/project/below")
	want := func(address string) {
		t.Helper()
		r, err := findRegistry()
		check(t, err)
		if r.url.String() != address {
			t.Errorf("the registry is %s, want %s", r.url, address)
		}
	}
	want(defaultRegistry)
	put(t, home, "etc/npmrc", "fund\nregistry=http://earlier.test\nregistry=http://global.test ; a mirror")
	want("http://global.test")
	put(t, home, ".npmrc", "\uFEFF# mine\r\nregistry = \"http://user.test/npm/\"\r\n")
	want("http://user.test/npm/")
	put(t, home, "other", "registry=http://${MIRROR}.test${UNSET?}")
	t.Setenv("MIRROR", "other")
	t.Setenv("NPM_CONFIG_USERCONFIG", "~/other")
	want("http://other.test")
	t.Setenv("Npm_Config_Registry", "http://variable.test")
	want("http://variable.test")
	put(t, home, "etc/npmrc", "@chdb:registry=http://scope.test\n@other:registry=http://unread.test")
	want("http://scope.test")
	put(t, home, "etc/npmrc", "@chdb:registry=${UNSET}")
	_, err := findRegistry()
	wantMention(t, err, "not an http")
}

func TestCredentialsGoOnlyWhereTheyAreScoped(t *testing.T) {
	for settings, want := range map[string]string{
		"HOST/:_authToken=wide\nHOST/npm/:_authToken=${TOKEN}\nHOST/np:_authToken=other": "Bearer secret",
		"HOST/npm:_auth=dTpw":                     "Basic dTpw",
		"HOST/:username=u\nHOST/:_password=cA==":  "Basic dTpw",
		"_authToken=loose\nHOST/else/:_auth=dTpw": "",
	} {
		serve := serving("/file", pinFakePackage(t))
		store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != "" {
				t.Errorf("a redirect took %q elsewhere", got)
			}
			serve(w, r)
		}))
		t.Cleanup(store.Close)
		home, address := emptyCache(t, func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != want || r.URL.Path != "/npm"+fakePath {
				t.Errorf("%s was asked for with %q, want %q", r.URL, got, want)
			}
			http.Redirect(w, r, store.URL+"/file", http.StatusFound)
		})
		t.Setenv("npm_config_registry", address+"/npm")
		t.Setenv("TOKEN", "secret")
		put(t, home, ".npmrc", strings.ReplaceAll(settings, "HOST", strings.TrimPrefix(address, "http:")))
		install(t)
	}
}

func TestBrokenDownloadCarriesOn(t *testing.T) {
	for _, ranges := range []bool{true, false} {
		packed := pinFakePackage(t)
		var calls atomic.Int32
		emptyCache(t, func(w http.ResponseWriter, r *http.Request) {
			switch calls.Add(1) {
			case 1:
				w.WriteHeader(http.StatusServiceUnavailable)
			case 2:
				w.Header().Set("Content-Length", strconv.Itoa(len(packed)))
				_, _ = w.Write(packed[:10])
			default:
				if got := r.Header.Get("Range"); got != "bytes=10-" {
					t.Errorf("Range = %q, want the rest", got)
				} else if !ranges {
					r.Header.Del("Range")
				}
				serving(fakePath, packed)(w, r)
			}
		})
		install(t)
	}
}

func TestPackageIsFoundWhereTheRegistrySays(t *testing.T) {
	serve := serving("/files/1", pinFakePackage(t))
	emptyCache(t, func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "/@chdb%2flib-test" {
			fmt.Fprintf(w, `{"versions": {%q: {"dist": {"tarball": "http://%s/files/1"}}}}`, libraryVersion, r.Host)
			return
		}
		serve(w, r)
	})
	install(t)
}

func TestProxyIsUsed(t *testing.T) {
	home, proxy := emptyCache(t, serving(fakePath, pinFakePackage(t)))
	t.Setenv("npm_config_registry", "http://mirror.test")
	put(t, home, ".npmrc", "proxy="+proxy)
	install(t)
}

func TestPrivateAuthorityIsTrustedOnlyIfNamed(t *testing.T) {
	server := httptest.NewTLSServer(serving(fakePath, pinFakePackage(t)))
	defer server.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for _, setting := range []string{"cafile=~/ca.pem", "ca[]=" + strconv.Quote(authority)} {
		home, _ := emptyCache(t, nil)
		t.Setenv("npm_config_registry", server.URL)
		_, err := Install(t.Context(), nil)
		wantMention(t, err, "certificate")
		put(t, home, "ca.pem", authority)
		put(t, home, ".npmrc", setting)
		install(t)
	}
}
