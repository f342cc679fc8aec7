package report

import (
	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/printable"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// schemaVersion changes when a field is removed or changes its meaning, not when one is added.
const schemaVersion = 1

func encode[T any](value T, indent string) ([]byte, error) { return printable.JSON(value, indent) }

// orEmpty keeps a list from being written as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func changeWithLists(change events.Change) events.Change {
	change.Resources, change.Details = orEmpty(change.Resources), nil
	return change
}

func findingWithLists(f finding.Finding) finding.Finding {
	f.Resources, f.Changes = orEmpty(f.Resources), lists.Map(f.Changes, changeWithLists)
	if f.FailedCall != nil {
		f.FailedCall = new(changeWithLists(*f.FailedCall))
	}
	return f
}
