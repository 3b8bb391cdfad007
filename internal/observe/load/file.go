// Package load sends traffic to a watched service, from the .http files of editors' REST clients.
package load

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/input"
)

const (
	// maxBytes is the most of a file, and of a body. maxRequests is the most in all.
	maxBytes    = 16 << 20
	maxRequests = 200
)

// Read takes files, and requests like "GET /path".
func Read(sources []string) (all []Request, err error) {
	for _, source := range sources {
		name, text := source, ""
		if IsRequest(source) {
			name, text = "--load", source
		} else if text, err = readText(source); err != nil {
			return nil, err
		}
		requests, err := parse(name, text)
		if err != nil {
			return nil, err
		}
		all = append(all, requests...)
	}
	total := 0.0
	for _, r := range all {
		total += r.Share
	}
	switch {
	case len(all) > maxRequests:
		return nil, fmt.Errorf("--load: there are %d requests, and up to %d are allowed", len(all), maxRequests)
	case len(all) > 0 && total == 0:
		return nil, errors.New("--load: every @share is 0, so there is nothing to send")
	}
	return all, nil
}

// IsRequest tells a request from the name of a file.
func IsRequest(source string) bool {
	_, err := os.Stat(source)
	return err != nil && (requestLine.MatchString(strings.TrimSpace(source)) || strings.Contains(source, "://"))
}

func readBytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if len(data) > maxBytes {
		return nil, errors.New(path + ": it is too large; up to 16 MB is allowed")
	}
	return data, err
}

func readText(path string) (string, error) {
	data, err := readBytes(path)
	if errors.Is(err, os.ErrNotExist) {
		return "", errors.New(path + ": no such file; --load takes a .http file, or a request like 'GET /path'")
	} else if err != nil {
		return "", err
	}
	text, err := io.ReadAll(input.UnixLines(input.Decode(bytes.NewReader(data))))
	return string(text), err
}

var (
	requestLine = regexp.MustCompile(`(?i)^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|QUERY)\s+(\S.*)`)
	// A line that is only a URL is a GET.
	bareURL      = regexp.MustCompile(`(?i)^(/|https?://|\{\{|localhost\b|\d+\.\d+\.\d+\.\d+)`)
	version      = regexp.MustCompile(`(?i)\s+HTTP/[\d.]+$`)
	variableLine = regexp.MustCompile(`^@([^\s=]+)\s*=\s*(.*)`)
	shareLine    = regexp.MustCompile(`(?i)^(?:#+|//+)\s*@share\b[\s=:]*(.*)`)
	headerLine   = regexp.MustCompile("^([\\w!#$%&'*+.^`|~-]+)\\s*:\\s*(.*)")
	// handlerLine begins what an editor does with the response.
	handlerLine = regexp.MustCompile(`^(>\s*\{%|> \S|>>!? |<> )`)
)

// A line is one of a file's.
type line struct {
	file   string
	number int
	text   string
}

func (l line) errorf(format string, args ...any) error {
	if l.file == "--load" {
		return fmt.Errorf("--load: "+format, args...)
	}
	return fmt.Errorf("%s:%d: %w", l.file, l.number, fmt.Errorf(format, args...))
}

// A draft is a request as it is written.
type draft struct {
	start       line // its text is the URL
	method      string
	share       float64
	headers     []line
	body        []line
	inBody      bool
	isFollowing bool // what is left is about the response
}

// parse finds all the variables first, since one may be used above where it is set.
func parse(file, text string) (requests []Request, err error) {
	vars, drafts := &variables{folder: filepath.Dir(file), values: map[string]string{}}, []*draft{{share: 1}}
	for i, text := range strings.Split(text, "\n") {
		l, d, trimmed := line{file, i + 1, text}, drafts[len(drafts)-1], strings.TrimSpace(text)
		switch variable := variableLine.FindStringSubmatch(trimmed); {
		case strings.HasPrefix(trimmed, "###"):
			drafts = append(drafts, &draft{share: 1})
		case variable != nil && !d.hasBody():
			vars.values[variable[1]] = variable[2]
		default:
			if err := d.add(l); err != nil {
				return nil, err
			}
		}
	}
	for _, d := range drafts {
		if d.method == "" {
			continue
		}
		r, err := d.compile(vars)
		if err != nil {
			return nil, err
		}
		requests = append(requests, r)
	}
	if requests == nil {
		return nil, errors.New(file + ": it has no request; write one like: GET /path")
	}
	return requests, nil
}

func (d *draft) hasBody() bool { return len(d.body) > 0 }

func (d *draft) add(l line) error {
	text := strings.TrimSpace(l.text)
	isRequest := requestLine.MatchString(text) && bareURL.MatchString(requestLine.FindStringSubmatch(text)[2])
	switch share := shareLine.FindStringSubmatch(text); {
	case share != nil:
		return d.setShare(l, share[1])
	case d.isFollowing, strings.HasPrefix(text, "#"), strings.HasPrefix(text, "//"):
	case text == "" && !d.hasBody():
		d.inBody = d.method != ""
	case d.method == "":
		return d.begin(l, text)
	case isRequest:
		return l.errorf("another request begins here; put a line of ### before it")
	case handlerLine.MatchString(text):
		d.isFollowing = true
	case d.inBody:
		d.body = append(d.body, l)
	case d.headers == nil && strings.ContainsAny(text[:1], "?&/"):
		d.start.text += version.ReplaceAllString(text, "")
	case headerLine.MatchString(text):
		d.headers = append(d.headers, line{l.file, l.number, text})
	default:
		return l.errorf("%s begins no header; write Name: value, or leave an empty line before the body", firstWord(text))
	}
	return nil
}

func (d *draft) setShare(l line, text string) (err error) {
	const most = 1e6
	if d.share, err = strconv.ParseFloat(text, 64); err != nil || !(d.share >= 0 && d.share <= most) {
		return l.errorf("@share: %s is not allowed; write a number from 0 up, like 9 or 0.5", input.Quote(text))
	}
	return nil
}

func (d *draft) begin(l line, text string) error {
	parts := requestLine.FindStringSubmatch(text)
	if parts == nil && !bareURL.MatchString(text) {
		return l.errorf("%s begins no request; write one like GET /path, or begin a comment with #", firstWord(text))
	} else if parts == nil {
		parts = []string{text, "", text}
	}
	l.text = version.ReplaceAllString(parts[2], "")
	d.start, d.method = l, strings.ToUpper(cmp.Or(parts[1], "GET"))
	return nil
}

var wordEnd = regexp.MustCompile(`[\s:=?]`)

// firstWord is as much of a line as an error may quote, since the rest may be a credential.
func firstWord(text string) string { return input.Quote(wordEnd.Split(text, 2)[0]) }
