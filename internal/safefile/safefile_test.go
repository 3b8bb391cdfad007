//go:build unix

package safefile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachWay runs a test, in a folder of its own, for both ways to write a file.
func eachWay(t *testing.T, test func(t *testing.T, write func(path, text string, overwrite bool) error)) {
	t.Run("Write", func(t *testing.T) {
		t.Chdir(t.TempDir())
		test(t, func(path, text string, overwrite bool) error { return Write(path, []byte(text), overwrite) })
	})
	t.Run("Create", func(t *testing.T) {
		t.Chdir(t.TempDir())
		test(t, func(path, text string, overwrite bool) error {
			file, earlier, err := Create(path, overwrite)
			if err != nil {
				return err
			}
			_, err = file.WriteString(text)
			return errors.Join(err, file.Close(), earlier.Commit())
		})
	})
}

// holds checks everything below the current folder. A link is "-> TARGET".
func holds(t *testing.T, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if target, notLink := os.Readlink(path); notLink == nil {
			got[path] = "-> " + target
		} else if err == nil && entry.Type().IsRegular() {
			data, err := os.ReadFile(path)
			got[path] = string(data)
			return err
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFileIsReplacedOnlyIfAskedAndKeepsItsPermissions(t *testing.T) {
	eachWay(t, func(t *testing.T, write func(string, string, bool) error) {
		must(t, write("x", "old", false))
		if err := write("x", "new", false); !errors.Is(err, fs.ErrExist) {
			t.Errorf("err = %v", err)
		}
		holds(t, map[string]string{"x": "old"})
		for _, mode := range []fs.FileMode{0o600, 0o666, 0o750} {
			must(t, os.Chmod("x", mode))
			must(t, write("x", "new", true))
			if info, err := os.Stat("x"); err != nil || info.Mode() != mode {
				t.Errorf("mode %v became %v (%v)", mode, info, err)
			}
		}
		holds(t, map[string]string{"x": "new"})
	})
}

func TestALinksTargetIsWhatGetsWritten(t *testing.T) {
	eachWay(t, func(t *testing.T, write func(string, string, bool) error) {
		must(t, os.MkdirAll("a/b", 0o777))
		must(t, errors.Join(os.Symlink("a/b", "b"), os.Symlink("../x", "a/b/near"), os.Symlink("b/near", "far")))
		must(t, write("far", "old", false)) // the target is yet to exist
		must(t, write("far", "new", true))
		holds(t, map[string]string{"b": "-> a/b", "far": "-> b/near", "a/b/near": "-> ../x", "a/x": "new"})
	})
}

func TestAFolderOrALoopOfLinksIsRefused(t *testing.T) {
	eachWay(t, func(t *testing.T, write func(string, string, bool) error) {
		must(t, errors.Join(os.Mkdir("folder", 0o777), os.Symlink("loop", "loop")))
		for _, path := range []string{"folder", "loop"} {
			if write(path, "new", true) == nil {
				t.Errorf("%s was replaced", path)
			}
		}
		holds(t, map[string]string{"loop": "-> loop"})
	})
}

func TestAPipeIsWrittenTo(t *testing.T) {
	eachWay(t, func(t *testing.T, write func(string, string, bool) error) {
		must(t, syscall.Mkfifo("pipe", 0o600))
		for _, overwrite := range []bool{false, true} {
			reader, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
			must(t, err)
			must(t, write("pipe", "new", overwrite))
			if got, err := io.ReadAll(reader); string(got) != "new" {
				t.Errorf("read %q, %v", got, err)
			}
			must(t, reader.Close())
		}
		holds(t, map[string]string{})
	})
}

func TestRedirectedOutputIsAddedTo(t *testing.T) {
	eachWay(t, func(t *testing.T, write func(string, string, bool) error) {
		out, err := os.Create("out")
		must(t, err)
		defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
		os.Stderr = out
		_, before := out.WriteString("1")
		during := write("out", "2", true)
		_, after := out.WriteString("3")
		must(t, errors.Join(before, during, after, out.Close()))
		holds(t, map[string]string{"out": "123"})
	})
}

func TestACopyThatFailsChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("x", []byte("old"), false))
	for path, want := range map[string]string{"x": "x is left as it was: ", "y": "y was not written: "} {
		err := Copy(path, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(syscall.ENOSPC)), true)
		if err == nil || !strings.HasPrefix(err.Error(), want) || !strings.HasSuffix(err.Error(), "no space left on device") {
			t.Errorf("err = %v", err)
		}
	}
	holds(t, map[string]string{"x": "old"})
}

func TestCreateKeepsTheEarlierFileUntilItIsSettled(t *testing.T) {
	for _, text := range []string{"", "half"} {
		t.Chdir(t.TempDir())
		must(t, Write("x", []byte("old"), false))
		file, earlier, err := Create("x", true)
		must(t, err)
		_, err = file.WriteString(text)
		holds(t, map[string]string{"x": text, earlier.aside(): "old"}) // what a kill would leave
		must(t, errors.Join(err, file.Close()))
		if said := earlier.Revert(); !strings.HasPrefix(said, "x is left as it was") || strings.Contains(said, "partial") != (text != "") {
			t.Errorf("Revert says %q", said)
		}
		want := map[string]string{"x": "old"}
		if text != "" {
			want[earlier.partial()] = text
		}
		holds(t, want)
	}
}
