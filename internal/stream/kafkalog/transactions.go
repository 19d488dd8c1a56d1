package kafkalog

import (
	"cmp"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"
)

// aborts tells which batches of one fetch to pass over. A broker holds back open
// transactions, but sends aborted ones, with a list of where each began.
type aborts struct {
	ahead []fetch.ResponseTransaction
	// within has the producers whose aborted transaction has begun and not ended.
	within map[int64]bool
}

func newAborts(listed []fetch.ResponseTransaction) *aborts {
	slices.SortFunc(listed, func(a, b fetch.ResponseTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return &aborts{ahead: listed, within: map[int64]bool{}}
}

// hides must be given every batch, in order.
func (a *aborts) hides(records kafka.RecordReader) bool {
	switch batch := records.(type) {
	case *protocol.ControlBatch:
		a.advance(batch.BaseOffset)
		delete(a.within, batch.ProducerID)
		return true
	case *protocol.RecordBatch:
		a.advance(batch.BaseOffset)
		return batch.Attributes.Transactional() && a.within[batch.ProducerID]
	}
	return false
}

func (a *aborts) advance(offset int64) {
	for len(a.ahead) > 0 && a.ahead[0].FirstOffset <= offset {
		a.within[a.ahead[0].ProducerID] = true
		a.ahead = a.ahead[1:]
	}
}
