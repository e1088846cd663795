package repository_test

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	inlineCode = regexp.MustCompile("`[^`]*`")
	pageLink   = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestManualsLinksLeadToFilesAndHeadingsThatExist(t *testing.T) {
	pages := filesOfType(t, ".md")
	anchors := map[string]bool{}
	for page, text := range pages {
		pages[page] = codeBlock.ReplaceAllString(text, "")
		for _, title := range heading.FindAllStringSubmatch(pages[page], -1) {
			slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
			anchors[page+"#"+slug] = true
		}
	}
	for page, text := range pages {
		for _, link := range pageLink.FindAllStringSubmatch(inlineCode.ReplaceAllString(text, ""), -1) {
			file, anchor := page, link[2]
			if strings.Contains(link[1], "://") {
				continue
			} else if link[1] != "" {
				file = path.Join(path.Dir(page), link[1])
			}
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s links to %s, which is not there", page, file)
			} else if anchor != "" && !anchors[file+"#"+anchor] {
				t.Errorf("%s links to #%s in %s, which has no such heading", page, anchor, file)
			}
		}
	}
}
