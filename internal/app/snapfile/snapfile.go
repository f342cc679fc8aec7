// Package snapfile saves what was collected, so that it can be audited later and elsewhere.
package snapfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/eventfiles"
	"github.com/eksaudit/eksaudit/internal/model/mask"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// formatVersion changes when a field is removed or changes its meaning, not when one is added.
// Load must go on reading every earlier version.
const formatVersion = 1

// File is all that the checks need, apart from the configuration.
type File struct {
	Snapshots []*snapshot.Snapshot `json:"snapshots"`
	Changes   []events.Change      `json:"changes,omitempty"`
}

type versioned struct {
	FormatVersion int `json:"formatVersion"`
	File
}

// Write saves a file with its secrets masked, and without the changes that bear on none of its
// clusters. Neither alters a verdict, nor the File that it is given.
func Write(w io.Writer, file File) error {
	if err := file.validate(); err != nil {
		return err
	}
	file.Changes = worthSaving(file.Changes, file.Snapshots)
	data, err := json.MarshalIndent(versioned{formatVersion, file}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, asASCII(mask.Secrets(string(data)))+"\n")
	return err
}

// asASCII escapes the rest of Unicode, which a terminal may obey and PowerShell's > may garble.
func asASCII(document string) string {
	var escaped strings.Builder
	for _, r := range document {
		if r < unicode.MaxASCII {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// Save writes to a path, or to stdout for "-".
func Save(path string, stdout io.Writer, file File) error {
	if path == "-" {
		return Write(stdout, file)
	}
	var content bytes.Buffer
	if err := Write(&content, file); err != nil {
		return err
	}
	return eventfiles.FileError(path, replace(path, content.Bytes()))
}

// replace writes a file that only its owner can read. An earlier one, whose state may be gone
// from AWS, survives a failed write.
func replace(path string, content []byte) error {
	const ownerOnly = 0o600
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content, ownerOnly) // a rename would replace the link or the device itself
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".eksaudit-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // it is gone once it has been renamed
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
