// Package web is the track's part of the dashboard.
package web

import "embed"

// Files are for a dashboard.Web.
//
//go:embed *.js
var Files embed.FS
