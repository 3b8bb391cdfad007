package reqlog

import (
	"net"
	"regexp"
	"strings"
)

// namesNoHost matches what tells processes apart within a machine: a number, a UUID, a
// socket's path, or a prefix from pm2, syslog or pino-pretty.
var namesNoHost = regexp.MustCompile(`^(\d+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|unix:\S+|\d+\|\S+|\S+\[\d+\]:|\(\S*\d\):)$`).MatchString

// hostOf is the part of a process's name that says which machine it is on.
func hostOf(process string) (host string) {
	for word := range strings.FieldsSeq(process) {
		if namesNoHost(word) {
			continue
		}
		address := word[strings.LastIndexByte(word, '/')+1:] // it may be a URL
		if name, port, err := net.SplitHostPort(address); err == nil && port != "" {
			word = name
		}
		if word != "localhost" && !net.ParseIP(word).IsLoopback() {
			host += " " + word
		}
	}
	return host
}
