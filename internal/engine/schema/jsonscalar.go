package schema

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxSafe is the greatest whole number that survives a tool which reads numbers as float64.
const maxSafe = 1<<53 - 1

// Text reads what AppendText writes.
func (j JSON) Text() (string, *ValueError) {
	if j[0] == '{' {
		members, _ := j.Members()
		if len(members) == 1 && members[0].Key == "base64" && members[0].Value[0] == '"' {
			encoded, _ := members[0].Value.Text()
			if raw, err := base64.StdEncoding.DecodeString(encoded); err == nil && encoded != "" {
				return string(raw), nil
			}
		}
	}
	if j[0] != '"' {
		return "", j.isNot("a string")
	}
	if bytes.IndexByte(j, '\\') < 0 {
		return string(j[1 : len(j)-1]), nil
	}
	var text string
	_ = json.Unmarshal(j, &text) // The text has passed json.Valid.
	// Unmarshal turns half of a surrogate pair into U+FFFD, so look for more of those than were
	// written.
	decoded := strings.Count(text, "\ufffd")
	if decoded > 0 && decoded > j.countReplacementChars() {
		return "", malformed("has half of a surrogate pair")
	}
	return text, nil
}

// countReplacementChars counts U+FFFD in a string, whether it is written as itself or as an escape.
func (j JSON) countReplacementChars() int {
	return bytes.Count(j, []byte("\ufffd")) + bytes.Count(bytes.ToLower(j), []byte(`\ufffd`))
}

// AppendText writes a string, or {"base64": ...} if it is not UTF-8.
func AppendText(dst []byte, text string) []byte {
	if !utf8.ValidString(text) {
		dst = append(dst, `{"base64":"`...)
		dst = base64.StdEncoding.AppendEncode(dst, []byte(text))
		return append(dst, `"}`...)
	}
	dst = append(dst, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r < ' ' || r == 0x85 || r == 0x2028 || r == 0x2029:
			// Some editors end a line at the last three.
			dst = append(append(dst, `\u`...), strconv.FormatInt(0x10000+int64(r), 16)[1:]...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

// Bool reads true or false.
func (j JSON) Bool() (bool, *ValueError) {
	if j[0] != 't' && j[0] != 'f' {
		return false, j.isNot("true or false")
	}
	return j[0] == 't', nil
}

// Int reads a whole number, which may be in quotes, within the range of a Go type. A uint64 keeps
// its bits.
func (j JSON) Int(bits int, unsigned bool) (n int64, problem *ValueError) {
	text := string(j)
	if j[0] == '"' {
		text = text[1 : len(text)-1]
	} else if bytes.ContainsAny(j, ".eE") || text == "-0" {
		x, err := strconv.ParseFloat(text, 64)
		if err == nil && x == math.Trunc(x) && math.Abs(x) <= maxSafe {
			text = strconv.FormatInt(int64(x), 10)
		}
	}
	var err error
	least := int64(-1) << (bits - 1)
	most := uint64(math.MaxUint64) >> (65 - bits)
	if unsigned {
		var u uint64
		u, err = strconv.ParseUint(text, 10, bits)
		n = int64(u)
		least = 0
		most = most<<1 | 1
	} else {
		n, err = strconv.ParseInt(text, 10, bits)
	}
	if err != nil {
		return 0, j.isNot("a whole number from " + strconv.FormatInt(least, 10) +
			" to " + strconv.FormatUint(most, 10))
	}
	return n, nil
}

// AppendInt writes a whole number, in quotes if a float64 could not hold it.
func AppendInt(dst []byte, n int64, unsigned bool) []byte {
	switch {
	case n < 0 && unsigned:
		return append(strconv.AppendUint(append(dst, '"'), uint64(n), 10), '"')
	case n > maxSafe || n < -maxSafe:
		return append(strconv.AppendInt(append(dst, '"'), n, 10), '"')
	}
	return strconv.AppendInt(dst, n, 10)
}

// Float reads what AppendFloat writes, or a number in quotes.
func (j JSON) Float(bits int) (float64, *ValueError) {
	switch string(j) {
	case `"NaN"`:
		return math.NaN(), nil
	case `"Infinity"`:
		return math.Inf(1), nil
	case `"-Infinity"`:
		return math.Inf(-1), nil
	}
	text := j
	if j[0] == '"' && json.Valid(j[1:len(j)-1]) {
		text = j[1 : len(j)-1]
	}
	x, err := strconv.ParseFloat(string(text), bits)
	if err != nil {
		return 0, j.isNot("a number that fits float" + strconv.Itoa(bits))
	}
	return x, nil
}

// AppendFloat writes the shortest number that reads back as x, or "NaN", "Infinity" or "-Infinity".
func AppendFloat(dst []byte, x float64, bits int) []byte {
	size := math.Abs(x)
	switch {
	case math.IsNaN(x):
		return append(dst, `"NaN"`...)
	case math.IsInf(x, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(x, -1):
		return append(dst, `"-Infinity"`...)
	case x == 0 && math.Signbit(x):
		return append(dst, "-0.0"...) // Some tools read -0 as an integer, and lose the sign.
	case x == 0 || size >= 1e-6 && size < 1e15:
		return strconv.AppendFloat(dst, x, 'f', -1, bits)
	}
	return strconv.AppendFloat(dst, x, 'e', -1, bits)
}
