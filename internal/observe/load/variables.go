package load

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/joho/godotenv"
)

// variables are those of one file.
type variables struct {
	folder  string
	values  map[string]string
	secrets []string // those that came from the environment
}

var reference = regexp.MustCompile(`\{\{\s*([^{}]*?)\s*\}\}`)

// expand replaces all that is the same for every request. It leaves what is drawn for each.
func (v *variables) expand(l line) (string, error) {
	const deepest = 10
	text := l.text
	for range deepest {
		var failure error
		next := reference.ReplaceAllStringFunc(text, func(whole string) string {
			value, err := v.value(whole)
			failure = cmp.Or(failure, err)
			return value
		})
		switch {
		case failure != nil:
			return "", l.errorf("%w", failure)
		case len(next) > maxBytes:
			return "", l.errorf("its variables make it longer than 16 MB")
		case next == text:
			return text, nil
		}
		text = next
	}
	return "", l.errorf("a variable here refers to itself")
}

func (v *variables) value(whole string) (string, error) {
	name := reference.FindStringSubmatch(whole)[1]
	if value, isSet := v.values[name]; isSet && value != whole {
		return value, nil
	}
	kind, argument, _ := strings.Cut(strings.Join(strings.Fields(strings.Replace(name, "$env.", "$processEnv ", 1)), " "), " ")
	switch {
	case kind == "$processEnv":
		if value, isSet := os.LookupEnv(argument); isSet {
			v.secrets = append(v.secrets, value)
			return value, nil
		}
		return "", fmt.Errorf("the environment variable %s is not set", argument)
	case kind == "$dotenv":
		path := filepath.Join(v.folder, ".env")
		values, _ := godotenv.Read(path) // one that cannot be read has none
		if value, isSet := values[argument]; isSet {
			v.secrets = append(v.secrets, value)
			return value, nil
		}
		return "", fmt.Errorf("%s is not set in %s", argument, path)
	case strings.HasPrefix(kind, "$"):
		_, err := drawing(name)
		return whole, err
	case strings.Contains(name, ".response."):
		return "", fmt.Errorf("%s needs another request's answer, which load does not wait for; pass the value as {{$processEnv NAME}}", whole)
	}
	return "", fmt.Errorf("%s is not set; add a line like @%s = value", whole, name)
}

// hidden is a path in which any segment with a value from the environment stands for one that is drawn.
func (v *variables) hidden(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if slices.ContainsFunc(v.secrets, func(secret string) bool {
			return segment != "" && secret != "" && (strings.Contains(segment, secret) || strings.Contains(secret, segment))
		}) {
			segments[i] = "\x00"
		}
	}
	return strings.Join(segments, "/")
}

// A draw adds a value to a request.
type draw func(to []byte, random *rand.Rand) []byte

var randomInt = regexp.MustCompile(`^\$(?:randomInt|random\.integer)(?:[ (]+(-?\d{1,15})[ ,]+(-?\d{1,15}) *\)?)?$`)

// drawing is for a variable that has a new value in each request.
func drawing(name string) (draw, error) {
	if bounds := randomInt.FindStringSubmatch(name); bounds != nil {
		least, _ := strconv.ParseInt(bounds[1], 10, 64)
		limit, _ := strconv.ParseInt(cmp.Or(bounds[2], "1000"), 10, 64)
		if limit <= least {
			return nil, errors.New("{{" + name + "}}: the second number must be the greater, and is itself never drawn")
		}
		return func(to []byte, random *rand.Rand) []byte {
			return strconv.AppendInt(to, least+random.Int64N(limit-least), 10)
		}, nil
	}
	switch name {
	case "$guid", "$uuid", "$random.uuid": // these are not seeded, since a service may have stored the last run's
		return func(to []byte, _ *rand.Rand) []byte { return append(to, uuid.NewString()...) }, nil
	case "$timestamp":
		return func(to []byte, _ *rand.Rand) []byte { return strconv.AppendInt(to, time.Now().Unix(), 10) }, nil
	case "$isoTimestamp", "$datetime iso8601":
		return func(to []byte, _ *rand.Rand) []byte { return time.Now().UTC().AppendFormat(to, time.RFC3339) }, nil
	}
	return nil, errors.New("{{" + name + "}} is not known; use $randomInt MIN MAX, $guid, $timestamp, $isoTimestamp, $processEnv NAME or $dotenv NAME")
}

// A template is some text, with values to be drawn in it.
type template []draw

// add takes text that has been expanded. escape is for all but the values.
func (t *template) add(text string, escape func(string) string) {
	for {
		at := reference.FindStringSubmatchIndex(text)
		if at == nil {
			t.addLiteral(escape(text))
			return
		}
		t.addLiteral(escape(text[:at[0]]))
		value, _ := drawing(text[at[2]:at[3]]) // expand has checked it
		*t, text = append(*t, value), text[at[1]:]
	}
}

func (t *template) addLiteral(text string) {
	*t = append(*t, func(to []byte, _ *rand.Rand) []byte { return append(to, text...) })
}

func (t template) fill(to []byte, random *rand.Rand) []byte {
	for _, add := range t {
		to = add(to, random)
	}
	return to
}

func verbatim(text string) string { return text }
