// Package repository_test checks the repository itself: which packages import which, and the manual's code and links.
package repository_test

import (
	"os"
	"testing"
)

// TestMain runs the tests in the repository's top folder.
func TestMain(m *testing.M) {
	if err := os.Chdir("../.."); err != nil {
		panic(err)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
