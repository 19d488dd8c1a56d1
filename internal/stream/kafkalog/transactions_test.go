package kafkalog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

// transactor writes to one partition in transactions, as Kafka Streams does.
type transactor struct {
	t        *testing.T
	log      *Log
	id       string
	session  *kafka.ProducerSession
	sequence int
}

var firstPartition = stream.Partition{Topic: logtest.Topic}

func newTransactor(t *testing.T, log *Log, id string) *transactor {
	t.Helper()
	x := &transactor{t: t, log: log, id: log.qualify(id)}
	x.must(func() error {
		response, err := log.client.InitProducerID(t.Context(), &kafka.InitProducerIDRequest{
			TransactionalID: x.id, TransactionTimeoutMs: 600_000, ProducerID: -1, ProducerEpoch: -1,
		})
		if err != nil {
			return err
		}
		x.session = response.Producer
		return response.Error
	})
	return x
}

// must waits while the last transaction is still being closed.
func (x *transactor) must(request func() error) {
	x.t.Helper()
	logtest.Must(x.t, x.log.retryFor(x.t.Context(), 4*patience, func() error {
		err := request()
		if errors.Is(err, kafka.ConcurrentTransactions) {
			return errors.New(err.Error())
		}
		return err
	}))
}

func (x *transactor) write(value string) {
	x.t.Helper()
	ctx, name := x.t.Context(), x.log.qualify(logtest.Topic)
	x.must(func() error {
		added, err := x.log.client.AddPartitionsToTxn(ctx, &kafka.AddPartitionsToTxnRequest{
			TransactionalID: x.id, ProducerID: x.session.ProducerID, ProducerEpoch: x.session.ProducerEpoch,
			Topics: map[string][]kafka.AddPartitionToTxn{name: {{Partition: 0}}},
		})
		if err != nil {
			return err
		}
		return added.Topics[name][0].Error
	})

	// kafka-go cannot put a producer in a batch. The positions are those of Kafka's record batch format.
	var buffer bytes.Buffer
	set := protocol.RecordSet{Version: 2, Attributes: protocol.Transactional, Records: encode(logtest.Keyed("k", value))}
	_, err := set.WriteTo(&buffer)
	logtest.Must(x.t, err)
	batch := buffer.Bytes()[4:]
	binary.BigEndian.PutUint64(batch[43:], uint64(x.session.ProducerID))
	binary.BigEndian.PutUint16(batch[51:], uint16(x.session.ProducerEpoch))
	binary.BigEndian.PutUint32(batch[53:], uint32(x.sequence))
	binary.BigEndian.PutUint32(batch[17:], crc32.Checksum(batch[21:], crc32.MakeTable(crc32.Castagnoli)))
	x.sequence++
	x.must(func() error {
		response, err := x.log.client.RawProduce(ctx, &kafka.RawProduceRequest{
			Topic: name, RequiredAcks: kafka.RequireAll, TransactionalID: x.id,
			RawRecords: protocol.RawRecordSet{Reader: bytes.NewReader(buffer.Bytes())},
		})
		if err != nil {
			return err
		}
		return response.Error
	})
}

func (x *transactor) end(commit bool) {
	x.t.Helper()
	x.must(func() error {
		ended, err := x.log.client.EndTxn(x.t.Context(), &kafka.EndTxnRequest{
			TransactionalID: x.id, ProducerID: x.session.ProducerID, ProducerEpoch: x.session.ProducerEpoch, Committed: commit,
		})
		if err != nil {
			return err
		}
		return ended.Error
	})
}

// readRange reads the first partition from one offset until it has passed another.
func readRange(t *testing.T, log *Log, from, to int64) (records []stream.Record) {
	t.Helper()
	for from < to {
		batch, err := log.Read(t.Context(), firstPartition, from)
		logtest.Must(t, err)
		records, from = append(records, batch.Records...), batch.Next
	}
	return records
}

func onePartition(t *testing.T) *Log {
	t.Helper()
	cfg := config(t)
	cfg.Layout.Partitions = 1
	return open(t, cfg)
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	log := onePartition(t)
	a, b := newTransactor(t, log, "a"), newTransactor(t, log, "b")
	logtest.Must(t, log.Append(t.Context(), logtest.Keyed("k", "before")))
	a.write("aborted")
	b.write("committed")
	logtest.Must(t, log.Append(t.Context(), logtest.Keyed("k", "between")))
	a.write("aborted too")

	batch, err := log.Read(t.Context(), firstPartition, 0)
	logtest.Must(t, err)
	logtest.Same(t, batch.Records, logtest.Keyed("k", "before"))
	ends, err := log.Ends(t.Context(), logtest.Topic)
	logtest.Must(t, err)
	if batch.End != 1 || ends[0] != 5 {
		t.Errorf("with open transactions, a batch ends at %d and the partition at %d, want 1 and 5", batch.End, ends[0])
	}

	a.end(false)
	b.end(true)
	a.write("second try")
	a.end(true)
	b.write("aborted last")
	b.end(false)
	const end = 11 // seven records and four markers
	logtest.Same(t, readRange(t, log, 0, end), logtest.Keyed("k", "before", "committed", "between", "second try"))
	logtest.Same(t, readRange(t, log, 4, end), logtest.Keyed("k", "second try"))
	logtest.Same(t, readRange(t, log, end-1, end), nil)
}
