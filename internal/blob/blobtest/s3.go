// Package blobtest gives tests an S3 server of their own.
package blobtest

import (
	"net/http/httptest"
	"os"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// S3 serves an empty bucket on loopback until the test ends. It returns a URL
// for blob.Open, and the NAME=value settings that reach the server: pass them to
// tb.Setenv, or append them to a command's environment. They override the
// machine's own AWS settings, so that no other host is contacted.
func S3(tb testing.TB) (url string, env []string) {
	tb.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket("scoreline"); err != nil {
		tb.Fatal(err)
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	tb.Cleanup(server.Close)
	return "s3://scoreline/blobs", []string{
		"AWS_ENDPOINT_URL=" + server.URL,
		"AWS_ENDPOINT_URL_S3=" + server.URL,
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_ACCESS_KEY=test",
		"AWS_SECRET_KEY=test",
		"AWS_ACCESS_KEY_ID=",
		"AWS_SECRET_ACCESS_KEY=",
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_DEFAULT_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}
