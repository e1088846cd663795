package orrerytest

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var fusedInstruction = regexp.MustCompile(`\(([^()]+:\d+)\)\s+FN?M(?:ADD|SUB)[SD]\b`)

// CheckUnfused fails the test if Go would fuse a multiplication and an addition anywhere in the given packages, or in
// the test's own if none is given. It does so on arm64 and with GOAMD64=v3, and the result differs in its last bit, so
// such a game does not run the same on every processor. Writing float64(x*y) + z prevents it.
//
// It compiles the packages for arm64 with the go command.
func CheckUnfused(t testing.TB, packages ...string) {
	t.Helper()
	args := append([]string{"build", "-o", os.DevNull, "-gcflags=-S"}, packages...)
	build := exec.CommandContext(t.Context(), "go", args...)
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	listing, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("building for arm64: %v\n%s", err, listing[max(0, len(listing)-2000):])
	}
	var places []string
	for _, match := range fusedInstruction.FindAllSubmatch(listing, -1) {
		places = append(places, string(match[1]))
	}
	slices.Sort(places)
	if len(places) > 0 {
		list := strings.Join(slices.Compact(places), "\n")
		t.Errorf("x*y + z is fused on some processors; write float64(x*y) + z at:\n%s", list)
	}
}
