package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	systemPaths = []string{
		"/usr", "/bin", "/sbin", "/lib*",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d/*", "/etc/java*", "/etc/php*", "/etc/fpc*",
		"/etc/maven/m2.conf", "/etc/m2.conf", "/etc/maven/logging",
	}
	resolverPaths    = []string{"/etc/resolv.conf"}
	certificatePaths = []string{"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/pki/java", "/etc/ca-certificates"}
)

// networkMounts are what the host's tools need for a download. Maven's settings name
// mirrors and may hold their passwords, so they are left out unless all may read them.
func networkMounts() []Mount {
	const mavenSettings = "/etc/maven/settings.xml"
	mounts := hostMounts(certificatePaths)
	if info, err := os.Stat(mavenSettings); err == nil && info.Mode()&0o004 != 0 {
		mounts = append(mounts, hostMounts([]string{mavenSettings})...)
	}
	return mounts
}

// hostMounts shows whatever matches the patterns at its own place.
func hostMounts(patterns []string) (mounts []Mount) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if source, err := filepath.EvalSymlinks(path); err == nil {
				mounts = append(mounts, Mount{Source: source, Target: path})
			}
		}
	}
	return mounts
}

var listing struct {
	sync.Mutex
	changed [4]time.Time
	mounts  []Mount
}

// systemMounts matches systemPaths again only when a folder that decides them has
// changed, as it does when a toolchain is installed. The caller must not change the list.
func systemMounts() []Mount {
	var changed [4]time.Time
	for i, dir := range []string{"/", "/etc", "/etc/alternatives", "/etc/ld.so.conf.d"} {
		if info, err := os.Stat(dir); err == nil {
			changed[i] = info.ModTime()
		}
	}
	listing.Lock()
	defer listing.Unlock()
	if listing.mounts == nil || changed != listing.changed {
		listing.changed, listing.mounts = changed, hostMounts(systemPaths)
	}
	return listing.mounts
}

// showHost mounts only what it must: bubblewrap reads the whole table of mounts after each one.
func (v *view) showHost(l *launch, system []Mount, hidden []string, later []Mount) {
	for _, m := range system {
		if m.Source != m.Target && strings.HasPrefix(m.Source, "/usr/") {
			up := strings.Repeat("../", strings.Count(m.Target, "/")-1)
			v.place(m.Target, "--symlink", up+m.Source[1:])
			continue
		}
		if f := openSmall(m.Source); f != nil {
			v.copy(l.hand(f), m.Target)
		} else {
			v.show(m, later)
		}
		v.hide(hidden, m)
	}
}

// openSmall returns nil unless path is a file that anyone may read, and that is cheaper to copy than to mount.
func openSmall(path string) *os.File {
	const smallBytes = 256 << 10
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o004 == 0 || info.Size() > smallBytes {
		return nil
	}
	f, _ := os.Open(path) // the mount will say what is wrong
	return f
}

// copy makes a file with what the supervisor's descriptor holds. Bubblewrap then closes that.
func (v *view) copy(fd int, target string) {
	v.place(target, "--perms", "0644", "--file", strconv.Itoa(fd))
}
