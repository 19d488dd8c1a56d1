package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/stream/kafkalog"
)

// environment names, for each global flag, the variables that stand in for it.
var environment = map[string][]string{
	"data":          {"SCORELINE_DATA", "RESOURCES_PATH"},
	"kafka":         {"SCORELINE_KAFKA"},
	"kafka-session": {"SCORELINE_KAFKA_SESSION"},
	"prefix":        {"SCORELINE_PREFIX"},
	"clickhouse":    {"SCORELINE_CLICKHOUSE"},
	"blobs":         {"SCORELINE_BLOBS"},
	"kafka-tls":     {"SCORELINE_KAFKA_TLS"},
	"kafka-ca":      {"SCORELINE_KAFKA_CA"},
	"kafka-cert":    {"SCORELINE_KAFKA_CERT"},
	"kafka-key":     {"SCORELINE_KAFKA_KEY"},
	"kafka-sasl":    {"SCORELINE_KAFKA_SASL"},
	"kafka-user":    {"SCORELINE_KAFKA_USER"},
	"clickhouse-ca": {"SCORELINE_CLICKHOUSE_CA"},
	"partitions":    {"SCORELINE_PARTITIONS"},
	"replication":   {"SCORELINE_REPLICATION"},
	"only-wait":     {"SCORELINE_ONLY_WAIT"},
	"workers":       {"SCORELINE_WORKERS", "MAX_CHILD_TASK_THREADS", "MAX_THREADS"},
}

var formats = []report.Format{report.Text, report.CSV, report.JSON, report.Parquet}

// globalFlags declares the flags that every command takes, and returns the step
// that checks them.
func (a *app) globalFlags(root *cobra.Command) func(*cobra.Command, []string) error {
	flags := root.PersistentFlags()
	flags.StringVar(&a.Config.Data, "data", deployment.DefaultData, "`folder` of the local topics, ClickHouse and blobs")
	kafka := flags.String("kafka", "", "keep the topics on these brokers, as `host:port,...`")
	flags.DurationVar(&a.Config.KafkaSession, "kafka-session", kafkalog.DefaultSession, "how long a dead or frozen process keeps its partitions, as a `time`")
	flags.StringVar(&a.Config.Prefix, "prefix", deployment.DefaultPrefix, "`name` of the database, and prefix of topics and groups")
	flags.StringVar(&a.Config.ClickHouse, "clickhouse", "", "`DSN` of a server to use in place of the embedded one")
	flags.StringVar(&a.Config.Blobs, "blobs", "", "keep files in this folder or s3://bucket/prefix `URL`")
	flags.StringVar((*string)(&a.Format), "format", string(report.Text), "print as `table|csv|json`; results and sql also take parquet")
	flags.IntVar(&a.Config.Workers, "workers", runtime.GOMAXPROCS(0), "parallel evaluations")
	flags.BoolVar(&a.Config.Unconfined, "no-sandbox", false, "run submitted code with no sandbox, as yourself")
	a.clusterFlags(flags)
	for name, variables := range environment {
		flags.Lookup(name).Usage += " [$" + variables[0] + "]"
	}
	return func(cmd *cobra.Command, _ []string) error {
		for name, variables := range environment {
			for _, variable := range variables {
				if value := os.Getenv(variable); value != "" && !flags.Changed(name) {
					if err := flags.Set(name, value); err != nil {
						return fmt.Errorf("%s: %w", variable, err)
					}
				}
			}
		}
		a.Config.Kafka = strings.FieldsFunc(*kafka, func(r rune) bool { return r == ',' || r == ' ' })
		a.Config.KafkaSecurity.Password = os.Getenv(kafkalog.PasswordVariable)
		a.Config.Progress = a.Stderr
		a.tracks.Equip(cmd.Context(), &a.Config)
		err := cmp.Or(cmd.ValidateRequiredFlags(), a.settle(), a.settleOutput(cmd))
		a.started = err == nil
		return err
	}
}

func (a *app) clusterFlags(flags *pflag.FlagSet) {
	security := &a.Config.KafkaSecurity
	flags.BoolVar(&security.TLS, "kafka-tls", false, "reach the brokers over TLS")
	flags.StringVar(&security.CA, "kafka-ca", "", "use TLS, and trust only the authorities in this PEM `file`")
	flags.StringVar(&security.Cert, "kafka-cert", "", "use TLS, with the client certificate in this PEM `file`")
	flags.StringVar(&security.Key, "kafka-key", "", "PEM `file` of that certificate's key")
	flags.StringVar(&security.SASL, "kafka-sasl", "", "sign in with `plain|scram-sha-256|scram-sha-512`")
	flags.StringVar(&security.User, "kafka-user", "", "`name` to sign in with; the password is in $"+kafkalog.PasswordVariable)
	flags.StringVar(&a.Config.ClickHouseCA, "clickhouse-ca", "", "use TLS, and trust only the authorities in this PEM `file`")
	flags.IntVar(&a.Config.Layout.Partitions, "partitions", 0, "partitions of each new Kafka topic (default 4)")
	flags.IntVar(&a.Config.Layout.Replication, "replication", 0, "replicas of each new Kafka topic (default: one for each broker, up to 3)")
	flags.BoolVar(&a.Config.OnlyWait, "only-wait", false, "on Kafka, publish and wait for servers, and never run a stage here")
}

func (a *app) settle() (err error) {
	a.Format = report.Format(strings.ToLower(string(a.Format)))
	if !slices.Contains(formats, a.Format) {
		return fmt.Errorf("--format must be table, csv, json or parquet, not %q", a.Format)
	}
	if a.Config.Workers < 1 {
		return fmt.Errorf("--workers must be at least 1, not %d", a.Config.Workers)
	}
	if a.Config.Logger, err = newLogger(a.Stderr, os.Getenv("LOG_LEVEL")); err != nil {
		return err
	}
	return a.Config.Check()
}

// newLogger also knows Python's names for the levels.
func newLogger(w io.Writer, name string) (*zap.Logger, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	level, err := zapcore.ParseLevel(cmp.Or(map[string]string{"": "warn", "warning": "warn", "critical": "fatal"}[name], name))
	if err != nil {
		return nil, fmt.Errorf("LOG_LEVEL must be debug, info, warn or error, not %q", name)
	}
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(w)), level)), nil
}

// shortenHelp lists the flags of a cluster in the program's own help and for the commands that set one up, not under every command.
func shortenHelp(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		short := cmd != root && cmd.Name() != "serve" && cmd.Name() != "doctor"
		root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
			flag.Hidden = short && (strings.HasPrefix(flag.Name, "kafka-") || slices.Contains([]string{"clickhouse-ca", "partitions", "replication"}, flag.Name))
		})
		if help(cmd, args); short {
			cmd.Println("\n`scoreline --help` also lists the flags for a cluster's security and topics.")
		}
	})
}
