package clickhouse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/scoreline/scoreline/internal/stream/tlsconf"
)

// ClickHouse's codes for a refused sign-in.
const (
	requiredPassword     = 194
	authenticationFailed = 516
)

// errDSN quotes nothing, since any part of a malformed DSN may be the password.
var errDSN = errors.New("the ClickHouse DSN must look like clickhouse://user:password@host:9000 or http://host:8123, " +
	"with any @ / ? # or % in the password percent-encoded")

// options reads a DSN. An https scheme or a file of authorities turns TLS on.
func (c Config) options(dsn string) (*ch.Options, error) {
	address, err := url.Parse(dsn)
	if err != nil || address.Host == "" || strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
		return nil, errDSN
	}
	if query := address.Query(); address.Scheme == "https" && !query.Has("secure") {
		query.Set("secure", "true")
		address.RawQuery = query.Encode()
		dsn = address.String()
	}
	options, err := ch.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("the ClickHouse DSN: %w", err)
	}
	if c.CA == "" {
		return options, nil
	}
	if address.Scheme == "http" {
		return nil, errors.New("--clickhouse-ca needs TLS, and an http:// DSN has none; use https://")
	}
	options.TLS = cmp.Or(options.TLS, &tls.Config{})
	if options.TLS.RootCAs, err = tlsconf.Authorities(c.CA); err != nil {
		return nil, fmt.Errorf("--clickhouse-ca: %w", err)
	}
	return options, nil
}

func (c Config) connect(dsn, database string, settings ch.Settings) (driver.Conn, error) {
	options, err := c.options(dsn)
	if err != nil {
		return nil, err
	}
	options.Auth.Database = database
	// ClickHouse Cloud may send each request to another replica.
	settings["select_sequential_consistency"] = 1
	maps.Copy(settings, options.Settings)
	options.Settings = settings
	return ch.Open(options)
}

// Ping checks that the server answers and accepts the Writer's user.
func Ping(ctx context.Context, config Config) error {
	return config.explain(ctx, config.onServer(func(conn driver.Conn) error { return conn.Ping(ctx) }))
}

// onServer works on a connection that needs no database of ours to exist.
func (c Config) onServer(work func(driver.Conn) error) error {
	conn, err := c.connect(c.Writer, "", ch.Settings{})
	if err != nil {
		return err
	}
	return errors.Join(work(conn), conn.Close())
}

// prepareNative creates a missing database. The native protocol names it in its
// greeting, and a server ends a connection that names one it does not have.
func (c Config) prepareNative(ctx context.Context) error {
	if options, err := c.options(c.Writer); err != nil || options.Protocol != ch.Native {
		return err
	}
	return c.onServer(func(conn driver.Conn) error {
		// Asked first, since a user who only reads may not create even what exists.
		var exists uint8
		if err := conn.QueryRow(ctx, "EXISTS DATABASE `"+c.Database+"`").Scan(&exists); err != nil || exists == 1 {
			return err
		}
		return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+c.Database+"`")
	})
}

// explain names the setting that keeps the server out of reach, if one does.
func (c Config) explain(ctx context.Context, err error) error {
	options, malformed := c.options(c.Writer)
	if err == nil || malformed != nil || ctx.Err() != nil {
		return err
	}
	if refusal, answered := errors.AsType[*ch.Exception](err); answered {
		if refusal.Code == authenticationFailed || refusal.Code == requiredPassword {
			return fmt.Errorf("%s refused the user %q or the password; check the DSN",
				strings.Join(options.Addr, ","), cmp.Or(options.Auth.Username, "default"))
		}
		return err
	}
	advice := tlsconf.Advice{On: "add ?secure=true to the DSN", Off: "leave out secure=true and --clickhouse-ca", CA: "--clickhouse-ca"}
	if options.Protocol == ch.HTTP {
		advice.On, advice.Off = "start the DSN with https://", "start the DSN with http://"
	}
	for _, address := range options.Addr {
		if cause := tlsconf.Diagnose(ctx, address, options.TLS, advice); cause != "" {
			return fmt.Errorf("cannot use %s: %s", address, cause)
		}
	}
	return err
}
