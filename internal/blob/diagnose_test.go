package blob_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/blobtest"
)

func useS3(t *testing.T) (url string) {
	t.Helper()
	url, env := blobtest.S3(t)
	for _, setting := range append(env, "AWS_REGION=us-east-1") {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	return url
}

func wantCause(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("error = %v, want one that says %q", err, cause)
	}
}

func TestRefusalsOfS3NameTheirCause(t *testing.T) {
	for cause, answer := range map[string]struct {
		status             int
		code, region, only string
	}{
		"s3:ListBucket":                       {status: http.StatusForbidden, code: "AccessDenied", region: "us-east-1"},
		"s3:PutObject":                        {status: http.StatusForbidden, code: "AccessDenied", only: http.MethodPut},
		"check the credentials":               {status: http.StatusForbidden, code: "InvalidAccessKeyId"},
		`region "eu-west-1", not "us-east-1"`: {status: http.StatusMovedPermanently, code: "PermanentRedirect", region: "eu-west-1"},
		`region "eu-north-1"`:                 {status: http.StatusBadRequest, code: "AuthorizationHeaderMalformed", region: "eu-north-1"},
		"set AWS_REGION":                      {status: http.StatusMovedPermanently, code: "PermanentRedirect"},
	} {
		t.Run(cause, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				status, code := answer.status, answer.code
				if answer.only != "" && r.Method != answer.only {
					status, code = http.StatusNotFound, "NoSuchKey"
				}
				w.Header().Set("X-Amz-Bucket-Region", answer.region)
				w.WriteHeader(status)
				fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
			}))
			defer server.Close()
			url := useS3(t)
			t.Setenv("AWS_ENDPOINT_URL_S3", server.URL)
			store := must(blob.Open(t.Context(), url, t.TempDir()))
			_, err := store.PutBytes(t.Context(), []byte("content"))
			wantCause(t, err, cause)
			_, err = store.CheckBucket(t.Context())
			wantCause(t, err, cause)
		})
	}
}

func TestCheckBucketNeedsTheBucketToExist(t *testing.T) {
	if inS3, err := must(blob.Open(t.Context(), useS3(t), "")).CheckBucket(t.Context()); !inS3 || err != nil {
		t.Errorf("CheckBucket = %v, %v for a sound bucket", inS3, err)
	}
	_, err := must(blob.Open(t.Context(), "s3://absent/blobs", "")).CheckBucket(t.Context())
	wantCause(t, err, "there is no bucket absent")
}
