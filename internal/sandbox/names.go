package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// describeNames writes the files of /etc that name the payload's user and machine. Ours come first,
// so they win over an image's. No user of the host's is named.
func (v *view) describeNames(l *launch, spec Spec, uid, gid int) error {
	users := fmt.Sprintf("sandbox:x:%d:%d::%s:/bin/sh\n", uid, gid, cmp.Or(spec.Home, "/tmp"))
	groups := fmt.Sprintf("sandbox:x:%d:\n", gid)
	hosts := "127.0.0.1 localhost sandbox\n::1 localhost\n"
	if spec.Network {
		known, _ := os.ReadFile("/etc/hosts") // a host need not have one
		hosts += string(known)
	}
	for _, file := range [][2]string{
		{"/etc/passwd", users + cmp.Or(imageText(spec.rootFS, "etc/passwd"), "root:x:0:0::/:/bin/sh\n")},
		{"/etc/group", groups + cmp.Or(imageText(spec.rootFS, "etc/group"), "root:x:0:\n")},
		{"/etc/hosts", hosts},
	} {
		f, err := sealedCopy(strings.NewReader(file[1]))
		if err != nil {
			return err
		}
		if spec.rootFS == "" {
			v.copy(l.hand(f), file[0])
		} else {
			v.place(file[0], "--perms", "0644", "--ro-bind-data", strconv.Itoa(l.hand(f)))
		}
	}
	return nil
}

// imageText returns nothing unless the file lies in the image at root.
func imageText(root, name string) string {
	const mostBytes = 1 << 20
	image, err := os.OpenRoot(root)
	if err != nil {
		return ""
	}
	defer image.Close()
	f, err := image.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, mostBytes))
	return string(text)
}
