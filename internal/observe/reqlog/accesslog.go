package reqlog

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// An access log has words with no labels, in an order that its owner chose. The
// common format, which nginx, morgan and Apache share, starts it:
//
//	ADDRESS - USER [TIME] "REQUEST" STATUS BYTES "REFERER" "AGENT"
const addressKey, commonTimeKey, statusKey, bytesKey, agentKey = "-4", "-1", "+1", "+2", "+4"

var (
	hasThreePlaces = regexp.MustCompile(`^\d{1,6}\.\d{3}([, :]+(\d+\.\d{3}|-))*$`).MatchString
	hasTwoPlaces   = regexp.MustCompile(`^\d+\.\d\d$`).MatchString
	isDecimal      = regexp.MustCompile(`^\d{1,6}\.\d+$`).MatchString
)

func isCommonFormat(s *survey) bool {
	return s.holds(commonTimeKey, func(value string) bool { return layoutOf(value) == commonLogTime })
}

// unlabelledDurations lists the words that could be the duration: those with a
// unit, or else a decimal. A whole number could as well count bytes.
func unlabelledDurations(s *survey) []string {
	holding := func(test func(string) bool) []string {
		return slices.DeleteFunc(s.unlabelled(), func(key string) bool { return !s.holds(key, test) })
	}
	if keys := holding(hasUnit); len(keys) > 0 {
		return keys
	}
	if !s.has(requestKey) {
		return nil
	}
	if keys := nginxTimes(s); len(keys) > 0 {
		return keys[:1]
	}
	return slices.DeleteFunc(holding(isDecimal), func(key string) bool { return isGzipRatio(s, key) })
}

// nginxTimes lists the words with three places, as nginx gives all its times. The
// request's comes first: it is never blank, and it includes the upstream's.
func nginxTimes(s *survey) []string {
	keys := slices.DeleteFunc(s.unlabelled(), func(key string) bool { return !s.holds(key, hasThreePlaces) })
	total := func(key string) (sum time.Duration) {
		for _, value := range s.values[key] {
			d, _ := parseDuration(value, time.Second)
			sum += d
		}
		return sum
	}
	rounding := time.Duration(len(s.records)) * time.Millisecond
	slices.SortStableFunc(keys, func(a, b string) int {
		if blanks := s.count(a, isBlank) - s.count(b, isBlank); blanks != 0 {
			return blanks
		}
		return int((total(b) - total(a)) / (rounding + 1))
	})
	return keys
}

// isGzipRatio tells $gzip_ratio, which has two places, from a time that has too.
func isGzipRatio(s *survey, key string) bool {
	shrunk := s.count(key, func(value string) bool { return !strings.HasPrefix(value, "0.") })
	return s.holds(key, hasTwoPlaces) && 2*shrunk >= len(s.values[key])
}

// isNginxMain matches the format that nginx.conf comes with, which has
// "$http_x_forwarded_for" after the agent.
var isNginxMain = regexp.MustCompile(`" \d{3} \d+ "[^"]*" "[^"]*" "(-|\d+\.\d+\.[^"]+|[\da-f]*:[^"]+)" `).MatchString

// writerMark looks in an access log for something that only nginx writes, or only
// morgan, and returns that program's unit, or 0.
func (p *plan) writerMark(s *survey, bare sizes) (unit time.Duration, mark string) {
	if p.dialect != accessLog || !isCommonFormat(s) || !s.holds(p.duration, isDecimal) {
		return 0, ""
	}
	some := func(key string, test func(string) bool) bool { return s.count(key, test) > 0 }
	possiblyMorgan := bare.at(0.05) >= 0.005

	switch {
	case slices.ContainsFunc(s.unlabelled(), func(key string) bool {
		return placeOf(key) > 0 && (s.holds(key, isMsec) || s.holds(key, isUpstreamAddress))
	}):
		return time.Second, "the line has nginx's $msec or $upstream_addr"
	case possiblyMorgan && some(bytesKey, isBlank):
		return time.Millisecond, "morgan writes - for an empty body, and nginx does not"
	case possiblyMorgan && some(addressKey, func(value string) bool { return strings.HasPrefix(value, "::ffff:") }):
		return time.Millisecond, "the addresses are written as Node writes them, and so by morgan"
	case some(commonTimeKey, func(value string) bool { return !strings.HasSuffix(value, "+0000") }):
		return time.Second, "nginx writes local times, and morgan does not"
	case slices.ContainsFunc(s.records, isOnlyFromNginx):
		return time.Second, "some lines are as only nginx writes them"
	case isNginxMain(p.first.text):
		return time.Second, "the line starts as nginx's main format does"
	case hasUpstreamTime(s):
		return time.Second, "the line has nginx's $upstream_response_time"
	}
	return 0, ""
}

func isMsec(value string) bool {
	return isStamp(value) && strings.LastIndexByte(value, '.') == len("1800000000")
}

// isOnlyFromNginx knows that Express sends no length with a 204 or a 304, and speaks only HTTP/1.
func isOnlyFromNginx(r record) bool {
	status, request := r.get(statusKey), r.get(requestKey)
	return status == "499" ||
		(status == "204" || status == "304") && r.get(bytesKey) == "0" ||
		strings.HasSuffix(request, " HTTP/2.0") || strings.HasSuffix(request, " HTTP/3.0") ||
		strings.Contains(r.get(agentKey), `\x22`)
}

// hasUpstreamTime reports whether a second time is mostly blank, or the same as the
// first to its last place or so. No two of morgan's are.
func hasUpstreamTime(s *survey) bool {
	keys, alike := nginxTimes(s), 0
	if len(keys) < 2 {
		return false
	}
	for _, r := range s.records {
		request, timed := parseDuration(r.get(keys[0]), time.Second)
		upstream, asked := parseDuration(r.get(keys[1]), time.Second)
		if timed && (!asked || (request-upstream).Abs() <= 2*time.Millisecond) {
			alike++
		}
	}
	return 2*alike > len(s.records)
}

// nameAccessLog says who wrote an access log, once its unit is known.
func (p *plan) nameAccessLog(s *survey, written time.Duration) {
	switch {
	case p.unit == time.Second && (written == 0 || isCommonFormat(s)):
		p.format, p.writer = nginx, proxy
	case p.unit == time.Millisecond && s.holds(p.duration, func(value string) bool { return strings.Contains(value, ".") }):
		p.format, p.writer = morgan, server
	}
}
