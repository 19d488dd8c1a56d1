package chdb

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// What the engine's folder holds. Each start rewrites the files named here, so
// it does not matter what state a crash left them in.
const (
	storeDir     = "store"
	configFile   = "config.xml"
	usersFile    = "users.xml"
	endpointFile = "endpoint.json"
	guestsFile   = "guests.lock"
	shadowFile   = storeDir + "/user_defined/function_file.sql"
)

// shadowSQL hides the scalar function file(), with which the library build lets
// any user read any file, whatever their grants. CREATE FUNCTION refuses a
// built-in name, but a definition found on disk takes precedence.
const shadowSQL = "CREATE FUNCTION file AS path -> throwIf(1, 'Not enough privileges: file() is not available')\n"

const (
	loopback   = "127.0.0.1"
	writerUser = "writer"
	readerUser = "reader"
)

var (
	//go:embed config.xml
	configXML string
	//go:embed users.xml
	usersXML string
)

// ErrDamaged is Start's answer when the engine ends for no reason that lies outside its folder.
var ErrDamaged = errors.New("its files may be damaged")

// Erase deletes every database of an engine that is not running.
func Erase(dir string) error { return os.RemoveAll(filepath.Join(dir, storeDir)) }

// configure writes the settings for one run of the engine. The passwords are
// new each time, so one that reached a stranger on our port opens nothing.
func configure(dir string, port int) (Endpoint, error) {
	writer, reader := rand.Text(), rand.Text()
	users := strings.NewReplacer("WRITER_PASSWORD", writer, "READER_PASSWORD", reader).Replace(usersXML)
	for name, content := range map[string]string{configFile: configXML, usersFile: users, shadowFile: shadowSQL} {
		if err := overwrite(filepath.Join(dir, name), content); err != nil {
			return Endpoint{}, err
		}
	}
	return Endpoint{Writer: dsn(writerUser, writer, port), Reader: dsn(readerUser, reader, port)}, nil
}

// overwrite writes a file for its owner's eyes only. It reuses the file's
// blocks, so that an engine which has run before also starts on a full disk.
func overwrite(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(content); err == nil {
		err = errors.Join(file.Truncate(int64(len(content))), file.Chmod(0o600))
	}
	return errors.Join(err, file.Close())
}

func dsn(user, password string, port int) string {
	u := url.URL{
		Scheme: "http",
		User:   url.UserPassword(user, password),
		Host:   net.JoinHostPort(loopback, strconv.Itoa(port)),
	}
	return u.String()
}
