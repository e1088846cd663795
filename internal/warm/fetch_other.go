//go:build !amd64 && !arm64

package warm

func fetch(*run, int) {}
