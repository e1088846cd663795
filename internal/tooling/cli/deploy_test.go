package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestClusterFilesNameOnlyFlagsThatServeHas(t *testing.T) {
	help := run(t, "", "serve", "--help").want(t, 0, "").stdout
	setting := regexp.MustCompile(`- (--[a-z-]+=)|(ORRERY_[A-Z_]+)`)
	for _, name := range []string{"compose.yaml", "kubernetes.yaml"} {
		text, err := os.ReadFile("../../../deploy/" + name)
		found := setting.FindAllStringSubmatch(string(text), -1)
		if len(found) == 0 {
			t.Fatalf("%s has no settings: %v", name, err)
		}
		for _, match := range found {
			if flag, variable := match[1], match[2]; !strings.Contains(help, flag) || variable != "" && !strings.Contains(help, "$"+variable+")") {
				t.Errorf("%s has %s, which serve does not take", name, flag+variable)
			}
		}
	}
}
