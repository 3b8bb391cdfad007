package diagnose

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/source"
)

// A callRemedy is what to do about some calls.
type callRemedy struct {
	class Class
	name  *regexp.Regexp // or nil for any of the class
	slow  time.Duration  // past which one is slow; 0 if it is meant to be
	// What cures one that is slow, and one that is repeated.
	slower, repeated string
}

const (
	inOneQuery   = "Fetch them all with one query: a join, IN or ANY, the ORM's include, or a DataLoader."
	inOneCommand = "Send them as one command, such as MGET, or in one pipeline."
)

// lockingClause is a pattern for the end of the name of a SELECT that locks its rows.
const lockingClause = ` FOR (UPDATE|SHARE)$`

// blockingCommand matches those that Redis answers only when it has something to tell.
var blockingCommand = regexp.MustCompile(`^redis (B[LRZ]|XREAD|WAIT)`)

// callRemedies has the particular before the general.
var callRemedies = []callRemedy{
	{SQL, regexp.MustCompile(`(?i)^SELECT (pg_advisory|GET_LOCK)`), 50 * time.Millisecond, "It waits for a lock. Keep that for less time, or lock less at once.", inOneQuery},
	{SQL, regexp.MustCompile(lockingClause), 20 * time.Millisecond,
		"It locks rows, so it waits for any transaction that has them. Make those shorter, or have them lock different rows. If it is slow by itself, run EXPLAIN ANALYZE on it.", inOneQuery},
	{SQL, regexp.MustCompile(`^(INSERT|UPDATE|DELETE|COMMIT)`), 50 * time.Millisecond,
		"Run EXPLAIN ANALYZE on it, and look for a missing index, or for a lock that it waits for.", "Write them all with one statement."},
	{SQL, nil, 50 * time.Millisecond, "Run EXPLAIN ANALYZE on it: it may lack an index, or read more rows than it needs.", inOneQuery},
	{MongoDB, nil, 50 * time.Millisecond, "Run explain() on it: it may lack an index, or read more documents than it needs.",
		"Use one call: $in, $lookup, populate or bulkWrite."},
	{Redis, blockingCommand, 0, "", inOneCommand},
	{Redis, regexp.MustCompile(`^redis KEYS`), 10 * time.Millisecond, "KEYS walks every key while Redis does nothing else. Use SCAN, or keep a set of the keys.", inOneCommand},
	{Redis, nil, 20 * time.Millisecond, "Redis runs one command at a time, so ask it for less at once.", inOneCommand},
	{Backend, nil, 300 * time.Millisecond, "The time goes in that service. Mend it there, keep its answers for a while, or answer without waiting for it.",
		"Ask for them all in one request, or keep the answers for a while."},
	{Libuv, regexp.MustCompile(`^zlib\.brotliCompress`), 50 * time.Millisecond,
		"Lower BROTLI_PARAM_QUALITY, which is 11 by default, to about 4. Or compress once, and keep the result.", ""},
	{Libuv, regexp.MustCompile(`^zlib\.`), 100 * time.Millisecond, "Lower the level, or do it once and keep the result.", ""},
	{Libuv, regexp.MustCompile(`(?i)pbkdf2|scrypt|argon2|bcrypt`), 0, "", ""},
	{Libuv, regexp.MustCompile(`^dns\.`), 50 * time.Millisecond, "Keep connections alive, or cache the answers: Node does not.", ""},
	{Libuv, nil, 100 * time.Millisecond, "Do it once and keep the result, or do it outside the request.",
		"Read and write larger pieces, as with a stream's highWaterMark, or fewer files."},
}

// tailCures are for a call that is usually quick, so that it may not be at fault itself.
var tailCures = map[Class]string{
	SQL:   "Look for a lock or a job that holds it up at those times, or for values with which it reads many rows.",
	Redis: "Redis runs one command at a time, so any client's slow one holds it up. SLOWLOG GET names that.",
}

func callRemedyOf(c *Call) callRemedy {
	for _, r := range callRemedies {
		if r.class == c.Class && (r.name == nil || r.name.MatchString(c.Name)) {
			return r
		}
	}
	return callRemedy{}
}

// sizeOptions say what each library calls the size of its queue.
var sizeOptions = map[string]string{
	"pg": "max", "knex": "pool.max", "sequelize": "pool.max", "mysql": "connectionLimit", "mariadb": "connectionLimit",
	"mongodb": "maxPoolSize", "agent": "maxSockets", "undici": "connections", "generic_pool": "max", "p_queue": "concurrency",
	"bottleneck": "maxConcurrent",
}

