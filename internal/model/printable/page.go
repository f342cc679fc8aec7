package printable

import (
	"io"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/prose"
)

// LineWidth fits a terminal, and a mail that has been quoted once.
const LineWidth = 78

// Page gathers lines for a terminal. No text that it is given can add a line of its own.
type Page struct{ text strings.Builder }

// Line is not wrapped, so that a command in it can be copied.
func (p *Page) Line(indent int, text string) {
	p.text.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+Text(text), " ") + "\n")
}

// Heading follows an empty line.
func (p *Page) Heading(text string) {
	p.Line(0, "")
	p.Line(0, text)
}

// Paragraph is wrapped.
func (p *Page) Paragraph(indent int, text string) {
	for _, line := range Wrapped(prose.OneLine(text), uint(LineWidth-indent)) {
		p.Line(indent, line)
	}
}

// Item is a paragraph with a dash before it.
func (p *Page) Item(text string) {
	for i, line := range Wrapped(prose.OneLine(text), LineWidth-4) {
		if i == 0 {
			p.Line(2, "- "+line)
		} else {
			p.Line(4, line)
		}
	}
}

// Print writes the page.
func (p *Page) Print(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}
