package printable

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
)

// WriteJSON writes one indented document.
func WriteJSON[T any](w io.Writer, document T) error {
	data, err := JSON(document, "  ")
	if err == nil {
		_, err = w.Write(append(data, '\n'))
	}
	return err
}

// JSON gives JSON with no HTML escaping and no final line break.
func JSON[T any](value T, indent string) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return escapeInvisible(bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))), nil
}

// escapeInvisible escapes what JSON allows raw and a terminal would obey. The values are unchanged.
func escapeInvisible(data []byte) []byte {
	raw := func(r rune) bool { return r >= unicode.MaxASCII && Invisible(r) }
	if !bytes.ContainsFunc(data, raw) {
		return data
	}
	var escaped bytes.Buffer
	for _, r := range string(data) {
		if !raw(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.Bytes()
}
