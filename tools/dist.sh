#!/usr/bin/env bash
# Writes a release archive, and its checksum, into dist/. GOOS and GOARCH choose the platform.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

version=$(git describe --tags --always --dirty 2>/dev/null || echo unreleased)
name=scoreline-$version-$(go env GOOS)-$(go env GOARCH)
stage=dist/$name
rm -rf "$stage"
mkdir -p "$stage/licences"

go build -trimpath -ldflags '-s -w' -o "$stage/scoreline" ./cmd/scoreline
cp -R LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs examples "$stage"
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/scoreline | sort -u |
	while read -r module dir; do
		terms=$stage/licences/${module//\//_}.txt
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} + >"$terms"
		[[ -s $terms ]] || cat "$dir"/README* >"$terms" # some state theirs only there
	done
cat tracks/lab/web/xterm/*LICENSE* >"$stage/licences/xterm.js.txt"
cat "$(go env GOROOT)/LICENSE" >"$stage/licences/go.txt" || true # some distributions move it

tar -C dist -czf "$stage.tar.gz" "$name"
rm -rf "$stage"
(cd dist && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$stage.tar.gz"
