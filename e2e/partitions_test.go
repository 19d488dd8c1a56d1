package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/scoreline/scoreline/internal/testkit/kafkatest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func TestPartitionsAddedBesideAServer(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "kcat")
	broker, prefix := kafkatest.Broker(t), kafkatest.Prefix(t)
	s := newSite(t).with("SCORELINE_KAFKA="+broker, "SCORELINE_PREFIX="+prefix)
	srv := s.serve("--partitions", "1")
	var request kafka.CreatePartitionsRequest
	for _, topic := range []string{"audit", "submissions", "facts", "jobs", "results"} {
		request.Topics = append(request.Topics, kafka.TopicPartitionsConfig{Name: prefix + "." + topic, Count: 3})
	}
	admin := kafka.Client{Addr: kafka.TCP(broker), Transport: &kafka.Transport{Context: t.Context()}}
	response, err := admin.CreatePartitions(t.Context(), &request)
	check(t, err)
	for _, err := range response.Errors {
		check(t, err)
	}
	produce := func(topic, file string) {
		eventually(t, "kcat writes to a new partition of "+topic, func() bool {
			return exec.CommandContext(t.Context(), "kcat", "-P", "-b", broker, "-t", prefix+"."+topic, "-p", "2", "-l", file).Run() == nil
		})
	}

	round := filepath.Join(auditCases, "round-1")
	produce("audit", filepath.Join(round, "audit.jsonl"))
	wantRows(t, s.rows("score", "audit", "--contest", "round-1", "--verdicts", filepath.Join(round, "verdicts.csv")), expected(t, "round-1"))
	srv.until("/ready", `"ready":true`)

	produce("facts", write(t, t.TempDir(), "stray", "stray\n"))
	wantText(t, srv.until("/ready", `"ready":false`), "kafka-delete-records.sh")
	wantText(t, s.exits(1, "doctor").stdout, "kafka-delete-records.sh")
}
