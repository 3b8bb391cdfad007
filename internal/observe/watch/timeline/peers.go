package timeline

import (
	"cmp"
	"net"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
)

// usualPorts name what listens on them.
var usualPorts = map[string]string{
	"1433": "mssql", "3306": "mariadb", "5432": "postgres", "6379": "redis", "9200": "elasticsearch", "11211": "memcached", "27017": "mongodb",
}

type peers struct{ known []Peer }

// A Peer is a host that requests call over sockets.
type Peer struct {
	Address string
	// Calls counts those that went through no pool that the probe can see, and Queued
	// those that waited for another request's call to end.
	Calls, Queued int

	name string
}

func (p *peers) namePeers(addresses []string) {
	for _, address := range addresses[min(len(p.known), len(addresses)):] {
		address = format.Cell(strings.ToValidUTF8(address[:min(len(address), 100)], ""))
		host, port := address, ""
		if colon := strings.LastIndexByte(address, ':'); colon >= 0 {
			host, port = address[:colon], address[colon+1:]
		}
		if host == "localhost" || net.ParseIP(host) != nil {
			host = "port " + port
		}
		p.known = append(p.known, Peer{Address: address, name: cmp.Or(usualPorts[port], host)})
	}
}

// peer is the one with that number, or a blank.
func (p *peers) peer(number int) *Peer {
	if number == 0 {
		return new(Peer)
	}
	return &p.known[number-1]
}

// Unpooled lists the peers that were called through no pool that the probe can see.
func (p *peers) Unpooled() (unpooled []Peer) {
	for _, peer := range p.known {
		if peer.Calls+peer.Queued > 0 {
			unpooled = append(unpooled, peer)
		}
	}
	return unpooled
}
