package export

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
)

// A poolLibrary is how one library is told of a connection pool's settings.
type poolLibrary struct {
	// size has a place for the size, and timeout for the longest wait in milliseconds. A
	// library with no such timeout has "".
	size, timeout string
	// usage has a place for the options.
	usage string
	// zeroIsNoTimeout says that the timeout is always given. Otherwise none leaves the library's own.
	zeroIsNoTimeout bool
}

// poolLibraries are by the name that watch gives a library's pools.
var poolLibraries = map[string]poolLibrary{
	"pg":    {"max: %d", "connectionTimeoutMillis: %s", "new pg.Pool({ ...%s, connectionString })", true},
	"mysql": {"connectionLimit: %d", "", "mysql.createPool({ ...%s, uri })", false},
	// knex's own minimum of 2 would be refused beside a size of 1.
	"knex": {"min: Math.min(2, %[1]d), max: %[1]d", "acquireTimeoutMillis: %s", "knex({ client, connection, pool: { ...%s } })", false},
}

var ordinal = regexp.MustCompile(`_\d+$`)

// libraryOf takes a resource with any other name to be pg's.
func libraryOf(r engine.Resource) poolLibrary {
	if library, known := poolLibraries[ordinal.ReplaceAllString(strings.ToLower(r.Name), "")]; known {
		return library
	}
	return poolLibraries["pg"]
}

// resourceOptions has computed keys because a resource may be named __proto__.
func (m module) resourceOptions() string {
	if len(m.Resources) == 0 && !m.live {
		return ""
	}
	var entries strings.Builder
	for _, r := range m.Resources {
		library := libraryOf(r)
		options, remark := fmt.Sprintf(library.size, r.Size), ""
		switch {
		case r.Timeout > 0 && library.timeout == "":
			remark = fmt.Sprintf(" // the library cannot limit a wait, and the figures assume a limit of %v", r.Timeout)
		case r.Timeout > 0 || library.zeroIsNoTimeout:
			options += ", " + fmt.Sprintf(library.timeout, millis(r.Timeout))
		}
		fmt.Fprintf(&entries, "  [%s]: { %s },%s\n", quote(r.Name), options, remark)
	}
	return "\n/** Each resource's size and its longest wait, as its library takes them. */\nexport const resourceOptions = {\n" + entries.String() + "};\n"
}

// resourceUsage shows how each library is given its options.
func (m module) resourceUsage() (lines []string) {
	shown := map[poolLibrary]bool{}
	for _, r := range m.Resources {
		if library := libraryOf(r); !shown[library] {
			shown[library] = true
			lines = append(lines, "  const connections = "+fmt.Sprintf(library.usage, "resourceOptions["+quote(r.Name)+"]")+";")
		}
	}
	return lines
}
