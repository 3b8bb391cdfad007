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
	all      []*peer
	bySource map[int64]*peer
}

// A peer is a host that requests call over sockets.
type peer struct{ address, name string }

func (p *peers) name(f *probe.Peer) {
	address := format.Cell(strings.ToValidUTF8(f.Address[:min(len(f.Address), 100)], ""))
	if len(p.bySource) == maxSources {
		clear(p.bySource)
	}
	if i := slices.IndexFunc(p.all, func(known *peer) bool { return known.address == address }); i >= 0 {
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
	added := &peer{address: address, name: cmp.Or(usualPorts[port], host)}
	p.all, p.bySource[f.Source] = append(p.all, added), added
}

// of is a socket's peer, or a blank.
func (p *peers) of(source int64) *peer {
	if known := p.bySource[source]; known != nil {
		return known
	}
	return new(peer)
}