// poolMakers say what makes a pool in each library whose single connections are followed.
var poolMakers = map[string]string{"pg_client": "a pg.Pool", "mysql_connection": "createPool"}

// A codeRemedy is what to do about time under one of Node's or V8's own functions.
type codeRemedy struct {
	id string
	// pattern matches a frame, as "FILE FUNCTION". A native function has no file.
	pattern *regexp.Regexp
	// In these, NAME stands for the function, and TWIN for that without its "Sync".
	doing, cure string
}

// codeRemedies are tried on each frame from the outermost, so that the files that require reads are no sync-call.
var codeRemedies = []codeRemedy{
	{"late-load", regexp.MustCompile(`^node:internal/modules/`), "loading modules",
		"Require or import them when the process starts, before it listens."},
	{"sync-call", regexp.MustCompile(`^node:child_process \w+Sync$`), "waiting for a child process, in NAME",
		"Use TWIN, which does not wait."},
	{"sync-call", regexp.MustCompile(`^node:(internal/)?child_process (spawn|fork|exec|execFile|ChildProcess\.spawn)$`), "starting a child process",
		"The fork copies the process's page tables, so it is slow because the process is large. Start children from a small helper process, or do without."},
	{"sync-call", regexp.MustCompile(`^node:fs (append|write|f\w*sync)\w*Sync$`), "writing with fs.NAME",
		"Write asynchronously, with fs.promises or a stream, or in batches."},
	{"sync-call", regexp.MustCompile(`^node:fs \w+Sync$`), "in fs.NAME",
		"Use its asynchronous twin in fs.promises, or do it once when the process starts."},
	{"sync-call", regexp.MustCompile(`^node:zlib \w*Sync\w*$`), "in one of zlib's Sync functions",
		"Use its asynchronous twin, such as zlib.gzip for gzipSync, which runs on libuv's threads."},
	{"sync-call", regexp.MustCompile(`^node:internal/crypto/\S+ \w+Sync$`), "in crypto.NAME",
		"Use crypto.TWIN, which runs on libuv's threads."},
	{"sync-call", regexp.MustCompile(`^node:internal/(fs/sync_write_stream|console/\S+) `), "writing to the console",
		"A file or a terminal is written to synchronously. Log less, or through a logger that buffers."},
	{"blocking-task", regexp.MustCompile(`^ ` + regexp.QuoteMeta(report.RegExp)), "matching a regular expression",
		"It probably backtracks. Take out its nested or overlapping repeats, and limit the length of its input."},
}

// sourceRemedies are for V8's built-in functions, whose time the sampler gives to their caller. Their patterns match that caller's source.
var sourceRemedies = []codeRemedy{
	{"sync-call", regexp.MustCompile(`\wSync\(`), "in code that makes one of Node's Sync calls", "Use its asynchronous twin, or do it once when the process starts."},
	{"blocking-task", regexp.MustCompile(`(?m)^(?:[^?|\n]|[?|][^?|=])*(\bIntl\.[A-Z]\w+\(|\.toLocale(Date|Time)?String\([^)]|\.localeCompare\([^,)]+,)`), "in code that builds an Intl formatter",
		"If that is built for each item, it is the likely cost, so build it once and use it again. toLocaleString and localeCompare with options build one too."},
	{"blocking-task", regexp.MustCompile(`\A(?:.*\n){0,3}.*\b(JSON\.(parse|stringify)|structuredClone)\(.*(?:\n.*){0,3}\z`), "in a short function that parses, writes or clones JSON",
		"Its time grows with the data, so keep the result, send less, or stream it. A worker would not help, since the data must be copied there."},
}

// libraryRemedies are for a library's function that has most of the time to itself. Their patterns match its source.
var libraryRemedies = []codeRemedy{
	{"blocking-task", regexp.MustCompile(`\bJSON\.parse\(`), "parsing JSON",
		"Its time grows with the size of the text. Limit that size, have less sent at once, or parse it as a stream."},
	{"blocking-task", regexp.MustCompile(`\bJSON\.stringify\(`), "writing JSON",
		"Its time grows with the size of the data. Send less at once, keep the text, or stream it. A worker would not help, since the data must be copied there."},
}

