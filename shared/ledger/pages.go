package ledger

import "github.com/eksaudit/eksaudit/shared/finding"

// mostPages is how many findings of one check and severity page for a cluster at once. One missing
// permission can fail a hundred Ingresses.
const mostPages = 5

// withinPageLimit leaves out the new findings that are over mostPages. They stay pending, and page
// when others have closed.
func (r Record) withinPageLimit(to Audience, updates []finding.Update) (within []finding.Update) {
	type kind struct {
		check    string
		severity finding.Severity
	}
	paged := map[kind]int{}
	for _, entry := range r.Entries {
		if _, heard := entry.Told[to.Name]; heard && entry.Open() && entry.Finding.Suppression == nil {
			paged[kind{entry.Finding.Check, entry.Finding.Severity}]++
		}
	}
	for _, update := range updates {
		if _, heard := r.Entries[update.ID].Told[to.Name]; !heard {
			of := kind{update.Check, update.Severity}
			if paged[of]++; paged[of] > mostPages {
				continue
			}
		}
		within = append(within, update)
	}
	return within
}
