package timeline

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// usualPorts name what listens on them.
var usualPorts = map[string]string{
	"1433": "mssql", "3306": "mariadb", "5432": "postgres", "6379": "redis", "9200": "elasticsearch", "11211": "memcached", "27017": "mongodb",
}

const maxPeers = 256

type peers struct {
	all      []*Peer
	bySource map[int64]*Peer
}

// A Peer is a host that requests call over sockets.
type Peer struct {
	Address string
	// Calls counts those that went through no pool that the probe can see, and Queued
	// those that waited for another request's call to end.
	Calls, Queued int

	name string
}

func (p *peers) name(f *probe.Peer) {
	address := format.Cell(strings.ToValidUTF8(f.Address[:min(len(f.Address), 100)], ""))
	if len(p.bySource) == maxSources {
		clear(p.bySource)
	}
	if i := slices.IndexFunc(p.all, func(peer *Peer) bool { return peer.Address == address }); i >= 0 {
		p.bySource[f.Source] = p.all[i]
		return
	}
	if len(p.all) == maxPeers {
		return
	}
	host, port := address, ""
	if colon := strings.LastIndexByte(address, ':'); colon >= 0 {
		host, port = address[:colon], address[colon+1:]
	}
	if host == "localhost" || net.ParseIP(host) != nil {
		host = "port " + port
	}
	peer := &Peer{Address: address, name: cmp.Or(usualPorts[port], host)}
	p.all, p.bySource[f.Source] = append(p.all, peer), peer
}

// of is a socket's peer, or a blank.
func (p *peers) of(source int64) *Peer {
	if peer := p.bySource[source]; peer != nil {
		return peer
	}
	return new(Peer)
}

// Unpooled lists the peers that were called through no pool that the probe can see.
func (t *Timeline) Unpooled() (unpooled []Peer) {
	for _, peer := range t.peers.all {
		if peer.Calls+peer.Queued > 0 {
			unpooled = append(unpooled, *peer)
		}
	}
	return unpooled
}
