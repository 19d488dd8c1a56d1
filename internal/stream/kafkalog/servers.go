package kafkalog

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/describegroups"
)

// serverID is the client id by which a server is known in its groups.
const serverID = "scoreline-serve"

// Served reports whether a group has a member that was opened with Config.Server.
// One that was killed counts until its session times out.
func (l *Log) Served(ctx context.Context, group string) (served bool, err error) {
	err = l.retry(ctx, func() error {
		// The Client's own method fails on members whose metadata it cannot decode.
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		answer, err := l.transport.RoundTrip(ctx, l.client.Addr, &describegroups.Request{Groups: []string{l.qualify(group)}})
		response, ok := answer.(*describegroups.Response)
		if err != nil || !ok {
			return err
		}
		for _, described := range response.Groups {
			if code := kafka.Error(described.ErrorCode); code != 0 && code != kafka.GroupIdNotFound {
				return code
			}
			for _, member := range described.Members {
				served = served || member.ClientID == serverID
			}
		}
		return nil
	})
	if err != nil {
		return false, fmt.Errorf("list the members of group %s: %w", l.qualify(group), err)
	}
	return served, nil
}
