package compat_test

import (
	"regexp"
	"strings"
	"testing"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z-]+)\b.*\[flags\]$`)
	usageLine   = regexp.MustCompile(`Usage: \S+ (.*) \[flags\]`)
	flagStart   = regexp.MustCompile(`(?m)^  (-\w, |    )--`)
	flagParts   = regexp.MustCompile(`^(?:(-\w), )?(--[\w-]+)(=\S+)?.*?(?:\((\$\w+)\)\.?)?$`)
)

// commandAPI describes the commands, arguments, flags and variables that the tool's help and a game's show.
func commandAPI(t *testing.T) (lines []string) {
	for title, name := range map[string]string{"orrery": "orrery", "GAME": "harbour"} {
		_, commands, _ := strings.Cut(run(t, program(t, name), "--help"), "\nCommands:")
		for _, command := range commandLine.FindAllStringSubmatch(commands, -1) {
			help := run(t, program(t, name), command[1], "--help")
			lines = append(lines, title+" "+usageLine.FindStringSubmatch(help)[1])
			for _, text := range cutAt(flagStart, help)[1:] {
				lines = append(lines, describeFlag(title+" "+command[1], flagParts.FindStringSubmatch(flat(text)))...)
			}
		}
	}
	return lines
}

func describeFlag(command string, parts []string) []string {
	short, flag, value, variable := parts[1], command+" "+parts[2], parts[3], parts[4]
	lines := []string{flag}
	if value != "" {
		lines[0] += " takes a value"
	}
	if strings.HasSuffix(value, ",...") {
		lines = append(lines, flag+" takes a list")
	}
	if strings.HasPrefix(value, `="`) {
		lines = append(lines, flag+" is by default "+value[1:])
	}
	for _, other := range []string{short, variable} {
		if other != "" {
			lines = append(lines, flag+" is also "+other)
		}
	}
	return lines
}
