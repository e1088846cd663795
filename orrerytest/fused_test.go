package orrerytest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orrery/orrery/orrerytest"
)

// witness is a test that notes its errors instead of failing.
type witness struct {
	testing.TB
	errors string
}

func (w *witness) Errorf(format string, args ...any) { w.errors += fmt.Sprintf(format, args...) }

func TestCheckUnfusedNamesEachFusedLineAndNoOther(t *testing.T) {
	for range 2 { // the second time, the build is cached
		w := &witness{TB: t}
		orrerytest.CheckUnfused(w, "./testdata/fused", "./testdata/unfused")
		if !strings.Contains(w.errors, "/fused.go:5") || !strings.Contains(w.errors, "/fused.go:8") || strings.Contains(w.errors, "unfused.go") {
			t.Errorf("it reported %q", w.errors)
		}
	}
}