// libraryRemedyFor is nil if there is none.
func libraryRemedyFor(times stacks.Times) *codeRemedy {
	own := map[report.Function]time.Duration{}
	for stack, d := range times {
		own[stack.Function] += d
	}
	f, d := largest(own, report.Function.Compare)
	if f.Package() == "" || 3*d < 2*times.Total() {
		return nil
	}
	body := source.Body(f.File, f.Line)
	if i := slices.IndexFunc(libraryRemedies, func(r codeRemedy) bool { return r.pattern.MatchString(body) }); i >= 0 {
		return &libraryRemedies[i]
	}
	return nil
}

// sqliteRemedy is for better-sqlite3 and node:sqlite, whose queries are native calls on the loop.
var sqliteRemedy = codeRemedy{"sync-call", regexp.MustCompile(`\.(all|get|run|iterate)\(`), "in what seems to be a SQLite query",
	"Run EXPLAIN QUERY PLAN on it: it may lack an index. If it must read that much, make the query on a worker thread."}

var (
	loadsSQLite = regexp.MustCompile(`['"](better-sqlite3|node:sqlite)['"]|\.prepare\(`).MatchString
	hasLoop     = regexp.MustCompile(`\b(for|while) ?\(|\.(map|forEach|reduce|filter|sort|find)\(|JSON\.`).MatchString
)

// isSQLiteQuery reports whether a function runs a statement, and does nothing else that could take long.
func isSQLiteQuery(f report.Function, callee string) bool {
	body := source.Body(f.File, f.Line)
	isNative := callee == "" || callee == nativeCall || sqliteRemedy.pattern.MatchString("."+callee+"(")
	return isNative && sqliteRemedy.pattern.MatchString(body) && !hasLoop(body) && slices.ContainsFunc(source.Lines(f.File), loadsSQLite)
}

// inSource is the culprit for a function that spends most of its time in callee, which is "" for its own code.
func inSource(f report.Function, callee string, times stacks.Times) culprit {
	if remedy := libraryRemedyFor(times); remedy != nil {
		return culprit{remedy: remedy, site: f}
	}
	if isSQLiteQuery(f, callee) {
		return culprit{remedy: &sqliteRemedy, site: f}
	}
	if callee != "" && callee != nativeCall && !isIntl(callee) {
		return culprit{site: f}
	}
	for i, remedy := range sourceRemedies {
		if remedy.id == "sync-call" && callee != nativeCall { // V8's own sampler would have shown it
			continue
		}
		if site, found := writtenIn(f, times, remedy.pattern); found {
			return culprit{remedy: &sourceRemedies[i], site: site}
		}
	}
	return culprit{site: f}
}

// callsNode matches code that may call one of the functions that have a remedy.
var callsNode = regexp.MustCompile(`Sync\b|\b(spawn|exec|execFile|fork|require|import|test|match\w*|replace\w*|split|search)\(|console\.`)

// writtenIn finds the function whose source matches a pattern: f, or else one that f calls. V8 gives a
// function the time of those that it has inlined, which then show in few samples or none.
func writtenIn(f report.Function, times stacks.Times, pattern *regexp.Regexp) (site report.Function, found bool) {
	callees := map[report.Function]bool{}
	for stack := range times {
		if passesThrough(stack, f) {
			callees[stack.Site()] = true
		}
	}
	for name, line := range source.Callees(f.File, f.Line) {
		callees[report.Function{Name: name, File: f.File, Line: line}] = true
	}
	for _, suspect := range append([]report.Function{f}, slices.SortedFunc(maps.Keys(callees), report.Function.Compare)...) {
		if pattern.MatchString(source.Body(suspect.File, suspect.Line)) {
			return suspect, true
		}
	}
	return f, false
}

// nativeCall is all that the samples of an attached process tell of one.
const nativeCall = "(a native call)"

var isIntl = regexp.MustCompile(`^(\w+Format|Collator|toLocale\w+|localeCompare)$`).MatchString

// remedyFor finds the outermost frame of a stack that has a remedy. Both are nil if there is none.
func remedyFor(stack *stacks.Frame) (*codeRemedy, *stacks.Frame) {
	for _, frame := range stack.Path() {
		if frame.File != "" && !strings.HasPrefix(frame.File, "node:") {
			continue
		}
		for i := range codeRemedies {
			if codeRemedies[i].pattern.MatchString(frame.File + " " + frame.Name) {
				return &codeRemedies[i], frame
			}
		}
	}
	return nil, nil
}

// naming fills in a remedy's text for one function.
func naming(text, function string) string {
	return strings.NewReplacer("NAME", function, "TWIN", strings.TrimSuffix(function, "Sync")).Replace(text)
}
