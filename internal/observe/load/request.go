package load

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// A Request is one kind that is sent.
type Request struct {
	Name  string // is fit to be shared, and several may have the same
	Share float64

	method, path string // for finding its route; a value that is drawn is a "\x00"
	port         int    // or 0 for the service's first
	isTLS        bool
	head         template // up to the last of its own headers
	hasHost      bool
	body         template
}

// Route is the one of a service's that the request is for, or else its own name.
func (r *Request) Route(names []string) string {
	return cmp.Or(routes.Match(names, r.method, r.path), r.Name)
}

// appendTo writes it as HTTP/1.1.
func (r *Request) appendTo(to []byte, port int, random *rand.Rand) []byte {
	to = r.head.fill(to, random)
	if !r.hasHost {
		to = append(strconv.AppendInt(append(to, "Host: localhost:"...), int64(port), 10), "\r\n"...)
	}
	if r.body == nil && (r.method == "GET" || r.method == "HEAD") {
		return append(to, "\r\n"...)
	}
	body := r.body.fill(nil, random)
	return append(fmt.Appendf(to, "Content-Length: %d\r\n\r\n", len(body)), body...)
}

// framing are the headers that the sender sees to itself.
var framing = []string{"content-length", "transfer-encoding", "expect", "upgrade"}

// Seen is a GET request that a service has answered, to be repeated. headers are names and values in turn.
// It reports false for one that could not be sent as it is.
func Seen(target string, headers []string, port int, routeNames []string) (r Request, ok bool) {
	r = Request{Share: 1, method: "GET", port: port, Name: routes.Other}
	r.path, _, _ = strings.Cut(target, "?")
	r.Name = r.Route(routeNames)
	head := "GET " + escapeTarget(target) + " HTTP/1.1\r\n"
	for pair := range slices.Chunk(headers[:len(headers)&^1], 2) {
		// A condition would be answered with no work.
		if name := strings.ToLower(pair[0]); !slices.Contains(framing, name) && !strings.HasPrefix(name, "if-") && name != "connection" {
			head += pair[0] + ": " + pair[1] + "\r\n"
			r.hasHost = r.hasHost || name == "host"
		}
	}
	r.head.addLiteral(head)
	return r, strings.HasPrefix(target, "/") && !strings.ContainsAny(strings.Join(headers, ""), "\r\n")
}

var notInTarget = regexp.MustCompile(`[^!-~]|["<>]`)

func escapeTarget(text string) string { return notInTarget.ReplaceAllStringFunc(text, url.PathEscape) }

func (d *draft) compile(vars *variables) (Request, error) {
	r := Request{Share: d.share, method: d.method}
	address, err := vars.expand(d.start)
	if err != nil {
		return r, err
	}
	target, hasHost, err := r.locate(strings.TrimSpace(address))
	if err != nil {
		return r, d.start.errorf("%w", err)
	}
	target, _, _ = strings.Cut(target, "#")
	r.path, _, _ = strings.Cut(reference.ReplaceAllString(target, "\x00"), "?")
	// A value from the environment may be a secret, so the name has none.
	r.Name = routes.OfURL(r.method, strings.ReplaceAll(vars.hidden(r.path), "\x00", "0"))
	r.head.addLiteral(r.method + " ")
	r.head.add(target, escapeTarget)
	r.head.addLiteral(" HTTP/1.1\r\n")

	contentType := ""
	for _, l := range d.headers {
		text, err := vars.expand(l)
		if err != nil {
			return r, err
		}
		name, value, _ := strings.Cut(text, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch lower := strings.ToLower(name); {
		case strings.ContainsAny(value, "\r\n"):
			return r, l.errorf("the value of %s has a line break in it", name)
		case slices.Contains(framing, lower):
			continue
		case lower == "x-request-type":
			return r, l.errorf("write a GraphQL request as JSON, like {\"query\": \"…\"}, with Content-Type: application/json")
		case lower == "host" && !hasHost: // it then says where to send it
			if _, _, err := r.locate(value); err != nil {
				return r, l.errorf("%w", err)
			}
			r.hasHost = true
		case lower == "host":
			r.hasHost = true
		case lower == "content-type":
			contentType = strings.ToLower(value)
		case lower == "authorization":
			value = encodeBasic(value)
		}
		r.head.add(name+": "+value+"\r\n", verbatim)
	}
	return r, r.addBody(d.body, contentType, vars)
}

var authority = regexp.MustCompile(`(?i)^(?:(https?)://)?([^/?#]*)(.*)`)

// locate takes the port from a URL, and returns its path and its query. It refuses any host but this machine.
func (r *Request) locate(address string) (target string, hasHost bool, err error) {
	parts := authority.FindStringSubmatch(address)
	target = "/" + strings.TrimPrefix(parts[3], "/")
	if parts[2] == "" {
		return target, false, nil
	}
	u, err := url.Parse("http://" + parts[2])
	if err != nil || u.User != nil || !isLoopback(u.Hostname()) {
		host := parts[2][strings.LastIndex(parts[2], "@")+1:]
		return "", false, fmt.Errorf("%s is not allowed: load goes only to the watched process, so write a path like /items, or use localhost with no user", input.Quote(host))
	}
	r.port, _ = strconv.Atoi(u.Port()) // none is 0
	r.isTLS = r.isTLS || strings.EqualFold(parts[1], "https")
	return target, true, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

var plainBasic = regexp.MustCompile(`(?i)^Basic\s+([^\s:]+)[\s:]\s*(.*)`)

// encodeBasic takes a user and a password as editors do, unless they are encoded already.
func encodeBasic(value string) string {
	if parts := plainBasic.FindStringSubmatch(value); parts != nil {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(parts[1]+":"+parts[2]))
	}
	return value
}

func (r *Request) addBody(lines []line, contentType string, vars *variables) error {
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1].text) == "" {
		lines = lines[:len(lines)-1]
	}
	isForm, newline := strings.Contains(contentType, "x-www-form-urlencoded"), "\n"
	if strings.HasPrefix(contentType, "multipart/") {
		newline = "\r\n"
	}
	for i, l := range lines {
		if i == len(lines)-1 {
			l.text = strings.TrimRight(l.text, " \t")
		}
		text, err := vars.expand(l)
		if err != nil {
			return err
		}
		if isForm {
			text = strings.TrimSpace(text)
		} else if i > 0 {
			r.body.addLiteral(newline)
		}
		path, isFile := strings.CutPrefix(text, "< ")
		if !isFile {
			r.body.add(text, verbatim)
			continue
		}
		if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
			path = filepath.Join(vars.folder, path)
		}
		data, err := readBytes(path)
		if err != nil {
			return l.errorf("%w", err)
		}
		r.body.addLiteral(string(data))
	}
	return nil
}
