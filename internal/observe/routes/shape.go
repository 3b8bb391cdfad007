package routes

import (
	"regexp"
	"strings"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// isPattern reports whether a segment is empty or a parameter already, and so holds no value.
func isPattern(segment string) bool {
	return segment == "" || strings.IndexByte(":{*[", segment[0]) >= 0
}

func isExtension(s string) bool { return 0 < len(s) && len(s) <= 5 && isLower(s[0]) }

func isEmailAddress(s string) bool {
	return strings.IndexByte(s, '@') > 0 || strings.Index(s, "%40") > 0
}

// isWords matches what a programmer would call a route, such as "oauth2", "log-in" or "getUser".
var isWords = regexp.MustCompile(`^[._]?[A-Za-z][a-z]*([A-Z][a-z]{2,}|[-_.][a-z]+)*\d{0,3}$`).MatchString

// isUnpronounceable reports whether s has more consonants in a row than "xmlrpc" has.
func isUnpronounceable(s string) bool {
	const mostConsonants = 6
	run := 0
	for i := range len(s) {
		run++
		if !isLower(s[i]) || strings.IndexByte("aeiouy", s[i]) >= 0 {
			run = 0
		}
		if run > mostConsonants {
			return true
		}
	}
	return false
}

// isID reports whether a path's segment names one thing among many, rather than
// a part of the API such as "v2", "oauth2" or "sha256".
func isID(segment string) bool {
	if isPattern(segment) {
		return false
	}
	if strings.Contains(segment, "=") || strings.Contains(segment, "%3") { // a value, or an escaped "?" or "=" before one
		return true
	}
	var digits, hex, letters, switches, number, longestNumber int
	for i := range len(segment) {
		c := segment[i]
		switch lower := c | 0x20; {
		case isDigit(c):
			digits++
		case 'a' <= lower && lower <= 'f':
			hex++
			letters++
		case 'a' <= lower && lower <= 'z' || c >= 0x80:
			letters++
		}
		if i > 0 && isDigit(c) != isDigit(segment[i-1]) {
			switches++
		}
		number++
		if !isDigit(c) {
			number = 0
		}
		longestNumber = max(longestNumber, number)
	}
	switch {
	case isEmailAddress(segment), isUnpronounceable(segment):
		return true
	case letters == 0:
		return digits > 0 // 42, 2026-12-25
	case hex == letters && (digits > 0 && len(segment) >= 7 || len(segment) >= 16):
		return true // a UUID, an ObjectId, a hash
	case longestNumber >= 4:
		return true // INV-20931
	}
	return len(segment) >= 10 && switches >= 4 || len(segment) >= 16 && isJumbled(segment) // a ULID, a Nano ID, cus_NffrFeUfNV2Hib
}

// isJumbled reports whether s changes case more often than camelCase words do.
func isJumbled(s string) bool {
	humps, capitals := 0, 0
	for i := 1; i < len(s); i++ {
		if c := s[i]; isDigit(c) || isUpper(c) {
			capitals++
			if isLower(s[i-1]) {
				humps++
			}
		}
	}
	return humps >= 2 && 3*capitals >= len(s)
}
