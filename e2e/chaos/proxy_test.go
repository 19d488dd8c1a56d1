//go:build linux

package chaos

import (
	"bytes"
	"encoding/binary"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy carries every connection to one service. It can cut them all, and can
// catch a write on its way.
type proxy struct {
	// addrs has one for each node of the service.
	addrs []string
	// isWrite is asked of each piece that a client sends.
	isWrite func([]byte) bool
	trap    atomic.Pointer[trap]

	mu      sync.Mutex
	targets []string // nil refuses connections
	links   map[*link]bool
}

// link is one connection through a proxy.
type link struct {
	node           int
	client, server net.Conn
	// answers is locked while the service's answers are kept from the client.
	answers sync.Mutex
}

// trap catches the next write of a chosen process.
type trap struct {
	// sender finds which of the chosen processes has this end of a connection, if any.
	sender func(net.Addr) *process
	// deliver lets the write reach the service, so that only its answer is held.
	deliver bool
	caught  chan *write
}

// write is a request that its sender is still waiting on.
type write struct {
	sender *process
	link   *link
	// release lets the request, or its answer, go on.
	release func()
}

// lose drops whatever of the write is held.
func (w *write) lose() {
	w.link.close()
	w.release()
}

func newProxy(t *testing.T, nodes int, isWrite func([]byte) bool) *proxy {
	p := &proxy{isWrite: isWrite, links: map[*link]bool{}}
	for node := range nodes {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		p.addrs = append(p.addrs, listener.Addr().String())
		t.Cleanup(func() { _ = listener.Close(); p.cut() })
		go func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return
				}
				go p.carry(node, client)
			}
		}()
	}
	return p
}

// isKafkaWrite knows the head of a Produce or OffsetCommit request of Scoreline's.
func isKafkaWrite(piece []byte) bool {
	const produce, offsetCommit, keyAt, clientAt = 0, 8, 4, 14
	if len(piece) < clientAt || !bytes.HasPrefix(piece[clientAt:], []byte("scoreline")) {
		return false
	}
	key := binary.BigEndian.Uint16(piece[keyAt:])
	return key == produce || key == offsetCommit
}

func isInsert(piece []byte) bool { return bytes.Contains(piece, []byte("INSERT")) }

// connect sends new connections to the nodes at these targets.
func (p *proxy) connect(targets ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.targets = targets
}

// cut ends every connection and refuses new ones. It returns the targets to connect again.
func (p *proxy) cut() (targets []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
	targets, p.targets = p.targets, nil
	return targets
}

func (p *proxy) open(node int, client net.Conn) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.targets == nil {
		return nil
	}
	server, err := net.Dial("tcp", p.targets[node])
	if err != nil {
		return nil
	}
	l := &link{node: node, client: client, server: server}
	p.links[l] = true
	return l
}

func (p *proxy) carry(node int, client net.Conn) {
	l := p.open(node, client)
	if l == nil {
		_ = client.Close()
		return
	}
	go l.pump(l.server, l.client, func([]byte) {
		l.answers.Lock()
		defer l.answers.Unlock()
	})
	l.pump(l.client, l.server, func(piece []byte) { p.inspect(l, piece) })
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// inspect springs the trap, if this piece is what it waits for.
func (p *proxy) inspect(l *link, piece []byte) {
	armed := p.trap.Load()
	if armed == nil || !p.isWrite(piece) {
		return
	}
	sender := armed.sender(l.client.RemoteAddr())
	if sender == nil || !p.trap.CompareAndSwap(armed, nil) {
		return
	}
	l.answers.Lock()
	armed.caught <- &write{sender, l, sync.OnceFunc(l.answers.Unlock)}
	if !armed.deliver {
		l.answers.Lock() // until the release
		defer l.answers.Unlock()
	}
}

// pump copies one way, and calls before ahead of each piece.
func (l *link) pump(from, to net.Conn, before func([]byte)) {
	defer l.close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		before(buffer[:n])
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}
