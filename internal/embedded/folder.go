package embedded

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

// What the engine's folder holds. All but the store is made anew by each
// start, so no state that a crash leaves it in matters.
const (
	storeDir     = "store"
	configFile   = "config.xml"
	usersFile    = "users.xml"
	endpointFile = "endpoint.json"
	guestsFile   = "guests.lock"
)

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

// configure writes the settings for one run of the engine. The passwords are
// new each time, so one that reached a stranger on our port opens nothing.
func configure(dir string, port int) (Endpoint, error) {
	writer, reader := rand.Text(), rand.Text()
	users := strings.NewReplacer("WRITER_PASSWORD", writer, "READER_PASSWORD", reader).Replace(usersXML)
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, configFile), []byte(configXML), 0o600),
		os.WriteFile(filepath.Join(dir, usersFile), []byte(users), 0o600),
	)
	return Endpoint{Writer: dsn(writerUser, writer, port), Reader: dsn(readerUser, reader, port)}, err
}

func dsn(user, password string, port int) string {
	u := url.URL{
		Scheme: "http",
		User:   url.UserPassword(user, password),
		Host:   net.JoinHostPort(loopback, strconv.Itoa(port)),
	}
	return u.String()
}
