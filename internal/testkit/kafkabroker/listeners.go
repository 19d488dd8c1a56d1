package kafkabroker

import (
	"context"
	"fmt"
	"maps"
	"net"
	"strconv"
	"strings"
)

// The listeners that every broker has.
const (
	clients    = "PLAINTEXT"
	controller = "CONTROLLER"
)

// listen picks a distinct free loopback address for each listener, and returns
// them by name, with the lines of server.properties that open them.
func (c Config) listen() (addrs map[string]string, settings string, err error) {
	protocols := map[string]string{clients: "PLAINTEXT", controller: "PLAINTEXT"}
	maps.Copy(protocols, c.Listeners)
	addrs = map[string]string{}
	var listeners, mapping []string
	for name, protocol := range protocols {
		port := map[string]int{clients: c.Port}[name]
		held, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err != nil {
			return nil, "", err
		}
		defer held.Close()
		addrs[name] = held.Addr().String()
		listeners, mapping = append(listeners, name+"://"+addrs[name]), append(mapping, name+":"+protocol)
	}
	return addrs, fmt.Sprintf("listeners=%s\nlistener.security.protocol.map=%s\ncontroller.quorum.voters=1@%s\n",
		strings.Join(listeners, ","), strings.Join(mapping, ","), addrs[controller]), nil
}
